// Where a ride's car is, and how long it has to go. Every heartbeat that a rider watches comes here, so no router is asked.
import { distanceMeters, headingDegrees, type Point } from '../../geo/distance.js';
import { type MatchingRules, pickupSeconds } from '../../schemas/matching-settings.js';
import { positionJson } from '../../schemas/presentation.js';
import type { DriverPosition, DriverPositionJson, Ride } from '../../schemas/types.generated.js';

export interface Sighting {
  readonly position: DriverPositionJson | null;
  readonly heading: number | null;
  readonly etaSeconds: number | null;
}

/** Makes a leg that lies behind the car lose to one that fits as well and lies ahead, as on a return trip. */
const wrongWayMeters = 200;

function isBehind(car: DriverPosition, place: Point): boolean {
  return (
    car.heading !== null && Math.abs(((headingDegrees(car, place) - car.heading + 540) % 360) - 180) > 90
  );
}

/** Nobody reports a stop, so the car is taken to be on the leg that it strays from least. */
function metersToDropoff(car: DriverPosition, places: readonly Point[]): number {
  let best = { strayMeters: Infinity, meters: 0 };
  let laterMeters = 0;
  for (const [at, to] of [...places.entries()].slice(1).reverse()) {
    const from = places[at - 1] as Point;
    const [legMeters, aheadMeters] = [distanceMeters(from, to), distanceMeters(car, to)];
    const strayMeters =
      distanceMeters(from, car) + aheadMeters - legMeters + (isBehind(car, to) ? wrongWayMeters : 0);
    if (strayMeters <= best.strayMeters + 1) best = { strayMeters, meters: aheadMeters + laterMeters };
    laterMeters += legMeters;
  }
  return best.meters;
}

function metersToGo({ status, pickup, stops, dropoff }: Ride, car: DriverPosition): number | null {
  if (status === 'arrived') return 0;
  if (status === 'matched') return pickup && distanceMeters(car, pickup);
  return dropoff && metersToDropoff(car, [pickup ?? car, ...stops, dropoff]);
}

export function sightingOf(ride: Ride, car: DriverPosition | null, matching: MatchingRules): Sighting {
  if (!car) return { position: null, heading: null, etaSeconds: null };
  const meters = metersToGo(ride, car);
  const etaSeconds = meters === null ? null : Math.round(pickupSeconds(meters, matching));
  return { position: positionJson(car), heading: car.heading, etaSeconds };
}
