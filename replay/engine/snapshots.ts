import { errorText, stopsReader } from '../../streams/dead-letters.js';
import type { LogRecord, Position } from '../../streams/log/log.js';
import { snapshotTopic } from '../../streams/names.js';
import { readRange } from '../../streams/reading.js';
import { chunkEntries, chunkLabel, type ChunkLabel, type SnapshotLabel } from '../../streams/snapshots.js';
import { inboxOf, type Recording, type TaskId } from './recording.js';

/** Where one finished snapshot lies. Its contents are read only when it is used. */
export interface Snapshot extends SnapshotLabel {
  readonly position: Position;
  readonly endOffset: number;
  readonly writtenAtMs: number;
  /** Set if it is already known to be unusable. */
  readonly damage: string | null;
}

export class DamagedSnapshotError extends Error {
  override readonly name = 'DamagedSnapshotError';
}

const firstLookBackMs = 15 * 60_000;

function labelOf(record: LogRecord): ChunkLabel | null {
  try {
    const label = chunkLabel(record);
    return [label.inboxOffset, label.clockMs, label.chunk].every(Number.isFinite) ? label : null;
  } catch (error) {
    if (stopsReader(error)) throw error;
    return null;
  }
}

/** Passes over runs that a crash cut short, and the tail of one that began before `fromOffset`. */
export async function* snapshotsFrom(
  { log, signal }: Recording,
  { topology, partition }: TaskId,
  fromOffset = 0,
): AsyncGenerator<Snapshot, undefined> {
  const topic = snapshotTopic(topology.name);
  const { start, end } = await log.bounds(topic, partition);
  let run: { offset: number; chunks: number } | null = null;
  let previous: ChunkLabel | null = null;
  const from = { topic, partition, offset: Math.max(start, fromOffset) };
  for await (const { records } of readRange(log, from, end, signal)) {
    for (const record of records) {
      const label = labelOf(record);
      const found = (of: SnapshotLabel, offset: number, damage: string | null): Snapshot => {
        const position = { topic, partition, offset };
        return { ...of, position, endOffset: record.offset + 1, writtenAtMs: record.timeMs, damage };
      };
      if (!label) {
        // Nothing says which offset it stood for, so it is reported where the one before it stood.
        const standIn = { inboxOffset: 0, clockMs: record.timeMs, codeVersion: '', ...previous };
        yield found(
          { ...standIn, reason: 'periodic', isWhole: true },
          record.offset,
          'its label cannot be read',
        );
        continue;
      }
      previous = label;
      if (label.chunk === 0) run = { offset: record.offset, chunks: 0 };
      if (!run) continue;
      run.chunks++;
      if (!label.last) continue;
      yield found(label, run.offset, run.chunks === label.chunk + 1 ? null : 'one of its chunks is missing');
      run = null;
    }
  }
}

/** A chunk's worth at a time. Throws `DamagedSnapshotError`. */
export async function* entriesOf(
  { log, signal }: Recording,
  snapshot: Snapshot,
): AsyncGenerator<[key: string, json: string][]> {
  if (snapshot.damage !== null) throw new DamagedSnapshotError(snapshot.damage);
  for await (const { records } of readRange(log, snapshot.position, snapshot.endOffset, signal)) {
    for (const record of records) {
      let entries;
      try {
        entries = chunkEntries(record);
      } catch (error) {
        throw new DamagedSnapshotError(`a chunk cannot be unpacked (${errorText(error)})`);
      }
      yield entries;
    }
  }
}

export async function isIntact(recording: Recording, snapshot: Snapshot): Promise<boolean> {
  try {
    const chunks = entriesOf(recording, snapshot);
    while (!(await chunks.next()).done);
    return true;
  } catch (error) {
    if (error instanceof DamagedSnapshotError) return false;
    throw error;
  }
}

/**
 * The whole snapshots from which replay could reach an inbox offset, nearest first. `nearMs` is about when that
 * record came, and spares reading the task's older snapshots.
 */
export async function* snapshotsBefore(
  recording: Recording,
  task: TaskId,
  inboxOffset: number,
  nearMs: number,
): AsyncGenerator<Snapshot> {
  const { log } = recording;
  const topic = snapshotTopic(task.topology.name);
  const inbox = await log.bounds(inboxOf(task).topic, task.partition);
  const { start } = await log.bounds(topic, task.partition);
  let seenFrom = Infinity;
  for (let lookBackMs = firstLookBackMs; ; lookBackMs *= 8) {
    const from = await log.offsetAt(topic, task.partition, Math.max(0, nearMs - lookBackMs));
    const found: Snapshot[] = [];
    for await (const snapshot of snapshotsFrom(recording, task, from)) {
      if (snapshot.inboxOffset > inboxOffset || snapshot.position.offset >= seenFrom) break;
      found.push(snapshot);
    }
    seenFrom = found[0]?.position.offset ?? seenFrom;
    yield* found.reverse().filter(({ isWhole, inboxOffset }) => isWhole && inboxOffset >= inbox.start);
    if (from <= start || lookBackMs > nearMs) return;
  }
}
