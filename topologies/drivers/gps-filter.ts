import { distanceMeters, type Point } from '../../geo/distance.js';
import { smooth, type Estimate } from './gps-filter-kalman.js';

/** One sample as a phone reports it. A negative speed, heading or accuracy means unknown. */
export interface Fix extends Point {
  readonly ts: number | null;
  readonly speed: number | null;
  readonly heading: number | null;
  readonly accuracy: number | null;
}

export type Verdict =
  'accepted' | 'duplicate' | 'out-of-order' | 'jump' | 'relocated' | 'invalid' | 'inaccurate';

/** A raw position with its time on both clocks. */
interface Sighting extends Point {
  readonly ts: number | null;
  readonly receivedAtMs: number;
}

/** What the filter remembers of one driver. `lat` and `lng` are the best position. */
export interface Track extends Estimate {
  /** Server time of the last sign of life. */
  readonly seenAtMs: number;
  /** The last fix taken. */
  readonly last: Sighting;
  /** The silence before the latest delivery, which bounds the time between its undated fixes. */
  readonly silenceMs: number;
  /** The latest of a run of jumps, how long the run is, and how many at its end agree. */
  readonly rival: (Sighting & { readonly run: number; readonly agreeing: number }) | null;
  /** The first of a run of fixes dated before `last`. */
  readonly late: { readonly ts: number; readonly receivedAtMs: number } | null;
}

export interface Filtered {
  readonly track: Track | undefined;
  readonly verdict: Verdict;
}

const maxSpeedMetersPerMs = 60 / 1000;
const agreeingJumpsToRelocate = 3;
const jumpsToRelocate = 6;
/** Any earlier `ts` is in seconds. */
const minTs = 1e11;
const uselessAccuracyMeters = 1000;
const poorAccuracyMeters = 100;
const poorFixWaitMs = 15_000;
/** Fixes that arrive closer together than this were queued, so their arrival does not time them. */
const burstMs = 500;
const minQueuedIntervalMs = 5000;
const wildClockMs = 30 * 60_000;
const clockStepProofMs = 3000;

/** Folds one fix into a driver's track. The position changes only on `accepted` and `relocated`. */
export function filterFix(track: Track | undefined, fix: Fix, receivedAtMs: number): Filtered {
  if (!isValid(fix)) return { track, verdict: 'invalid' };
  const accuracyMeters = fix.accuracy ?? 0;
  if (accuracyMeters > uselessAccuracyMeters) return { track, verdict: 'inaccurate' };
  const seen: Sighting = { lat: fix.lat, lng: fix.lng, ts: fix.ts, receivedAtMs };
  if (!track) return { track: trackFrom(smooth(undefined, fix, 0), seen, 0), verdict: 'accepted' };

  const { last } = track;
  const unmoved = fix.lat === last.lat && fix.lng === last.lng;
  if (fix.ts !== null && last.ts !== null) {
    if (fix.ts === last.ts && unmoved) return drop(track, seen, 'duplicate', { rival: null, late: null });
    if (fix.ts < last.ts && !clockWentBack(track, last.ts, fix.ts, receivedAtMs)) {
      const runGoesOn = track.late && receivedAtMs - track.late.receivedAtMs < clockStepProofMs;
      return drop(track, seen, 'out-of-order', runGoesOn ? {} : { late: { ts: fix.ts, receivedAtMs } });
    }
  }

  const sinceLastMs = receivedAtMs - last.receivedAtMs;
  if (accuracyMeters > poorAccuracyMeters && sinceLastMs < poorFixWaitMs) {
    return drop(track, seen, 'inaccurate', {});
  }

  const silenceMs = sinceLastMs < burstMs ? track.silenceMs : sinceLastMs;
  const elapsedMs = elapsedBetween(last, seen, silenceMs);
  if (!isReachable(last, fix, elapsedMs)) return judgeJump(track, fix, seen);
  // A phone that repeats a position to the last digit has settled on it.
  const estimate = smooth(unmoved ? undefined : track, fix, elapsedMs);
  return { track: trackFrom(estimate, seen, silenceMs), verdict: 'accepted' };
}

function isValid({ lat, lng, ts }: Fix): boolean {
  if (!Number.isFinite(lat) || !Number.isFinite(lng) || (lat === 0 && lng === 0)) return false;
  return Math.abs(lat) <= 90 && Math.abs(lng) <= 180 && (ts === null || (ts >= minTs && ts < Infinity));
}

function trackFrom({ lat, lng, variance }: Estimate, last: Sighting, silenceMs: number): Track {
  return { lat, lng, variance, seenAtMs: last.receivedAtMs, last, silenceMs, rival: null, late: null };
}

function drop(track: Track, seen: Sighting, verdict: Verdict, evidence: Partial<Track>): Filtered {
  return { track: { ...track, ...evidence, seenAtMs: seen.receivedAtMs }, verdict };
}

/** Tells a corrected clock from a backlog: a backlog is recent, and arrives faster than it was recorded. */
function clockWentBack({ late }: Track, lastTs: number, ts: number, receivedAtMs: number): boolean {
  const stepMs = lastTs - ts;
  if (stepMs > wildClockMs && Math.abs(ts - receivedAtMs) < stepMs / 2) return true;
  if (!late) return false;
  const waitedMs = receivedAtMs - late.receivedAtMs;
  return waitedMs >= clockStepProofMs && Math.abs(ts - late.ts - waitedMs) <= waitedMs / 4;
}

function elapsedBetween(from: Sighting, to: Sighting, silenceMs: number): number {
  if (from.ts !== null && to.ts !== null && to.ts > from.ts) return to.ts - from.ts;
  const waitedMs = to.receivedAtMs - from.receivedAtMs;
  return waitedMs >= burstMs ? waitedMs : Math.max(silenceMs, minQueuedIntervalMs);
}

function isReachable(from: Point, fix: Fix, elapsedMs: number): boolean {
  const errorMeters = fix.accuracy !== null && fix.accuracy > 0 ? fix.accuracy : 0;
  return distanceMeters(from, fix) <= maxSpeedMetersPerMs * elapsedMs + errorMeters;
}

/** One jump is noise. Several in a row mean that the track is the one in the wrong place. */
function judgeJump(track: Track, fix: Fix, seen: Sighting): Filtered {
  const { rival, silenceMs } = track;
  const agrees = rival !== null && isReachable(rival, fix, elapsedBetween(rival, seen, silenceMs));
  const agreeing = agrees ? rival.agreeing + 1 : 1;
  const run = (rival?.run ?? 0) + 1;
  if (agreeing < agreeingJumpsToRelocate && run < jumpsToRelocate) {
    return drop(track, seen, 'jump', { rival: { ...seen, run, agreeing } });
  }
  return { track: trackFrom(smooth(undefined, fix, 0), seen, silenceMs), verdict: 'relocated' };
}
