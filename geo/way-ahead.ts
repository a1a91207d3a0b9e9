import { distanceMeters, headingDegrees, type Point } from './distance.js';

type HeadedPoint = Point & { readonly heading: number | null };

/** Makes a leg that lies behind the car lose to one that fits as well and lies ahead, as on a return trip. */
const wrongWayMeters = 200;

function isBehind(car: HeadedPoint, place: Point): boolean {
  return (
    car.heading !== null && Math.abs(((headingDegrees(car, place) - car.heading + 540) % 360) - 180) > 90
  );
}

/** The places that a car has yet to reach, and the straight way through them. */
export interface WayAhead {
  readonly places: readonly Point[];
  readonly meters: number;
}

/** Nobody reports a stop, so the car is taken to be on the leg that it strays from least. */
export function wayToDropoff(car: HeadedPoint, places: readonly Point[]): WayAhead {
  let best = { strayMeters: Infinity, meters: 0, at: 0 };
  let laterMeters = 0;
  for (const [at, to] of [...places.entries()].slice(1).reverse()) {
    const from = places[at - 1] as Point;
    const [legMeters, aheadMeters] = [distanceMeters(from, to), distanceMeters(car, to)];
    const strayMeters =
      distanceMeters(from, car) + aheadMeters - legMeters + (isBehind(car, to) ? wrongWayMeters : 0);
    if (strayMeters <= best.strayMeters + 1) best = { strayMeters, meters: aheadMeters + laterMeters, at };
    laterMeters += legMeters;
  }
  return { places: places.slice(best.at), meters: best.meters };
}
