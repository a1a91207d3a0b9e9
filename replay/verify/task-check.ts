import type { LogRecord } from '../../streams/log/log.js';
import { sourceOf } from '../../streams/names.js';
import { readTable } from '../../streams/reading.js';
import type { Recording, TaskId, TimeWindow } from '../engine/recording.js';
import type { Snapshot } from '../engine/snapshots.js';
import { committedCheckpoint, TaskReplay } from '../engine/task-replay.js';
import type { FieldDifference } from './diff.js';
import type { Divergences, Expected } from './divergences.js';
import { isIdentical, outputDifferences, type OutputPartition, type OutputPartitions } from './outputs.js';
import { compareState } from './state-check.js';
import type { Stretches } from './stretches.js';

export interface CheckContext extends Recording {
  readonly targets: OutputPartitions;
  readonly divergences: Divergences;
  readonly stretches: Stretches;
}

/** Ten of the largest commits. The log is read in order of time, so one that waits longer is not coming. */
const maxAwaited = 100_000;

/** Matches what one task published with what it gives when replayed, advancing the replay as needed. */
export class TaskCheck {
  records = 0;
  outputs = 0;
  snapshots = 0;
  private readonly awaited = new Map<OutputPartition, Expected[]>();
  private awaitedCount = 0;
  private isReplayed = false;
  private readonly compactedAway: [OutputPartition, Expected][] = [];
  /** The output that claims the latest input beyond the window. */
  private furthest: {
    readonly target: OutputPartition;
    readonly record: LogRecord;
    readonly inboxOffset: number;
  } | null = null;

  private constructor(
    private readonly context: CheckContext,
    readonly replay: TaskReplay,
  ) {}

  static async open(context: CheckContext, task: TaskId, { fromMs, toMs }: TimeWindow): Promise<TaskCheck> {
    const agreesWith = (snapshot: Snapshot): Promise<boolean> => check.checkState(snapshot);
    const check: TaskCheck = new TaskCheck(
      context,
      await TaskReplay.open(context, task, { fromMs, toMs, agreesWith }),
    );
    return check;
  }

  /** The fast path: takes a published output if it is, byte for byte, the one that was expected next. */
  takeIfNext(target: OutputPartition, record: LogRecord, inboxOffset: number): boolean {
    const queue = this.awaited.get(target);
    const next = queue?.[0];
    if (next?.inboxOffset !== inboxOffset || !isIdentical(target, record, next.output)) return false;
    queue?.shift();
    this.awaitedCount--;
    this.outputs++;
    return true;
  }

  async take(target: OutputPartition, record: LogRecord, inboxOffset: number): Promise<void> {
    const { replay, context } = this;
    if (inboxOffset >= Math.max(replay.to, this.furthest?.inboxOffset ?? 0))
      this.furthest = { target, record, inboxOffset };
    if (!replay.covers(inboxOffset)) return;
    while (!this.isReplayed && replay.position <= inboxOffset) await this.step();
    if (!replay.covers(inboxOffset) || this.takeIfNext(target, record, inboxOffset)) return;

    this.outputs++;
    await context.codec.prepare([record]);
    const queue = this.awaited.get(target) ?? [];
    const differencesFrom = ({ output }: Expected): FieldDifference[] =>
      outputDifferences(context.codec, target, record, output);
    const siblings = queue.filter((each) => each.inboxOffset === inboxOffset);
    const namesakes = siblings.filter(({ output }) => output.key === record.key);
    const match = namesakes.find((each) => differencesFrom(each).length === 0) ?? namesakes[0] ?? siblings[0];
    if (!match) return context.divergences.extra(target, record, replay.recordedCodeVersions);
    // A partition keeps a task's order, so whatever was expected before this will not come.
    this.giveUp(target, queue.indexOf(match));
    queue.shift();
    this.awaitedCount--;
    const differences = differencesFrom(match);
    if (differences.length > 0) context.divergences.changed(record, match.codeVersions, differences);
  }

  /** Whether the whole window is replayed and matched. It replays no further than the next output. */
  async isSettled(): Promise<boolean> {
    while (!this.isReplayed && this.awaitedCount === 0) await this.step();
    return this.awaitedCount === 0;
  }

  /** Call it when the log has no more to show. */
  async finish(): Promise<void> {
    while (!(await this.isSettled())) for (const target of this.awaited.keys()) this.giveUp(target, Infinity);
    const { log, codec, divergences } = this.context;
    for (const target of new Set(this.compactedAway.map(([each]) => each))) {
      const table = await readTable(log, target);
      for (const [, expected] of this.compactedAway.filter(([each]) => each === target)) {
        const kept = table.get(expected.output.key ?? '');
        if (!kept || !this.isLater(kept, expected)) divergences.missing(target, expected);
      }
    }
    if (!this.furthest) return;
    // A live task has moved on meanwhile, but never publishes beyond what it has committed.
    const committed = (await committedCheckpoint(this.context, this.replay.task))?.inboxOffset ?? 0;
    const { target, record, inboxOffset } = this.furthest;
    await codec.prepare([record]);
    if (inboxOffset >= committed) divergences.extra(target, record, []);
  }

  /** Stamps can go back, so of two outputs of this task it is their inputs' order that tells. */
  private isLater({ headers, timeMs }: LogRecord, { inboxOffset, inputMs }: Expected): boolean {
    const { topology, partition } = this.replay.task;
    const source = sourceOf(headers);
    const isOwn = source?.topology === topology.name && source.partition === partition;
    return isOwn ? source.offset >= inboxOffset : timeMs >= inputMs;
  }

  private async step(): Promise<void> {
    const step = await this.replay.next();
    if (!step) return void (this.isReplayed = true);
    const codeVersions = this.replay.recordedCodeVersions;
    const { offset: inboxOffset, timeMs: inputMs } = step.record;
    this.records++;
    this.context.stretches.note(codeVersions[0] ?? '', inputMs);
    for (const output of step.outputs) {
      const target = this.context.targets.get(output.topic)?.[output.partition];
      if (!target) throw new Error(`The log has no partition ${output.partition} of ${output.topic}.`);
      const queue = this.awaited.get(target) ?? [];
      if (queue.push({ output, inboxOffset, inputMs, codeVersions }) === 1) this.awaited.set(target, queue);
    }
    this.awaitedCount += step.outputs.length;
    if (this.awaitedCount <= maxAwaited) return;
    const [target, queue] = [...this.awaited].reduce((a, b) => (b[1].length > a[1].length ? b : a));
    this.giveUp(target, Math.ceil(queue.length / 2));
  }

  private giveUp(target: OutputPartition, count: number): void {
    for (const expected of this.awaited.get(target)?.splice(0, count) ?? []) {
      this.awaitedCount--;
      if (target.info?.compacted) this.compactedAway.push([target, expected]);
      else if (expected.inputMs > target.removedUntilMs) this.context.divergences.missing(target, expected);
    }
  }

  private async checkState(snapshot: Snapshot): Promise<boolean> {
    const isOtherCode =
      this.context.divergences.otherAmong([snapshot.codeVersion, ...this.replay.recordedCodeVersions]) !==
      undefined;
    const found = await compareState(this.context, snapshot, this.replay, isOtherCode);
    this.snapshots++;
    if (!found) return true;
    this.context.divergences.state(this.replay, snapshot, found);
    return false;
  }
}
