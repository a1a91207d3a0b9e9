import { topics } from '../../schemas/topics.js';
import { deadLetterHeaders } from '../../streams/dead-letters.js';
import type { LogRecord } from '../../streams/log/log.js';
import { type Source, sourceOf } from '../../streams/names.js';
import { readMerged } from '../../streams/reading.js';
import type { Topology } from '../../streams/types.js';
import { topologies as builtIn } from '../../topologies/index.js';
import { describeLosses } from '../engine/coverage.js';
import {
  clockSlackMs,
  type OnProgress,
  type Recording,
  tasksOf,
  type TimeWindow,
} from '../engine/recording.js';
import { Audit, auditedTopics, type Violation } from './audit.js';
import { type Divergence, Divergences } from './divergences.js';
import { type OutputPartition, outputPartitionsOf } from './outputs.js';
import { type Stretch, Stretches } from './stretches.js';
import { type CheckContext, TaskCheck } from './task-check.js';

export interface VerifyOptions extends Recording, TimeWindow {
  /** Of the code that is replaying. */
  readonly codeVersion: string;
  readonly topologies?: readonly Topology[];
  readonly onProgress?: OnProgress;
}

export interface Verdict {
  /** Inbox records replayed. */
  readonly records: number;
  readonly divergences: number;
  /** The divergences that a change of code version cannot explain. */
  readonly faults: number;
  /** Breaches of the promise of one driver to a ride, and one ride or offer to a driver. */
  readonly violations: number;
  readonly damagedSnapshots: number;
  /** Published outputs compared. */
  readonly outputs: number;
  /** Snapshots compared with the replayed state. */
  readonly snapshots: number;
  readonly tasks: number;
  /** Inbox offsets in the window that no usable snapshot leads to. */
  readonly skippedOffsets: number;
  readonly codeVersion: string;
  readonly recordedCodeVersions: readonly string[];
  readonly stretches: readonly Stretch[];
  /** At most 20 of each, oldest first. */
  readonly firstDivergences: readonly Divergence[];
  readonly firstViolations: readonly Violation[];
  /** What was left out, and why. */
  readonly notes: readonly string[];
}

const recordsPerLookUp = 2000;

/**
 * Runs every task again and compares the result with what was published. The outputs are read once, in
 * order of time, and each draws its task's replay forward, so little is ever waiting to be matched.
 */
export async function verifyLog(options: VerifyOptions): Promise<Verdict> {
  const { topologies = Object.values(builtIn), codec, codeVersion, partitions } = options;
  const targets = await outputPartitionsOf(options, topologies, options.fromMs);
  const context = {
    ...options,
    targets,
    divergences: new Divergences(codec, codeVersion),
    stretches: new Stretches(),
  };
  // Each task's checkpoint is read before any output, so all that it has committed will be seen.
  const checks = await Promise.all(
    tasksOf(topologies, partitions).map((task) => TaskCheck.open(context, task, options)),
  );
  try {
    return await new Verification(context, checks).run();
  } finally {
    await Promise.all(checks.map(({ replay }) => replay.close()));
  }
}

class Verification {
  private readonly audit: Audit;
  private readonly checksByTopology = new Map<string, TaskCheck[]>();
  /** Before this, retention may have left the audit one side of a step and not the other. */
  private readonly auditFromMs: number;
  /** The outputs of one input lie together, so its header is seldom parsed twice. */
  private lastSource: { readonly header?: string; readonly source: Source | null } = { source: null };

  constructor(
    private readonly context: CheckContext & VerifyOptions,
    private readonly checks: readonly TaskCheck[],
  ) {
    this.audit = new Audit(context.codec);
    for (const check of checks) {
      const { name } = check.replay.task.topology;
      this.checksByTopology.set(name, [...(this.checksByTopology.get(name) ?? []), check]);
    }
    const audited = [...auditedTopics].flatMap((topic) => context.targets.get(topic) ?? []);
    this.auditFromMs = Math.max(...audited.map((target) => target.removedUntilMs).filter(Number.isFinite));
  }

