// Rides that are held for cars about to finish. Nobody is told, and every few seconds a round decides them all afresh.
// The rounds in between leave these rides and cars out, or each would be as large as a crowd's.
import type { Neighbour } from '../../geo/nearest-index.js';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import { StraightTravel, type Timed } from '../../geo/travel.js';
import type { Market } from '../../schemas/settings.js';
import type { Car, Demand } from '../../schemas/types.generated.js';
import { travelToPickup } from '../maps.js';
import { solveAssignment } from './assignment.js';
import { costOf, listCandidate, obstacleTo, type Seeker } from './candidates.js';
import { type CellsContext, ownsGround } from './stores.js';

const reviewMs = 5000;
/** Where riders compete for it, a car that costs more than this is of more use to somebody who has yet to ask. */
const worthWaitingSeconds = 480;
/** Until the drop-off it may run late or be wanted by a nearer rider, so there each second counts as this many. */
const contestedSecond = 3;
/** Outweighs any pickup time. */
const precedenceSeconds = 100_000;
/** With no more riders than this in its reach, a busy car is not worth keeping for a nearer one. */
const fewRiders = 2;
const busyCarsListed = 8;
/** In edges of a street map, about 50 ms. The rides that are left go by the straight line. */
const maxWork = 200_000;

/** Whether its choice is a busy car that need not be asked before the next review. */
export function isHeld({ ride, choice }: Seeker, now: number): boolean {
  return choice !== undefined && choice.value.freeAt !== null && now + reviewMs < (ride.commitAt ?? 0);
}

export function isHeldForAnother(ride: Demand, driverId: string, ctx: CellsContext): boolean {
  return (
    ctx.awaited.size > 0 && ctx.awaited.index.has(ride) && ctx.awaited.get(driverId)?.rideId !== ride.rideId
  );
}

export function hold({ ride, choice }: Seeker, ctx: CellsContext): void {
  const { rideId, attempt, marketId, heldSince } = ride;
  if (choice) ctx.awaited.put(choice.id, { rideId, attempt });
  if (heldSince === null) ctx.demand.put(rideId, { ...ride, heldSince: ctx.now });
  callReview(marketId, ctx);
}

function callReview(marketId: string, ctx: CellsContext): void {
  if (ctx.deadline('reviewHeld', marketId) === undefined)
    ctx.schedule('reviewHeld', marketId, ctx.now + reviewMs);
}

/** Lets go of what has ended, and at a review of all the rest of the market's. Gives the rides that stay held. */
export function heldRides(marketId: string, ctx: CellsContext): Set<string> {
  const isReview = ctx.deadline('reviewHeld', marketId) === undefined;
  const held = new Set<string>();
  for (const [driverId, { rideId, attempt }] of ctx.awaited.entries()) {
    const ride = ctx.demand.get(rideId);
    // A car that has just come free may have to wait a moment for a rival task's rider.
    const lasts = ctx.finishing.index.places.has(driverId)
      ? !isReview || ride?.marketId !== marketId
      : ctx.holds.get(driverId) !== undefined;
    if (ride?.attempt !== attempt || !lasts) ctx.awaited.delete(driverId);
    else if (ride.marketId === marketId) held.add(rideId);
  }
  if (held.size > 0) callReview(marketId, ctx);
  return held;
}

export function busyCarsFor(
  ride: Demand,
  limit: number,
  market: Market,
  ctx: CellsContext,
): Neighbour<Car>[] {
  if (ride.commitAt === null) return [];
  const accepts = (car: Car, id: string): boolean =>
    !obstacleTo(ride, id, car, market, ctx) && !ride.secondChances.includes(id);
  return ctx.finishing.index.places.nearest(ride.pickup, limit, market.matching.maxPickupMeters, accepts);
}

