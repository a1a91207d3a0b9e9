// What each assigned car did while the rider waited. The ride's events hold only what its driver said.
import { distanceMeters, type Point } from '../../geo/distance.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { RideEvent } from '../../schemas/types.generated.js';
import { minStopRadiusMeters, type Motion, motionsOf, type TimedPlace } from '../driver/motion.js';
import { extentOf } from '../engine/coverage.js';
import { readKey, type Recording } from '../engine/recording.js';
import type { Evidence } from './evidence.js';
import type { Approach, Arrival, Stretch } from './story.js';

/** Allows for GPS error, a pin on a building and the far side of a block. */
export const atPickupMeters = 150;
/** Read on both sides, for a stop that began before the match or outlasted the wait. */
const marginMs = 90_000;
const maxFixes = 20_000;

/** One driver's hold on the ride, until the rider got in or it was lost. */
interface Hold {
  readonly driverId: string;
  readonly fromMs: number;
  arrived?: RideEvent;
  /** Undefined while it lasts. */
  toMs?: number;
}

function holdsIn(events: readonly RideEvent[]): Hold[] {
  const holds: Hold[] = [];
  let open: Hold | undefined;
  for (const event of events) {
    const { status, driverId } = event.ride;
    const goesOn = status === 'arrived' || (status === 'matched' && !open?.arrived);
    if (open && goesOn && driverId === open.driverId) {
      if (status === 'arrived') open.arrived ??= event;
      continue;
    }
    if (open) open.toMs = event.at;
    open = status === 'matched' && driverId !== null ? { driverId, fromMs: event.at } : undefined;
    if (open) holds.push(open);
  }
  return holds;
}

/** The filtered positions, at most one a second, and fewer over many hours. */
async function readFixes(
  recording: Recording,
  driverId: string,
  fromMs: number,
  toMs: number,
): Promise<TimedPlace[]> {
  const stepMs = Math.max(1000, (toMs - fromMs) / maxFixes);
  const fixes = new Map<number, TimedPlace>();
  const keep = (fix: TimedPlace): void => void fixes.set(Math.floor(fix.atMs / stepMs), fix);
  // A phone repeats its last fix when parked, and also when it has lost the sky. The next new one tells which.
  let repeats: TimedPlace[] = [];
  const window = { fromMs: fromMs - marginMs, toMs: toMs + marginMs };
  for await (const { message } of readKey(recording, topics.heartbeats, driverId, window)) {
    const { at, filtered, raw, verdict } = message;
    if (!filtered) continue;
    const fix = { lat: filtered.lat, lng: filtered.lng, atMs: at, accuracyMeters: raw.accuracy || 0 };
    if (verdict === 'duplicate' && at - (repeats.at(-1)?.atMs ?? 0) >= stepMs) repeats.push(fix);
    if (verdict !== 'accepted' && verdict !== 'relocated') continue;
    if (repeats[0] && distanceMeters(repeats[0], fix) <= 5 * minStopRadiusMeters) repeats.forEach(keep);
    repeats = [];
    keep(fix);
  }
  repeats.forEach(keep);
  return [...fixes.values()];
}

type PickupAt = (atMs: number) => Point | null;

function arrivalOf(
  { at, ride: { pickup } }: RideEvent,
  fixes: readonly TimedPlace[],
  pickupAt: PickupAt,
  { endMs, silenceMs }: { readonly endMs: number; readonly silenceMs: number },
): Arrival {
  const fix = fixes.findLast(({ atMs }) => atMs <= at);
  const pickupMeters = fix && pickup ? distanceMeters(fix, pickup) : null;
  const positionAgeMs = fix ? at - fix.atMs : null;
  const isKnown = pickupMeters !== null && (positionAgeMs ?? Infinity) <= silenceMs;
  const verdict = !isKnown ? 'unknown' : pickupMeters <= atPickupMeters ? 'at-pickup' : 'away';
  const reached = fixes.find((each) => {
    const goal = each.atMs > at && each.atMs <= endMs ? pickupAt(each.atMs) : null;
    return goal && distanceMeters(each, goal) <= atPickupMeters;
  });
  return {
    at: isoTime(at),
    pickup,
    position: fix ? { lat: fix.lat, lng: fix.lng } : null,
    positionAgeMs,
    pickupMeters,
    verdict,
    reachedAfterMs: verdict === 'at-pickup' ? 0 : reached ? reached.atMs - at : null,
  };
}

function stretchOf({ kind, fromMs, toMs, place }: Motion, pickupAt: PickupAt): Stretch {
  const pickup = pickupAt(fromMs);
  const pickupMeters = place && pickup && distanceMeters(place, pickup);
  return { kind, from: isoTime(fromMs), ms: toMs - fromMs, place, pickupMeters };
}

/** `silenceMs` is the longest gap between two fixes that is not a silence. */
export async function approachesOf(
  recording: Recording,
  evidence: Evidence,
  silenceMs: number,
): Promise<Approach[]> {
  const events = evidence.events.map(({ message }) => message);
  const pickupAt: PickupAt = (atMs) => events.findLast(({ at }) => at <= atMs)?.ride.pickup ?? null;
  const approaches: Approach[] = [];
  for (const { driverId, fromMs, arrived, toMs: lostMs } of holdsIn(events)) {
    const endMs = lostMs ?? Math.max(arrived?.at ?? fromMs, (await extentOf(recording))?.newestMs ?? 0);
    const fixes = await readFixes(recording, driverId, fromMs, endMs);
    const arrival = arrived ? arrivalOf(arrived, fixes, pickupAt, { endMs, silenceMs }) : null;
    // A car that reports its arrival from afar is still on its way.
    const lateMs = arrival?.verdict === 'away' ? (arrival.reachedAfterMs ?? Infinity) : 0;
    const toMs = Math.min(endMs, (arrived?.at ?? Infinity) + lateMs);
    const stretches = motionsOf(fixes, { fromMs, toMs }, silenceMs).map((each) => stretchOf(each, pickupAt));
    const total = (kind: Stretch['kind']): number =>
      stretches.reduce((sum, each) => sum + (each.kind === kind ? each.ms : 0), 0);
    approaches.push({
      driverId,
      from: isoTime(fromMs),
      ms: toMs - fromMs,
      drivingMs: total('driving'),
      standingMs: total('standing'),
      silentMs: total('silent'),
      stretches,
      arrival,
    });
  }
  return approaches;
}
