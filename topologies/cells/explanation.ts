import { distanceMeters } from '../../geo/distance.js';
import type { Neighbour } from '../../geo/nearest-index.js';
import type { Timed } from '../../geo/travel.js';
import type { MatchingRules } from '../../schemas/matching-settings.js';
import type { Market } from '../../schemas/settings.js';
import type { Car } from '../../schemas/types.generated.js';
import type { Observation } from '../../streams/types.js';
import { travelToPickup } from '../maps.js';
import { type CostedCandidate, costOf, type Obstacle, obstacleTo, type Seeker } from './candidates.js';
import { isHeld } from './holding.js';
import { Queues } from './queues.js';
import type { CellsContext } from './stores.js';

/**
 * `awaited`: it is finishing a ride, and this one is held for it. `costlier`: it could have served, and the chosen car was the better one. `behind-in-queue` and `not-in-queue`:
 * the pickup went to the head of its rank's queue. `kept-at-rank`: it was left in the queue of another rank.
 */
export type CarOutcome =
  | 'chosen'
  | 'awaited'
  | 'costlier'
  | 'used-for-another-ride'
  | 'too-far'
  | 'behind-in-queue'
  | 'not-in-queue'
  | 'kept-at-rank'
  | Obstacle;

export interface ExplainedCar extends CostedCandidate {
  readonly outcome: CarOutcome;
  /** The ride that it was used for or is held for. */
  readonly otherRideId: string | null;
  readonly positionAgeMs: number;
}

export interface ExplainedQueue {
  /** Of the ranks that serve the pickup. */
  readonly zoneIds: readonly string[];
  /** Head first, without those that had an offer open. */
  readonly cars: readonly (Pick<ExplainedCar, 'driverId' | 'outcome' | 'otherRideId' | 'positionAgeMs'> & {
    readonly since: number;
  })[];
}

export interface ExplainedRide {
  readonly rideId: string;
  readonly attempt: number;
  /** Null if the ride goes on waiting. */
  readonly driverId: string | null;
  /** Its candidates and the other cars near it, nearest first. */
  readonly cars: readonly ExplainedCar[];
  /** Null unless the pickup is in a rank's zone. */
  readonly queue: ExplainedQueue | null;
}

/**
 * One round, with every ride that had a candidate. An attempt that finds no car when it arrives calls
 * no round, and is reported as one of its own.
 */
export interface MatchingRound extends Observation {
  readonly kind: 'matching-round';
  readonly at: number;
  readonly marketId: string;
  readonly policy: MatchingRules['policy'];
  readonly rides: readonly ExplainedRide[];
}

const nearbyCars = 20;
const nearbyBusyCars = 5;

export function isMatchingRound(observation: Observation): observation is MatchingRound {
  return observation.kind === 'matching-round';
}

/** Call it before the round's proposals put their drivers on hold. */
export function explainRound(seekers: readonly Seeker[], market: Market, ctx: CellsContext): MatchingRound {
  const { matching } = market;
  const rideByDriver = new Map(seekers.map(({ ride, choice }) => [choice?.id, ride.rideId]));

  const queues = new Queues(market, ctx);

  function outcomeOf(
    { id, value, meters }: Neighbour<Car>,
    seeker: Seeker,
    zoneIds: readonly string[],
  ): CarOutcome {
    const { ride, choice } = seeker;
    const isInQueue = (car: Car): boolean => zoneIds.includes(car.ticket?.zoneId ?? '');
    if (id === choice?.id) return isHeld(seeker, ctx.now) ? 'awaited' : 'chosen';
    if (meters > matching.maxPickupMeters && !isInQueue(value)) return 'too-far';
    if (choice && ride.secondChances.includes(id) && !ride.secondChances.includes(choice.id)) return 'barred';
    const obstacle = obstacleTo(ride, id, value, market, ctx);
    if (obstacle) return obstacle;
    if (rideByDriver.has(id)) return 'used-for-another-ride';
    if (choice && isInQueue(choice.value)) return isInQueue(value) ? 'behind-in-queue' : 'not-in-queue';
    return value.ticket ? 'kept-at-rank' : 'costlier';
  }

  function explainCar(car: Timed<Car>, seeker: Seeker, zoneIds: readonly string[]): ExplainedCar {
    const outcome = outcomeOf(car, seeker, zoneIds);
    const usedFor =
      car.id === seeker.choice?.id
        ? null
        : (rideByDriver.get(car.id) ?? (ctx.holds.get(car.id) ?? ctx.awaited.get(car.id))?.rideId);
    const positionAgeMs = ctx.now - car.value.seenAt;
    return { ...costOf(car, matching, ctx.now), outcome, otherRideId: usedFor ?? null, positionAgeMs };
  }

  function explainQueue(seeker: Seeker, zoneIds: readonly string[]): ExplainedQueue {
    const cars = queues.carsIn(zoneIds).map(({ id, car }) => {
      const meters = distanceMeters(seeker.ride.pickup, car);
      const untimed = { id, value: car, meters, seconds: 0, timedBy: 'estimate' } as const;
      const { outcome, otherRideId, positionAgeMs } = explainCar(untimed, seeker, zoneIds);
      return { driverId: id, since: car.ticket?.since ?? 0, outcome, otherRideId, positionAgeMs };
    });
    return { zoneIds, cars };
  }

  const rides = seekers.map((seeker): ExplainedRide => {
    const { ride, candidates, choice } = seeker;
    const zoneIds = queues.zonesOf(ride);
    const nearby = [
      ...ctx.cars.index.places.nearest(ride.pickup, nearbyCars, 2 * matching.maxPickupMeters),
      ...ctx.finishing.index.places.nearest(ride.pickup, nearbyBusyCars, matching.maxPickupMeters),
    ];
    const travel = travelToPickup(ride.pickup, market.id, ctx);
    // An estimate that decided nothing gives way to the road time.
    const isTold = (car: Timed<Car>): boolean => car.timedBy !== 'estimate' || choice?.timedBy === 'estimate';
    const timedNow = travel.timeAll([...nearby, ...candidates.filter((car) => !isTold(car))], ride.pickup);
    const distinct = new Map([...timedNow, ...candidates.filter(isTold)].map((car) => [car.id, car]));
    const cars = [...distinct.values()]
      .sort((a, b) => a.meters - b.meters)
      .map((car) => explainCar(car, seeker, zoneIds));
    const queue = zoneIds.length > 0 ? explainQueue(seeker, zoneIds) : null;
    return {
      rideId: ride.rideId,
      attempt: ride.attempt,
      driverId: isHeld(seeker, ctx.now) ? null : (choice?.id ?? null),
      cars,
      queue,
    };
  });
  return { kind: 'matching-round', at: ctx.now, marketId: market.id, policy: matching.policy, rides };
}
