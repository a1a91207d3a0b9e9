import type { Neighbour } from '../../geo/nearest-index.js';
import type { MatchingRules } from '../../schemas/matching-settings.js';
import type { Market } from '../../schemas/settings.js';
import type { Car } from '../../schemas/types.generated.js';
import type { Observation } from '../../streams/types.js';
import { type CostedCandidate, costOf, type Obstacle, obstacleTo, type Seeker } from './candidates.js';
import type { CellsContext } from './stores.js';

/** `costlier`: it could have served, and the chosen car was the better one. */
export type CarOutcome = 'chosen' | 'costlier' | 'used-for-another-ride' | 'too-far' | Obstacle;

export interface ExplainedCar extends CostedCandidate {
  readonly outcome: CarOutcome;
  /** The ride that it was used for or is held for. */
  readonly otherRideId: string | null;
  readonly positionAgeMs: number;
}

export interface ExplainedRide {
  readonly rideId: string;
  readonly attempt: number;
  /** Null if the ride goes on waiting. */
  readonly driverId: string | null;
  /** Its candidates and the other cars near it, nearest first. */
  readonly cars: readonly ExplainedCar[];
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

export function isMatchingRound(observation: Observation): observation is MatchingRound {
  return observation.kind === 'matching-round';
}

/** Call it before the round's proposals put their drivers on hold. */
export function explainRound(seekers: readonly Seeker[], market: Market, ctx: CellsContext): MatchingRound {
  const { matching } = market;
  const rideByDriver = new Map(seekers.map(({ ride, choice }) => [choice?.id, ride.rideId]));

  function outcomeOf({ id, value, meters }: Neighbour<Car>, { ride, choice }: Seeker): CarOutcome {
    if (id === choice?.id) return 'chosen';
    if (meters > matching.maxPickupMeters) return 'too-far';
    if (choice && ride.secondChances.includes(id) && !ride.secondChances.includes(choice.id)) return 'barred';
    return (
      obstacleTo(ride, id, value, market, ctx) ??
      (rideByDriver.has(id) ? 'used-for-another-ride' : 'costlier')
    );
  }

  function explainCar(car: Neighbour<Car>, seeker: Seeker): ExplainedCar {
    const outcome = outcomeOf(car, seeker);
    const usedFor = outcome === 'chosen' ? null : (rideByDriver.get(car.id) ?? ctx.holds.get(car.id)?.rideId);
    const positionAgeMs = ctx.now - car.value.seenAt;
    return { ...costOf(car, matching, ctx.now), outcome, otherRideId: usedFor ?? null, positionAgeMs };
  }

  const rides = seekers.map((seeker): ExplainedRide => {
    const { ride, candidates, choice } = seeker;
    const nearby = ctx.cars.index.places.nearest(ride.pickup, nearbyCars, 2 * matching.maxPickupMeters);
    const distinct = new Map([...nearby, ...candidates].map((car) => [car.id, car]));
    const cars = [...distinct.values()]
      .sort((a, b) => a.meters - b.meters)
      .map((car) => explainCar(car, seeker));
    return { rideId: ride.rideId, attempt: ride.attempt, driverId: choice?.id ?? null, cars };
  });
  return { kind: 'matching-round', at: ctx.now, marketId: market.id, policy: matching.policy, rides };
}
