// Which rides do better to wait for a car that is about to finish than to take a free one.
import type { Neighbour } from '../../geo/nearest-index.js';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import { StraightTravel, type Timed } from '../../geo/travel.js';
import type { Market } from '../../schemas/settings.js';
import type { Car, Demand } from '../../schemas/types.generated.js';
import { mapsInForce, travelToPickup } from '../maps.js';
import { solveAssignment } from './assignment.js';
import { costOf, listCandidate, obstacleTo, type Seeker } from './candidates.js';
import { type CellsContext, ownsGround } from './stores.js';

/** Where riders compete for it, a car that costs more than this is of more use to somebody who has yet to ask. */
const worthWaitingSeconds = 480;
/** Until the drop-off it may run late or be wanted by a nearer rider, so there each second counts as this many. */
const contestedSecond = 3;
/** Outweighs any pickup time. */
const precedenceSeconds = 100_000;
/** With no more riders than this in its reach, a busy car is not worth keeping for a nearer one. */
const fewRiders = 2;
const busyCarsListed = 8;
const ridersTimed = 4;
/** In edges of a street map, about 50 ms. The rides that are left go by the straight line. */
const maxWork = 200_000;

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

/** Timed by the straight line. Awaited cars are lifted out of the index meanwhile, so that no search has to step over them. */
function listBusyCars(seekers: readonly Seeker[], market: Market, ctx: CellsContext): Timed<Car>[][] {
  const { places } = ctx.finishing.index;
  const awaited = ctx.awaited.entries().map(([id]) => [id, places.get(id)] as const);
  const straight = new StraightTravel(market.matching);
  try {
    for (const [id] of awaited) places.delete(id);
    return seekers.map(({ ride }) => straight.timeAll(busyCarsFor(ride, busyCarsListed, market, ctx)));
  } finally {
    for (const [id, car] of awaited) if (car) places.set(id, car, car);
  }
}

/** In a shortage hundreds of rides list the same car, so on streets it is timed only for the nearest few. */
function timedByRoad(
  lists: Timed<Car>[][],
  seekers: readonly Seeker[],
  market: Market,
  ctx: CellsContext,
): Timed<Car>[][] {
  if (mapsInForce(ctx).length === 0) return lists;
  const listings = new Map<string, number>();
  const isAmongNearest = ({ id }: Timed<Car>): boolean => {
    listings.set(id, (listings.get(id) ?? 0) + 1);
    return (listings.get(id) as number) <= ridersTimed;
  };
  const nearest = new Set(
    lists
      .flat()
      .sort((a, b) => a.meters - b.meters)
      .filter(isAmongNearest),
  );
  let work = 0;
  return seekers.map(({ ride }, row) => {
    const cars = lists[row]?.filter((car) => ride.precedence > 0 || nearest.has(car)) ?? [];
    const travel = cars.length > 0 && travelToPickup(ride.pickup, market.id, ctx);
    if (!(travel instanceof StreetTravel)) return cars;
    if (work >= maxWork) return cars.map((car) => ({ ...car, timedBy: 'estimate' }));
    const byRoad = travel.timeAll(cars, ride.pickup);
    work += travel.work;
    return byRoad;
  });
}

/** Many rides list the same car. */
function oncePerCar(test: (car: Car) => boolean): (car: Neighbour<Car>) => boolean {
  const answers = new Map<string, boolean>();
  return ({ id, value }) => {
    if (!answers.has(id)) answers.set(id, test(value));
    return answers.get(id) === true;
  };
}

/**
 * Weighs busy and free cars together, and gives the rides that do best by a busy one that choice. The free cars
 * are then shared out among the other rides as ever. Unlike there, a ride may go without to save a long pickup.
 */
export function awaitBusyCars(seekers: readonly Seeker[], market: Market, ctx: CellsContext): void {
  const pickups = ctx.demand.index.pickupsByMarket.get(market.id);
  const ridersNear = (car: Car): number =>
    pickups?.nearest(car, fewRiders + 1, market.matching.maxPickupMeters).length ?? 0;
  const hasFewRiders = oncePerCar((car) => ridersNear(car) <= fewRiders);
  const isOwn = oncePerCar(({ cell }) => ownsGround(cell, ctx));
  // No task knows what another holds, so a car that many want is left to the task of its drop-off.
  const isWorthTiming = (car: Timed<Car>): boolean =>
    (car.seconds < worthWaitingSeconds && isOwn(car)) || hasFewRiders(car);
  const listed = listBusyCars(seekers, market, ctx).map((cars) => cars.filter(isWorthTiming));
  const busyCars = timedByRoad(listed, seekers, market, ctx);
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
