import { distanceMeters, type Point } from '../../geo/distance.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { HeartbeatEvent } from '../../schemas/types.generated.js';
import { type OnProgress, readKey, type Recording, type TimeWindow } from '../engine/recording.js';

export interface JudgedFix extends Pick<HeartbeatEvent, 'raw' | 'filtered' | 'verdict' | 'status'> {
  readonly at: string;
}

export interface RecordedTrack {
  /** All the heartbeats in the window, of which `fixes` may be a sample. */
  readonly heartbeats: number;
  readonly verdicts: Readonly<Partial<Record<JudgedFix['verdict'], number>>>;
  readonly rawMeters: number;
  readonly filteredMeters: number;
  readonly longestSilence: { readonly from: string; readonly ms: number } | null;
  readonly fixes: readonly JudgedFix[];
}

const maxSampled = 4000;
const maxDoubted = 1000;

/** Whether the filter overruled the fix, or started afresh from it. */
export const isDoubted = ({ verdict }: Pick<JudgedFix, 'verdict'>): boolean =>
  verdict !== 'accepted' && verdict !== 'duplicate';

const stepMeters = (from: Point | null | undefined, to: Point | null): number =>
  from && to ? distanceMeters(from, to) || 0 : 0;

/** A long track is thinned evenly. Fixes that the filter doubted are kept besides. */
export async function readTrack(
  recording: Recording,
  driverId: string,
  window: TimeWindow,
  onProgress?: OnProgress,
): Promise<RecordedTrack> {
  const verdicts: Partial<Record<JudgedFix['verdict'], number>> = {};
  const totals = {
    heartbeats: 0,
    rawMeters: 0,
    filteredMeters: 0,
    longestSilence: null as RecordedTrack['longestSilence'],
  };
  let sampled: [index: number, event: HeartbeatEvent][] = [];
  const doubted: typeof sampled = [];
  let stride = 1;
  let previous: HeartbeatEvent | undefined;
  for await (const { message: event } of readKey(
    recording,
    topics.heartbeats,
    driverId,
    window,
    onProgress,
  )) {
    const index = totals.heartbeats++;
    verdicts[event.verdict] = (verdicts[event.verdict] ?? 0) + 1;
    totals.rawMeters += stepMeters(previous?.raw, event.raw);
    totals.filteredMeters += stepMeters(previous?.filtered, event.filtered);
    if (previous && event.at - previous.at > (totals.longestSilence?.ms ?? 0)) {
      totals.longestSilence = { from: isoTime(previous.at), ms: event.at - previous.at };
    }
    previous = event;
    if (isDoubted(event) && doubted.length < maxDoubted) doubted.push([index, event]);
    else if (index % stride === 0 && sampled.push([index, event]) > maxSampled) {
      stride *= 2;
      sampled = sampled.filter(([kept]) => kept % stride === 0);
    }
  }
  const fixes = [...sampled, ...doubted]
    .sort(([a], [b]) => a - b)
    .map(([, { at, raw, filtered, verdict, status }]) => ({
      at: isoTime(at),
      raw,
      filtered,
      verdict,
      status,
    }));
  return { ...totals, verdicts, fixes };
}
