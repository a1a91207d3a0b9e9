import type { Neighbour } from '../../geo/nearest-index.js';
import type { Market } from '../../schemas/settings.js';
import { topics } from '../../schemas/topics.js';
import type { Candidate, Car, Demand } from '../../schemas/types.generated.js';
import { costOf, obstacleTo, type RoundSupply, type Seeker } from './candidates.js';
import { explainRound } from './explanation.js';
import { giveSecondChances, matchBatch, matchNearest, shortlistLength } from './policies.js';
import type { CellsContext } from './stores.js';

/** Long enough for a proposal to become an offer, and for the news of that to come back. */
export const holdMs = 2000;
const maxRunnersUp = 3;

// A round leaves no waiting ride with a car that could serve it. So the next is called only when a
// ride or a car changes, and only if that makes such a pair.

export function callRoundForRide(ride: Demand, ctx: CellsContext): void {
  const market = ctx.settings.index.market(ride.marketId);
  const supply = supplyOf(market, 'any', ctx);
  if (supply.candidatesFor(ride, supply.cars, 1).length > 0) callRound(ride.marketId, ctx);
  else if (ctx.explaining)
    ctx.observe(explainRound([{ ride, candidates: [], choice: undefined }], market, ctx));
}

export function callRoundForCar(driverId: string, car: Car, ctx: CellsContext): void {
  for (const [marketId, pickups] of ctx.demand.index.pickupsByMarket) {
    if (ctx.deadline('round', marketId) !== undefined) continue;
    const market = ctx.settings.index.market(marketId);
    const canServe = (ride: Demand): boolean => !obstacleTo(ride, driverId, car, market, ctx);
    if (pickups.nearest(car, 1, market.matching.maxPickupMeters, canServe).length > 0)
      callRound(marketId, ctx);
  }
}

/** At most once per window, and at once if the last round is older than that. */
export function callRound(marketId: string, ctx: CellsContext): void {
  if (ctx.deadline('round', marketId) !== undefined) return;
  const { policy, windowMs } = ctx.settings.index.market(marketId).matching;
  const earliestAt = policy === 'batch' ? (ctx.lastRoundAt.get(marketId) ?? -Infinity) + windowMs : ctx.now;
  ctx.schedule('round', marketId, Math.max(ctx.now, earliestAt));
}

export function runRound(marketId: string, ctx: CellsContext): void {
  const market = ctx.settings.index.market(marketId);
  const supply = supplyOf(market, 'unasked', ctx);
  const seekers: Seeker[] = [];
  for (const ride of ctx.demand.index.pickupsByMarket.get(marketId)?.values() ?? []) {
    const candidates = supply.candidatesFor(ride, supply.cars, shortlistLength);
    if (candidates.length + ride.secondChances.length > 0)
      seekers.push({ ride, candidates, choice: undefined });
  }
  seekers.sort(inTurn);
  (market.matching.policy === 'batch' ? matchBatch : matchNearest)(seekers, supply);
  giveSecondChances(seekers, supplyOf(market, 'any', ctx));
  if (seekers.every(({ candidates }) => candidates.length === 0)) return;
  if (ctx.explaining) ctx.observe(explainRound(seekers, market, ctx));
  for (const seeker of seekers) propose(seeker, market, ctx);
  ctx.lastRoundAt.put(marketId, ctx.now);
}

/** A driver who missed a ride's offer is among `any`, and not among the `unasked`. */
function supplyOf(market: Market, drivers: 'unasked' | 'any', ctx: CellsContext): RoundSupply {
  const { matching } = market;
  return {
    cars: ctx.cars.index.places,
    candidatesFor: (ride, among, limit) =>
      among.nearest(
        ride.pickup,
        limit,
        matching.maxPickupMeters,
        (car, id) =>
          !obstacleTo(ride, id, car, market, ctx) && (drivers === 'any' || !ride.secondChances.includes(id)),
      ),
    costOf: (car) => costOf(car, matching, ctx.now).cost,
  };
}

function inTurn({ ride: a }: Seeker, { ride: b }: Seeker): number {
  return b.precedence - a.precedence || a.waitingSince - b.waitingSince || (a.rideId < b.rideId ? -1 : 1);
}

function propose({ ride, candidates, choice }: Seeker, market: Market, ctx: CellsContext): void {
  if (!choice) return;
  function toCandidate(car: Neighbour<Car>): Candidate {
    const { driverId, pickupMeters, pickupEtaSeconds, cost } = costOf(car, market.matching, ctx.now);
    return { driverId, pickupMeters, pickupEtaSeconds, cost };
  }
  const { rideId, attempt } = ride;
  const others = candidates.filter((car) => car !== choice).map(toCandidate);
  const runnersUp = others.sort((a, b) => a.cost - b.cost).slice(0, maxRunnersUp);
  ctx.demand.delete(rideId);
  ctx.unschedule('demandDeadline', rideId);
  ctx.holds.put(choice.id, { rideId, attempt });
  ctx.schedule('holdEnd', choice.id, ctx.now + holdMs);
  ctx.send(topics.ridesInbox, {
    type: 'DriverProposed',
    rideId,
    attempt,
    choice: toCandidate(choice),
    runnersUp,
  });
}
