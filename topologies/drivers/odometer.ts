// Distance from a filtered track. The newest samples wait, since a corner shows only once the car is past it.
import { distanceMeters, interpolate, type Point } from '../../geo/distance.js';
import { type Corner, fitPath, type Sample } from '../../geo/path-fit.js';
import type { Odometer, Track } from '../../schemas/types.generated.js';

const maxSamples = 40;
const waitingSamples = 12;
/** Phones claim better than they deliver among buildings. */
const minErrorMeters = 10;
/** A counted place stands for this many samples. */
const countedWeight = 4 / minErrorMeters ** 2;
/** A corner this near the one before may be a parked car's wandering. */
const minStepMeters = 20;
/** Fixes that were queued without a date arrive together. */
const minStepSeconds = 1;

export const newOdometer: Odometer = { meters: 0, counted: null, samples: [], ts: null, receivedAtMs: 0 };

// Each value is built by one literal, since copies made by spreading get shapes of their own and slow every read.
function asCounted({ lat, lng, seconds }: Corner): Sample {
  return { lat, lng, seconds, weight: countedWeight };
}

/** Takes the count along these corners. */
function follow(odometer: Odometer, corners: readonly Corner[]): Pick<Odometer, 'meters' | 'counted'> {
  let { meters, counted } = odometer;
  for (const corner of counted ? corners.slice(1) : corners) {
    const stepMeters = counted ? distanceMeters(counted, corner) : 0;
    if (counted && stepMeters < minStepMeters) continue;
    meters += stepMeters;
    counted = asCounted(corner);
  }
  return { meters, counted };
}

function placeAt(path: readonly Corner[], seconds: number): Point {
  const next = Math.max(
    1,
    path.findIndex((corner) => corner.seconds >= seconds),
  );
  const [from, to] = path.slice(next - 1, next + 1) as [Corner, Corner];
  return interpolate(from, to, (seconds - from.seconds) / (to.seconds - from.seconds || 1));
}

/** Counts all but the newest samples, and puts one in their place. */
function countOldest(odometer: Odometer): Odometer {
  const { samples, ts, receivedAtMs } = odometer;
  const path = fitPath(samples);
  const { seconds } = samples.at(-waitingSamples - 1) as Sample;
  const { lat, lng } = placeAt(path, seconds);
  const cut = asCounted({ lat, lng, seconds });
  const corners = [...path.filter((corner) => corner.seconds < seconds), cut];
  const { meters, counted } = follow(odometer, corners);
  return { meters, counted, samples: [cut, ...samples.slice(-waitingSamples)], ts, receivedAtMs };
}

/** With all samples counted and only the last kept, which is small enough to store. */
export function settled(odometer: Odometer): Odometer {
  const path = fitPath(odometer.samples);
  const end = path.at(-1);
  if (!end) return odometer;
  const { meters, counted } = follow(odometer, path);
  const last = asCounted(end);
  const { ts, receivedAtMs } = odometer;
  return {
    meters: meters + distanceMeters(counted ?? end, end),
    counted: last,
    samples: [last],
    ts,
    receivedAtMs,
  };
}

/** No car could have made the jump that ends in a relocation, so it is not counted. */
export function beforeJump(odometer: Odometer): Odometer {
  return { ...settled(odometer), counted: null, samples: [] };
}

export function withPosition(
  odometer: Odometer,
  { lat, lng, last }: Track,
  accuracy: number | null,
): Odometer {
  const { ts, receivedAtMs } = last;
  const isDated = ts !== null && odometer.ts !== null && ts > odometer.ts;
  const stepSeconds = isDated
    ? (ts - odometer.ts) / 1000
    : Math.max(minStepSeconds, (receivedAtMs - odometer.receivedAtMs) / 1000);
  const seconds = (odometer.samples.at(-1)?.seconds ?? -stepSeconds) + stepSeconds;
  const weight = 1 / Math.max(minErrorMeters, accuracy ?? 0) ** 2;
  const samples = odometer.samples.concat([{ lat, lng, seconds, weight }]);
  const next = { meters: odometer.meters, counted: odometer.counted, samples, ts, receivedAtMs };
  return samples.length < maxSamples ? next : countOldest(next);
}
