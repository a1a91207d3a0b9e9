// Tells standing from driving. The fixes of a parked car wander, so the speed between two of them says nothing.
import { distanceMeters, interpolate, type Point } from '../../geo/distance.js';

export interface TimedPlace extends Point {
  readonly atMs: number;
  /** As the phone stated it, or 0. */
  readonly accuracyMeters: number;
}

export interface Motion {
  /** `silent`: no usable fix came, so the car may have done either. */
  readonly kind: 'driving' | 'standing' | 'silent';
  readonly fromMs: number;
  readonly toMs: number;
  /** Where it stood. Null for the other kinds. */
  readonly place: Point | null;
}

type Stop = Motion & { readonly place: Point };

export const minStopRadiusMeters = 20;
const maxStopRadiusMeters = 100;
/** A stop lasts long enough for anything faster to have left its circle: 30 s, with good fixes. */
const walkingMetersPerMs = (2 * minStopRadiusMeters) / 30_000;
/** What is left of a stop that lies mostly outside the window is only the car pulling away or up. */
const minClippedStopMs = 10_000;
/** Stops in one place with less between them were parted by noise. */
const maxFlickerMs = 20_000;
const smoothedNeighbours = 2;

const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;

/** Noise shows as a fix lying off the line between its neighbours, which steady driving does not cause. */
function stopRadiusMeters(fixes: readonly TimedPlace[]): number {
  const offLineMeters = fixes.flatMap((fix, at) => {
    const [before, after] = [fixes[at - 1], fixes[at + 1]];
    if (!before || !after) return [];
    const share = (fix.atMs - before.atMs) / (after.atMs - before.atMs);
    return distanceMeters(fix, interpolate(before, after, share));
  });
  const statedMeters = median(fixes.map(({ accuracyMeters }) => accuracyMeters));
  const noiseMeters = Math.max(2 * median(offLineMeters), statedMeters);
  return Math.min(maxStopRadiusMeters, Math.max(minStopRadiusMeters, noiseMeters));
}

/** A median drops stray fixes, and does not blur the moment at which the car moved off. */
function smoothed(fixes: readonly TimedPlace[]): TimedPlace[] {
  return fixes.map((fix, at) => {
    const reach = Math.min(smoothedNeighbours, at, fixes.length - 1 - at);
    const near = fixes.slice(at - reach, at + reach + 1);
    return { ...fix, lat: median(near.map(({ lat }) => lat)), lng: median(near.map(({ lng }) => lng)) };
  });
}

function stopsIn(fixes: readonly TimedPlace[], radiusMeters: number): Stop[] {
  const stops: Stop[] = [];
  for (let start = 0, first; (first = fixes[start]);) {
    let place: Point = { lat: first.lat, lng: first.lng };
    let [count, toMs] = [1, first.atMs];
    for (let next; (next = fixes[start + count]) && distanceMeters(place, next) <= radiusMeters;) {
      place = interpolate(place, next, 1 / ++count);
      toMs = next.atMs;
    }
    const previous = stops.at(-1);
    const goesOn =
      previous &&
      first.atMs - previous.toMs <= maxFlickerMs &&
      distanceMeters(previous.place, place) <= radiusMeters;
    const isStop = (toMs - first.atMs) * walkingMetersPerMs >= 2 * radiusMeters;
    if (goesOn) stops[stops.length - 1] = { ...previous, toMs };
    else if (isStop) stops.push({ kind: 'standing', fromMs: first.atMs, toMs, place });
    start += goesOn || isStop ? count : 1;
  }
  return stops;
}

/** Runs of fixes with no silence in them. */
function unbrokenRuns(fixes: readonly TimedPlace[], silenceMs: number): TimedPlace[][] {
  const runs: TimedPlace[][] = [];
  for (const fix of fixes) {
    const run = runs.at(-1);
    if (run && fix.atMs - (run.at(-1)?.atMs ?? 0) <= silenceMs) run.push(fix);
    else runs.push([fix]);
  }
  return runs;
}

/**
 * Covers the window without gap or overlap. The fixes are in order, no two at one time, and should reach
 * beyond the window, so that a stop at its edge is recognised.
 */
export function motionsOf(
  fixes: readonly TimedPlace[],
  { fromMs, toMs }: Pick<Motion, 'fromMs' | 'toMs'>,
  silenceMs: number,
): Motion[] {
  const motions: Motion[] = [];
  const coveredMs = (): number => motions.at(-1)?.toMs ?? fromMs;
  function extend(kind: Motion['kind'], untilMs: number, place: Point | null = null): void {
    const [last, endMs] = [motions.at(-1), Math.min(untilMs, toMs)];
    if (endMs <= coveredMs()) return;
    if (last?.kind === kind && kind !== 'standing') motions[motions.length - 1] = { ...last, toMs: endMs };
    else motions.push({ kind, fromMs: coveredMs(), toMs: endMs, place });
  }
  const radiusMeters = stopRadiusMeters(fixes);
  const runs = unbrokenRuns(fixes, silenceMs);
  for (const run of runs) {
    const [firstMs, lastMs] = [run[0]?.atMs ?? 0, run.at(-1)?.atMs ?? 0];
    // The window's edges fall between heartbeats, and that is no silence.
    const startMs = run === runs[0] && firstMs - fromMs <= silenceMs ? fromMs : firstMs;
    const endMs = run === runs.at(-1) && toMs - lastMs <= silenceMs ? toMs : lastMs;
    extend('silent', startMs);
    for (const stop of stopsIn(smoothed(run), radiusMeters)) {
      const stopFromMs = Math.max(fromMs, stop.fromMs === firstMs ? startMs : stop.fromMs);
      const stopToMs = Math.min(toMs, stop.toMs === lastMs ? endMs : stop.toMs);
      if (stopToMs - stopFromMs < Math.min(minClippedStopMs, toMs - fromMs)) continue;
      extend('driving', stopFromMs);
      extend('standing', stopToMs, stop.place);
    }
    extend('driving', endMs);
  }
  extend('silent', toMs);
  return motions;
}
