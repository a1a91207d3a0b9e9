// What the log still holds, in words, for when it does not hold what was asked for.
import { InputError } from '../../schemas/input-error.js';
import { isoTime } from '../../schemas/presentation.js';
import { topologies } from '../../topologies/index.js';
import {
  inboxOf,
  lastRecord,
  recordFrom,
  type Recording,
  type TaskId,
  taskName,
  tasksOf,
  type TimeWindow,
} from './recording.js';
import { isIntact, snapshotsFrom } from './snapshots.js';
import type { TaskReplay } from './task-replay.js';

export interface Extent {
  readonly oldestMs: number;
  readonly newestMs: number;
}

export interface Coverage extends Extent {
  /** From when every task can be replayed. Retention or a damaged snapshot makes this later than the oldest record. */
  readonly wholeFromMs: number;
}

const allTasks = ({ partitions }: Recording): TaskId[] => tasksOf(Object.values(topologies), partitions);

/** The first input and the last. Null for a log with none yet. */
export async function extentOf(recording: Recording): Promise<Extent | null> {
  const { log } = recording;
  const ends = await Promise.all(
    allTasks(recording).flatMap((task) => [recordFrom(log, inboxOf(task)), lastRecord(log, inboxOf(task))]),
  );
  const times = ends.flatMap((record) => record?.timeMs ?? []);
  return times.length === 0 ? null : { oldestMs: Math.min(...times), newestMs: Math.max(...times) };
}

async function replayableFromMs(recording: Recording, task: TaskId): Promise<number> {
  const { start } = await recording.log.bounds(inboxOf(task).topic, task.partition);
  let damagedAtMs = 0;
  for await (const snapshot of snapshotsFrom(recording, task)) {
    if (snapshot.inboxOffset < start || !snapshot.isWhole) continue;
    if (await isIntact(recording, snapshot)) return snapshot.inboxOffset === 0 ? 0 : snapshot.clockMs;
    damagedAtMs = snapshot.writtenAtMs;
  }
  return damagedAtMs;
}

/** Costlier than `extentOf`: it unpacks each task's oldest snapshot. */
export async function coverageOf(recording: Recording): Promise<Coverage | null> {
  const extent = await extentOf(recording);
  if (!extent) return null;
  const starts = await Promise.all(allTasks(recording).map((task) => replayableFromMs(recording, task)));
  return { ...extent, wholeFromMs: Math.max(extent.oldestMs, ...starts) };
}

export function describeCoverage(coverage: Coverage | null): string {
  if (!coverage) return 'The log holds no input yet, so there is nothing to replay.';
  const { oldestMs, newestMs, wholeFromMs } = coverage;
  const whole = `The log can be replayed from ${isoTime(wholeFromMs)} to ${isoTime(newestMs)}`;
  return wholeFromMs > oldestMs ? `${whole}, and in part from ${isoTime(oldestMs)}.` : `${whole}.`;
}

/** An error that says what is not there, and then what is. */
export async function notInLog(recording: Recording, what: string): Promise<InputError> {
  return new InputError(`${what} ${describeCoverage(await coverageOf(recording))}`);
}

export function describeWindow({ fromMs, toMs }: TimeWindow): string {
  const from = fromMs === undefined ? '' : ` from ${isoTime(fromMs)}`;
  return toMs === undefined ? from : `${from} before ${isoTime(toMs)}`;
}

/** A sentence, unless the code that is replaying is the one that first ran. */
export function describeRecomputation(
  what: string,
  otherVersions: Iterable<string>,
  codeVersion: string,
): string[] {
  const others = [...new Set(otherVersions)].filter((each) => each !== codeVersion);
  if (others.length === 0) return [];
  return [
    `${what} first ran on code ${others.join(', ')}, and were recomputed by ${codeVersion}, which may differ.`,
  ];
}

/** A sentence for each damaged snapshot that a replay met, and for each stretch that it had to leave out. */
export async function describeLosses({ log }: Recording, replay: TaskReplay): Promise<string[]> {
  const { task } = replay;
  const timeAt = async (offset: number): Promise<string | null> =>
    isoTime((await recordFrom(log, inboxOf(task), offset))?.timeMs ?? null);
  const notes = replay.damage.map(({ snapshot: { position, writtenAtMs }, problem }) => {
    const place = `${position.topic} partition ${position.partition} offset ${position.offset}`;
    const sequel = replay.gaps.length === 0 ? ' Replay did without it, and left nothing out.' : '';
    return `The snapshot of ${isoTime(writtenAtMs)} (${place}) is damaged: ${problem}.${sequel}`;
  });
  for (const { from, to } of replay.gaps) {
    const next = to < replay.to ? to : replay.nextSnapshotOffset;
    const resumes = next === undefined ? null : await timeAt(next);
    notes.push(
      `${taskName(task)} cannot be replayed from ${await timeAt(from)} (inbox offsets ${from} to ${to - 1}), ` +
        'because no usable snapshot leads there. ' +
        (resumes === null
          ? 'It can be again after its next snapshot.'
          : `It can be replayed from ${resumes}.`),
    );
  }
  return notes;
}