/** Awaited cars are lifted out of the index meanwhile, so that no search has to step over them. */
function listBusyCars(
  seekers: readonly Seeker[],
  isWorthTiming: (car: Timed<Car>) => boolean,
  market: Market,
  ctx: CellsContext,
): Timed<Car>[][] {
  const { places } = ctx.finishing.index;
  const awaited = ctx.awaited.entries().map(([id]) => [id, places.get(id)] as const);
  const straight = new StraightTravel(market.matching);
  let work = 0;
  try {
    for (const [id] of awaited) places.delete(id);
    return seekers.map(({ ride }) => {
      const cars = straight.timeAll(busyCarsFor(ride, busyCarsListed, market, ctx)).filter(isWorthTiming);
      const travel = cars.length > 0 && travelToPickup(ride.pickup, market.id, ctx);
      if (!(travel instanceof StreetTravel)) return cars;
      if (work >= maxWork) return cars.map((car) => ({ ...car, timedBy: 'estimate' }));
      const byRoad = travel.timeAll(cars, ride.pickup);
      work += travel.work;
      return byRoad;
    });
  } finally {
    for (const [id, car] of awaited) if (car) places.set(id, car, car);
  }
}

/** Remembers its answers, since many rides list the same car. */
function fewRidersTest(
  { id: marketId, matching }: Market,
  ctx: CellsContext,
): (car: Neighbour<Car>) => boolean {
  const pickups = ctx.demand.index.pickupsByMarket.get(marketId);
  const answers = new Map<string, boolean>();
  return ({ id, value }) => {
    if (!answers.has(id))
      answers.set(
        id,
        (pickups?.nearest(value, fewRiders + 1, matching.maxPickupMeters).length ?? 0) <= fewRiders,
      );
    return answers.get(id) === true;
  };
}

/**
 * Weighs busy and free cars together, and gives the rides that do best by a busy one that choice. The free cars
 * are then shared out among the other rides as ever. Unlike there, a ride may go without to save a long pickup.
 */
export function awaitBusyCars(seekers: readonly Seeker[], market: Market, ctx: CellsContext): void {
  if (ctx.finishing.size === 0) return;
  const hasFewRiders = fewRidersTest(market, ctx);
  // No task knows what another holds, so a car that many want is left to the task of its drop-off.
  const isWorthTiming = (car: Timed<Car>): boolean =>
    (car.seconds < worthWaitingSeconds && ownsGround(car.value.cell, ctx)) || hasFewRiders(car);
  const busyCars = listBusyCars(seekers, isWorthTiming, market, ctx);
  if (busyCars.every((cars) => cars.length === 0)) return;
  const cost = (car: Timed<Car>): number => {
    const restSeconds = Math.max(0, (car.value.freeAt ?? 0) - ctx.now) / 1000;
    const risk = restSeconds > 0 && !hasFewRiders(car) ? (contestedSecond - 1) * restSeconds : 0;
    return costOf(car, market.matching, ctx.now).cost + risk;
  };
  const columns = new Map<string, number>();
  const options = seekers.map(({ ride, candidates }, row) =>
    [...candidates, ...(busyCars[row] ?? [])].flatMap((car) => {
      if (cost(car) >= worthWaitingSeconds && ride.precedence === 0) return [];
      if (!columns.has(car.id)) columns.set(car.id, seekers.length + columns.size);
      const worth = worthWaitingSeconds + ride.precedence * precedenceSeconds;
      return { car, column: columns.get(car.id) as number, cost: cost(car) - worth };
    }),
  );
  const solution = solveAssignment(options.map((own, row) => [...own, { column: row, cost: 0 }]));
  const choices = options.map((own, row) => own.find(({ column }) => column === solution[row])?.car);
  const taken = new Set(choices.map((car) => car?.id));
  seekers.forEach((seeker, row) => {
    const isSpare = (car: Timed<Car>): boolean =>
      !taken.has(car.id) &&
      hasFewRiders(car) &&
      seeker.candidates.every((free) => taken.has(free.id) || cost(car) < cost(free));
    const best = choices[row] ?? busyCars[row]?.filter(isSpare).sort((a, b) => cost(a) - cost(b))[0];
    if (!best || best.value.freeAt === null) return;
    taken.add(best.id);
    seeker.choice = listCandidate(best, seeker);
  });
}