  async run(): Promise<Verdict> {
    const { log, codec, targets, signal, toMs = Infinity } = this.context;
    // Bare positions, since they may be sent to the server that lends the log.
    const from = [...targets.values()]
      .flat()
      .map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    let seen = 0;
    for await (const record of readMerged(log, from, signal)) {
      const target = targets.get(record.topic)?.[record.partition] as OutputPartition;
      const source = this.sourceOf(record);
      const check = source && this.checkOf(source);
      if (!source || !check) await this.seeStray(target, record, source);
      else if (!check.takeIfNext(target, record, source.offset))
        await check.take(target, record, source.offset);
      if (source && record.timeMs >= this.auditFromMs && auditedTopics.has(record.topic)) {
        await codec.prepare([record]);
        this.audit.see(record, source);
      }
      if (++seen % recordsPerLookUp !== 0) continue;
      this.context.onProgress?.(this.share);
      if (record.timeMs > toMs + clockSlackMs && (await this.isSettled())) break;
    }
    for (const check of this.checks) await check.finish();
    this.audit.finish((source) => this.checkOf(source)?.replay.covers(source.offset) ?? false);
    return this.verdict();
  }

  private sourceOf({ topic, headers }: LogRecord): Source | null {
    if (headers.source !== this.lastSource.header)
      this.lastSource = { header: headers.source, source: sourceOf(headers) };
    const { source } = this.lastSource;
    // Another consumer's dead letter may carry the headers of the record that it failed on.
    const isBorrowed =
      topic === topics.deadLetters.name && headers[deadLetterHeaders.consumer] !== source?.topology;
    return isBorrowed ? null : source;
  }

  private checkOf({ topology, partition }: Source): TaskCheck | undefined {
    return this.checksByTopology.get(topology)?.[partition];
  }

  /** Anyone may write to an inbox or leave a dead letter. Only tasks write events. */
  private async seeStray(target: OutputPartition, record: LogRecord, source: Source | null): Promise<void> {
    const { codec, divergences, fromMs = -Infinity, toMs = Infinity } = this.context;
    const isEvent = target.info?.isPublic === true && target.info !== topics.deadLetters;
    const isLeftOut =
      source !== null && source.topology in builtIn && !this.checksByTopology.has(source.topology);
    if (!isEvent || isLeftOut || record.timeMs < fromMs || record.timeMs >= toMs) return;
    await codec.prepare([record]);
    divergences.extra(target, record, []);
  }

  private async isSettled(): Promise<boolean> {
    for (const check of this.checks) if (!(await check.isSettled())) return false;
    return true;
  }

  private total(of: (check: TaskCheck) => number): number {
    return this.checks.reduce((sum, check) => sum + of(check), 0);
  }

  private get share(): number {
    const done = this.total(({ replay }) => Math.max(0, replay.position - replay.from));
    return (
      done /
      Math.max(
        1,
        this.total(({ replay }) => replay.to - replay.from),
      )
    );
  }

  private async verdict(): Promise<Verdict> {
    const { checks, context } = this;
    const { divergences, codeVersion } = context;
    const { violations } = this.audit;
    const stretches = context.stretches.list(divergences.byOtherCode);
    const notes = await Promise.all(checks.map(({ replay }) => describeLosses(context, replay)));
    return {
      records: this.total((check) => check.records),
      divergences: divergences.count,
      faults: divergences.faults,
      violations: violations.count,
      damagedSnapshots: this.total(({ replay }) => replay.damage.length),
      outputs: this.total((check) => check.outputs),
      snapshots: this.total((check) => check.snapshots),
      tasks: checks.length,
      skippedOffsets: this.total(({ replay }) =>
        replay.gaps.reduce((sum, gap) => sum + gap.to - gap.from, 0),
      ),
      codeVersion,
      recordedCodeVersions: stretches.map((stretch) => stretch.codeVersion),
      stretches,
      firstDivergences: divergences.earliest,
      firstViolations: violations.earliest,
      notes: notes.flat(),
    };
  }
}
