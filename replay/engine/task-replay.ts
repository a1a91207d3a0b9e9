import { catalogue, topics } from '../../schemas/topics.js';
import type { LocalStore } from '../../state/stores/local-store.js';
import { MemoryLocalStore } from '../../state/stores/memory-store.js';
import { type Checkpoint, readCheckpoint } from '../../streams/checkpoint.js';
import type { Batch, LogRecord, NewRecord } from '../../streams/log/log.js';
import { changelogTopic } from '../../streams/names.js';
import { Processor } from '../../streams/processor.js';
import { readRange } from '../../streams/reading.js';
import type { Observation } from '../../streams/types.js';
import { SpillingStore } from '../simulator/virtual/spilling-store.js';
import { inboxOf, lastRecord, offsetsIn, type Recording, type TaskId, type TimeWindow } from './recording.js';
import {
  DamagedSnapshotError,
  entriesOf,
  type Snapshot,
  snapshotsBefore,
  snapshotsFrom,
} from './snapshots.js';

export interface TaskReplayOptions extends TimeWindow {
  /** Outputs that need not be encoded. */
  readonly mutedTopics?: ReadonlySet<string>;
  /** Asks for the observations that are costly to make. Each in the window comes with the stores of its moment. */
  readonly onExplained?: (observation: Observation, context: never) => void;
  /** Judges the replayed state against a snapshot of the same instant. If they differ, the snapshot is loaded. */
  readonly agreesWith?: (snapshot: Snapshot, replay: TaskReplay) => Promise<boolean>;
}

/** One inbox record, handled again. */
export interface Step {
  readonly record: LogRecord;
  readonly outputs: readonly NewRecord[];
}

/** Inbox offsets that no snapshot leads to. `to` is excluded. */
export interface Gap {
  readonly from: number;
  readonly to: number;
}

export interface Damage {
  readonly snapshot: Snapshot;
  readonly problem: string;
}

/** As `mutedTopics`, for a replay that is after state or observations alone. */
export const allOutputs: ReadonlySet<string> = new Set(catalogue.map(({ name }) => name));

const maxBufferedWrites = 2000;

/** How far the task has committed. It may have handled more, but has published nothing of that. */
export async function committedCheckpoint({ log }: Recording, task: TaskId): Promise<Checkpoint | null> {
  const changelog = { topic: changelogTopic(task.topology.name), partition: task.partition };
  // Every store's key has a slash in it.
  const record = await lastRecord(log, changelog, ({ key }) => key !== null && !key.includes('/'));
  const store = new MemoryLocalStore();
  await store.write([[record?.key ?? '', record?.value?.toString() ?? null]]);
  return readCheckpoint(store);
}

/** Runs one task again over a window of its inbox, from the nearest snapshot and through every restart. */
export class TaskReplay {
  readonly gaps: Gap[] = [];
  readonly damage: Damage[] = [];
  /** Null while no snapshot has led here. */
  processor: Processor | null = null;
  /**
   * First, of the process that handled the records now being replayed. Then, of those before it from whose input
   * the state was worked out, because no whole snapshot has been met since.
   */
  recordedCodeVersions: readonly string[] = [];
  /** The next inbox offset. */
  position: number;
  private disk: LocalStore | null = null;
  private snapshots: AsyncGenerator<Snapshot, undefined> | null = null;
  private upcoming: Snapshot | undefined;
  private batches: AsyncGenerator<Batch> | null = null;
  private records: readonly LogRecord[] = [];
  private nextRecord = 0;

  private constructor(
    private readonly recording: Recording,
    readonly task: TaskId,
    private readonly options: TaskReplayOptions,
    /** The window, as inbox offsets. It ends where the task has committed. */
    readonly from: number,
    readonly to: number,
  ) {
    this.position = from;
  }

  /** It reads nothing more until the first `next`. Close it in any case. */
  static async open(recording: Recording, task: TaskId, options: TaskReplayOptions): Promise<TaskReplay> {
    const committed = (await committedCheckpoint(recording, task))?.inboxOffset ?? 0;
    const { from, to } = await offsetsIn(recording.log, inboxOf(task), options);
    const end = Math.min(to, committed);
    return new TaskReplay(recording, task, options, Math.min(from, end), end);
  }

  get nextSnapshotOffset(): number | undefined {
    return this.upcoming?.inboxOffset;
  }

  /** Whether the record at this offset is replayed. Reliable once `position` has passed it. */
  covers(offset: number): boolean {
    if (offset < this.from || offset >= this.to) return false;
    return !this.gaps.some((gap) => offset >= gap.from && offset < gap.to);
  }

  /** The next step in the window. After null, `processor` holds the state at the window's end. */
  async next(): Promise<Step | null> {
    if (!this.snapshots) await this.begin();
    for (;;) {
      const { processor, upcoming } = this;
      if (!processor) {
        while (this.upcoming?.isWhole === false) await this.advanceSnapshots();
        if (!this.skipToNextSnapshot() || !this.upcoming) return null;
        await this.pass(this.upcoming);
        continue;
      }
      const record = this.records[this.nextRecord] ?? (await this.readOn());
      const offset = record?.offset ?? this.to;
      if (upcoming && upcoming.inboxOffset <= offset) {
        await this.pass(upcoming);
        continue;
      }
      this.position = record ? offset + 1 : this.to;
      if (!record) return null;
      this.nextRecord++;
      processor.context.explaining = this.options.onExplained !== undefined && offset >= this.from;
      if (processor.lacksAttachmentFor(record)) await processor.attach(this.recording.log, record);
      processor.process(record);
      const { records: outputs } = processor.outbox.drain();
      if (processor.state.buffer.size >= maxBufferedWrites) await this.flush();
      if (offset >= this.from) return { record, outputs };
    }
  }

