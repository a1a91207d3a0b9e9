import { distanceMeters, interpolate, movePoint, type Point } from '../../geo/distance.js';
import type { Fix } from './gps-filter.js';

export interface Estimate extends Point {
  /** The expected squared error, in square metres. */
  readonly variance: number;
}

/** Keeps a parked car's estimate open to correction. */
const creepSquareMetersPerSecond = 1;
/** The share of a step along the reported heading that may be wrong. */
const deadReckoningError = 0.3;

/**
 * One Kalman step on position. It carries no velocity of its own, which is what overshoots when a car
 * stops: motion comes from the fix. A fix that states no error is taken as it is.
 */
export function smooth(previous: Estimate | undefined, fix: Fix, elapsedMs: number): Estimate {
  const fixVariance = isKnown(fix.accuracy) ? fix.accuracy ** 2 : 0;
  if (!previous || fixVariance === 0) return { lat: fix.lat, lng: fix.lng, variance: fixVariance };

  const seconds = elapsedMs / 1000;
  const gapMeters = distanceMeters(previous, fix);
  // The step never passes the fix, so a stale speed cannot carry the car beyond it.
  const stepMeters = isKnown(fix.speed) ? Math.min(fix.speed * seconds, gapMeters) : gapMeters;
  const steered = isKnown(fix.speed) && isKnown(fix.heading) && stepMeters > 0;
  const predicted = steered ? movePoint(previous, fix.heading, stepMeters) : previous;
  const missMeters = steered ? distanceMeters(predicted, fix) : gapMeters;

  // A miss that the fix's error cannot explain is motion, and has to be followed at once.
  const surprise = Math.max(0, missMeters ** 2 - 2 * fixVariance);
  const motion = (steered ? deadReckoningError * stepMeters : stepMeters) ** 2;
  const variance = previous.variance + creepSquareMetersPerSecond * seconds + motion + surprise;
  const gain = variance / (variance + fixVariance);
  const { lat, lng } = interpolate(predicted, fix, gain);
  return { lat, lng, variance: gain * fixVariance };
}

function isKnown(reading: number | null): reading is number {
  return reading !== null && reading >= 0 && reading < Infinity;
}
