import { distanceMeters, radiansPerDegree, wrapLongitude, type Point } from '../../../geo/distance.js';

/** All that is known of a drive before it starts. */
export interface Drive {
  readonly pickup: Point;
  readonly dropoff: Point;
  /** The start on the market's wall clock, written as if that were UTC. */
  readonly localMs: number;
}

/** Trees cut along axes, and streets and rivers run every way, so places are given along six directions. */
const axes = [0, 30, 60, 90, 120, 150].map((degrees) => ({
  east: Math.cos(degrees * radiansPerDegree),
  north: Math.sin(degrees * radiansPerDegree),
}));

const hourMs = 3_600_000;
const generalFeatures = 8;
export const featureCount = generalFeatures + 4 * axes.length;

/** The model's inputs. Their meaning and order are part of the model file's format. */
export function writeFeatures(drive: Drive, routerSeconds: number, center: Point, into: Float32Array): void {
  const narrowing = Math.cos(center.lat * radiansPerDegree);
  const fromEast = wrapLongitude(drive.pickup.lng - center.lng) * narrowing;
  const fromNorth = drive.pickup.lat - center.lat;
  const toEast = wrapLongitude(drive.dropoff.lng - center.lng) * narrowing;
  const toNorth = drive.dropoff.lat - center.lat;
  const length = Math.hypot(toEast - fromEast, toNorth - fromNorth) || 1;
  const meters = distanceMeters(drive.pickup, drive.dropoff);

  // The day turns at 04:00, which keeps a night out in one piece. Monday is day 0, and 1970 began on day 3.
  const hours = drive.localMs / hourMs - 4;
  const day = Math.floor(hours / 24);
  const hour = hours - day * 24;
  const weekday = (((day + 3) % 7) + 7) % 7;

  into[0] = meters;
  into[1] = routerSeconds / (meters + 100);
  into[2] = hour;
  into[3] = weekday;
  into[4] = weekday < 5 ? hour : -1;
  into[5] = Math.abs(hour - 9);
  into[6] = Math.hypot(fromEast, fromNorth);
  into[7] = Math.hypot(toEast, toNorth);
  let at = generalFeatures;
  for (const { east, north } of axes) {
    const from = fromEast * east + fromNorth * north;
    const to = toEast * east + toNorth * north;
    into[at++] = from;
    into[at++] = to;
    into[at++] = (from + to) / 2;
    into[at++] = (to - from) / length;
  }
}
