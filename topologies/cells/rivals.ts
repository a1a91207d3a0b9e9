// Tasks match on their own, so a car that comes free near a border would go to whichever proposed first,
// however far its rider. Instead each waits in proportion to its time to its nearest rider, and the nearest wins.
import { shardsWithin } from '../../geo/cells.js';
import type { Neighbour } from '../../geo/nearest-index.js';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import { StraightTravel } from '../../geo/travel.js';
import { noAttempt } from '../../schemas/entities.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import type { Market } from '../../schemas/settings.js';
import type { Car, Demand } from '../../schemas/types.generated.js';
import { travelToPickup } from '../maps.js';
import { obstacleTo } from './candidates.js';
import { isHeldForAnother } from './holding.js';
import type { CellsContext } from './stores.js';

/** The wait for a rider at the edge of `maxPickupMeters`. */
const edgeYieldMs = 3000;
/** By road a rider can be farther than that edge, and the wait grows up to this many times. */
const maxShare = 2;
const ridersTimed = 6;
/** Distances are rounded up to so many steps of the reach, since `shardsWithin` remembers only a few radii. */
const radiusSteps = 6;

/** Holds a car that has just appeared, if another task could have a nearer rider for it. */
export function yieldToRivals(driverId: string, car: Car, ctx: CellsContext): void {
  let soonest: { readonly waitMs: number; readonly rideId: string } | undefined;
  for (const [marketId, pickups] of ctx.demand.index.pickupsByMarket) {
    const market = ctx.settings.index.market(marketId);
    const { policy, maxPickupMeters } = market.matching;
    const canServe = (ride: Demand): boolean =>
      !isHeldForAnother(ride, driverId, ctx) && !obstacleTo(ride, driverId, car, market, ctx);
    const [nearest] = pickups.nearest(car, 1, maxPickupMeters, canServe);
    if (!nearest) continue;
    // A booking or a priority ride waits for nobody.
    const isWaitingHere = (ride: Demand): boolean => ride.marketId === marketId && canServe(ride);
    if (ctx.demand.index.preferredPickups.nearest(car, 1, maxPickupMeters, isWaitingHere).length > 0) return;
    if (policy !== 'batch' || !hasRivalWithin(car, maxPickupMeters, ctx)) return;
    const travel = travelToPickup(nearest.value.pickup, marketId, ctx);
    const { rideId, share, rivalMeters } =
      travel instanceof StreetTravel
        ? quickestRider(car, pickups.nearest(car, ridersTimed, maxPickupMeters, canServe), travel, market)
        : { rideId: nearest.id, share: nearest.meters / maxPickupMeters, rivalMeters: nearest.meters };
    const steps = Math.ceil(Math.min(1, rivalMeters / maxPickupMeters) * radiusSteps);
    if (!hasRivalWithin(car, (steps * maxPickupMeters) / radiusSteps, ctx)) return;
    const waitMs = Math.ceil(share * edgeYieldMs);
    const isSooner = !soonest || (waitMs - soonest.waitMs || (rideId < soonest.rideId ? -1 : 1)) < 0;
    if (isSooner) soonest = { waitMs, rideId };
  }
  if (!soonest?.waitMs) return;
  ctx.holds.put(driverId, { rideId: soonest.rideId, attempt: noAttempt });
  ctx.schedule('holdEnd', driverId, ctx.now + soonest.waitMs);
}

/** `share` is the time as a share of the straight line's to the edge, so tasks with and without a map agree. */
function quickestRider(
  car: Car,
  riders: readonly Neighbour<Demand>[],
  travel: StreetTravel,
  { matching }: Market,
): { rideId: string; share: number; rivalMeters: number } {
  const pickups = riders.map(({ value }) => value.pickup);
  const times = travel.timesFrom(car, pickups, 1).map(({ seconds }) => seconds);
  const seconds = Math.min(...times);
  return {
    rideId: riders[times.indexOf(seconds)]?.id ?? '',
    share: Math.min(maxShare, seconds / new StraightTravel(matching).over(matching.maxPickupMeters).seconds),
    rivalMeters: (1000 * seconds) / travel.map.leastMsPerMeter,
  };
}

/** A refill keeps such a hold and drops its timer. And a queued car goes by its turn, not to the nearest rider. */
export function endNeedlessYield(driverId: string, { ticket }: Car, ctx: CellsContext): void {
  if (ctx.holds.get(driverId)?.attempt !== noAttempt) return;
  if (!ticket && ctx.deadline('holdEnd', driverId) !== undefined) return;
  ctx.holds.delete(driverId);
  ctx.unschedule('holdEnd', driverId);
}

function hasRivalWithin({ cell }: Car, radiusMeters: number, ctx: CellsContext): boolean {
  const shards = shardsWithin(cell, radiusMeters, ctx.settings.index.shardResolution);
  return shards.some((shard) => partitionOfKey(shard, ctx.partitions) !== ctx.partition);
}