  /** Empties the write buffer, as `state.capture` requires. */
  async flush(): Promise<void> {
    await this.disk?.write(this.processor?.state.buffer.drain() ?? []);
  }

  async close(): Promise<void> {
    await Promise.all([
      this.batches?.return(undefined),
      this.snapshots?.return(undefined),
      this.disk?.close(),
    ]);
  }

  /** Starts at the nearest snapshot that loads. One that a damaged restart follows is of no use. */
  private async begin(): Promise<void> {
    const { recording, task } = this;
    let base: Snapshot | undefined;
    for await (const snapshot of snapshotsBefore(recording, task, this.from, this.options.fromMs ?? 0)) {
      base = snapshot;
      if ((await this.load(snapshot)) || snapshot.reason === 'start') break;
    }
    this.snapshots = snapshotsFrom(recording, task, base?.endOffset);
    await this.advanceSnapshots();
    if (base && this.processor) this.position = base.inboxOffset;
    const isBehind = ({ inboxOffset }: Snapshot): boolean => inboxOffset < this.position;
    while (this.upcoming && isBehind(this.upcoming)) await this.advanceSnapshots();
  }

  private async advanceSnapshots(): Promise<void> {
    this.upcoming = (await this.snapshots?.next())?.value;
  }

  private async readOn(): Promise<LogRecord | undefined> {
    const { log, codec, signal } = this.recording;
    this.batches ??= readRange(log, { ...inboxOf(this.task), offset: this.position }, this.to, signal);
    for (let batch; !(batch = await this.batches.next()).done;) {
      [this.records, this.nextRecord] = [batch.value.records, 0];
      await codec.prepare(this.records);
      if (this.records[0]) return this.records[0];
    }
    return undefined;
  }

  /** A restart's snapshot is always loaded, since a refill is not exact. Of several, the last one counts. */
  private async pass(snapshot: Snapshot): Promise<void> {
    await this.advanceSnapshots();
    const agrees = await this.unlessDamaged(snapshot, () => this.agreesWith(snapshot));
    // Other code's input may have been replayed to another state, in ways that a comparison overlooks.
    const isInDoubt = agrees === false || (agrees === true && this.recordedCodeVersions.length > 1);
    if (snapshot.reason === 'start' || !this.processor || isInDoubt) await this.load(snapshot);
  }

  private async agreesWith(snapshot: Snapshot): Promise<boolean> {
    if (snapshot.damage !== null) throw new DamagedSnapshotError(snapshot.damage);
    if (!this.processor || snapshot.inboxOffset <= this.from) return true;
    return (await this.options.agreesWith?.(snapshot, this)) ?? true;
  }

  /** With no state to go on from, gives up the records before the next snapshot. False if none is left. */
  private skipToNextSnapshot(): boolean {
    const resumeAt = Math.min(this.upcoming?.inboxOffset ?? Infinity, this.to);
    const from = Math.max(this.position, this.from);
    if (resumeAt > from) this.gaps.push({ from, to: resumeAt });
    const canResume = resumeAt === this.upcoming?.inboxOffset;
    this.position = Math.max(this.position, resumeAt);
    return canResume;
  }

  private async load(snapshot: Snapshot): Promise<boolean> {
    const { codec, partitions } = this.recording;
    const { mutedTopics, onExplained } = this.options;
    // One that is not whole is laid over the durable stores as replay has left them.
    const carried = snapshot.isWhole ? null : this.disk;
    await (carried ? this.flush() : this.disk?.close());
    const disk = (this.disk = carried ?? new SpillingStore());
    const options = {
      ...this.task,
      partitions,
      codec,
      mutedTopics,
      deadLetterTopic: topics.deadLetters.name,
    };
    const processor = new Processor(options, disk, snapshot.clockMs);
    const { context } = processor;
    context.observe = (observation) =>
      void (context.explaining && onExplained?.(observation, context as never));
    this.processor = await this.unlessDamaged(snapshot, async () => {
      for await (const entries of entriesOf(this.recording, snapshot)) {
        await disk.write(entries);
        for (const [key, json] of entries) processor.state.load(key, json);
      }
      await processor.attach(this.recording.log);
      return processor;
    });
    const earlier = snapshot.isWhole ? [] : this.recordedCodeVersions;
    this.recordedCodeVersions = [...new Set([snapshot.codeVersion, ...earlier])];
    if (this.processor) return true;
    // Reading begins afresh at whichever snapshot comes next.
    await this.batches?.return(undefined);
    [this.batches, this.records] = [null, []];
    return false;
  }

  private async unlessDamaged<T>(snapshot: Snapshot, work: () => Promise<T>): Promise<T | null> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof DamagedSnapshotError)) throw error;
      const isKnown = this.damage.some((each) => each.snapshot.endOffset === snapshot.endOffset);
      if (!isKnown) this.damage.push({ snapshot, problem: error.message });
      return null;
    }
  }
}
