import { partitionOfKey } from '../../schemas/partitioning.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { Actor, Driver, Offer } from '../../schemas/types.generated.js';
import { describeWindow, extentOf, notInLog } from '../engine/coverage.js';
import {
  clockSlackMs,
  lastRecord,
  type OnProgress,
  readKey,
  readTopic,
  type Recording,
  type TimeWindow,
} from '../engine/recording.js';
import type { RoundsOptions } from '../ride/rounds.js';
import { type MissedRides, missedRidesOf } from './missed-rides.js';
import { type SuggestionOutcome, suggestionsOf } from './suggestions.js';
import { readTrack, type RecordedTrack } from './track.js';

export interface StatusChange extends Pick<Driver, 'status' | 'version' | 'vehicle' | 'rideId'> {
  readonly at: string;
  readonly actor: Actor;
  readonly reason: string | null;
}

export interface OfferOutcome extends Pick<Offer, 'id' | 'rideId' | 'status' | 'pickupEtaSeconds'> {
  readonly offeredAt: string;
  /** Null while it is open. */
  readonly closedAfterMs: number | null;
  readonly reason: string | null;
}

export interface DriverStory {
  readonly driverId: string;
  readonly from: string;
  readonly to: string;
  readonly statuses: readonly StatusChange[];
  readonly offers: readonly OfferOutcome[];
  readonly suggestions: readonly SuggestionOutcome[];
  /** Null if they were not looked for. */
  readonly missed: MissedRides | null;
  readonly track: RecordedTrack;
  readonly notes: readonly string[];
}

export interface DriverOptions extends RoundsOptions, TimeWindow {
  /** Spares running the matcher again. */
  readonly skipsMissedRides?: boolean;
  readonly onProgress?: OnProgress;
}

const defaultSpanMs = 12 * 3_600_000;
const maxStatuses = 5000;
/** How long past the window an offer's ending is looked for. */
const offerLifeMs = 600_000;

/** Without `fromMs`, a long shift up to the driver's last sign of life. */
async function windowFor(options: DriverOptions, driverId: string): Promise<Required<TimeWindow>> {
  const { log, partitions, fromMs, toMs } = options;
  const lastIn = async (topic: string, within: TimeWindow): Promise<number | undefined> => {
    const place = { topic, partition: partitionOfKey(driverId, partitions) };
    return (await lastRecord(log, place, ({ key }) => key === driverId, within))?.timeMs;
  };
  const changedAtMs = await lastIn(topics.driverEvents.name, { fromMs, toMs });
  const lastMs =
    (await lastIn(topics.heartbeats.name, { fromMs: changedAtMs ?? fromMs, toMs })) ?? changedAtMs;
  if (lastMs !== undefined) {
    const oldestMs = Math.min(lastMs, (await extentOf(options))?.oldestMs ?? 0);
    return { fromMs: fromMs ?? Math.max(oldestMs, lastMs - defaultSpanMs), toMs: toMs ?? lastMs + 1 };
  }
  // A driver who was offline or silent all through the window still missed its rides.
  if (fromMs !== undefined && (await lastIn(topics.driverEvents.name, { toMs: fromMs })) !== undefined) {
    const newestMs = (await extentOf(options))?.newestMs ?? -Infinity;
    if (fromMs <= newestMs) return { fromMs, toMs: toMs ?? newestMs + 1 };
  }
  throw await notInLog(
    options,
    `There is no sign of driver ${JSON.stringify(driverId)} in the log${describeWindow(options)}.`,
  );
}

/** Offers are keyed by ride, so every partition is read, but only for the rides that the driver was offered. */
async function offersOf(recording: Recording, offered: readonly Offer[]): Promise<OfferOutcome[]> {
  const [first, last] = [offered[0], offered.at(-1)];
  if (!first || !last) return [];
  const outcomeOf = ({ id, rideId, status, pickupEtaSeconds, offeredAt }: Offer): OfferOutcome => ({
    id,
    rideId,
    status,
    pickupEtaSeconds,
    offeredAt: isoTime(offeredAt),
    closedAfterMs: null,
    reason: null,
  });
  const outcomes = new Map(offered.map((offer) => [offer.id, outcomeOf(offer)]));
  const rideIds = new Set<string | null>(offered.map(({ rideId }) => rideId));
  const window = { fromMs: first.offeredAt - clockSlackMs, toMs: last.expiresAt + offerLifeMs };
  for await (const { message } of readTopic(recording, topics.dispatchEvents, window, ({ key }) =>
    rideIds.has(key),
  )) {
    const { offer, at, reason } = message;
    if (!outcomes.has(offer.id) || offer.status === 'offered') continue;
    outcomes.set(offer.id, { ...outcomeOf(offer), closedAfterMs: at - offer.offeredAt, reason });
  }
  return [...outcomes.values()];
}

export async function explainDriver(options: DriverOptions, driverId: string): Promise<DriverStory> {
  let window = await windowFor(options, driverId);
  const statuses: StatusChange[] = [];
  const offered: Offer[] = [];
  const notes: string[] = [];
  for await (const { message, record } of readKey(options, topics.driverEvents, driverId, window)) {
    if (statuses.length === maxStatuses) {
      window = { ...window, toMs: record.timeMs };
      notes.push(
        `This stops at ${maxStatuses} changes of status. For more, use --from ${isoTime(record.timeMs)}.`,
      );
      break;
    }
    const { status, version, vehicle, rideId, offer } = message.driver;
    const { at, actor, reason } = message;
    statuses.push({
      at: isoTime(at),
      status,
      version,
      vehicle,
      rideId: rideId ?? offer?.rideId ?? null,
      actor,
      reason,
    });
    if (offer) offered.push(offer);
  }
  const offers = await offersOf(options, offered);
  const suggestions = await suggestionsOf(options, driverId, window);
  const track = await readTrack(options, driverId, window, options.onProgress);
  const isOpenEnded = options.toMs === undefined && statuses.length < maxStatuses;
  const nearby = options.skipsMissedRides
    ? null
    : await missedRidesOf(options, driverId, { ...window, isOpenEnded });
  notes.push(...(nearby?.notes ?? []));
  const [from, to] = [isoTime(window.fromMs), isoTime(window.toMs)];
  return { driverId, from, to, statuses, offers, suggestions, missed: nearby?.missed ?? null, track, notes };
}
