import type { Codec } from '../../schemas/codec.js';
import { isoTime } from '../../schemas/presentation.js';
import type { LogRecord, NewRecord } from '../../streams/log/log.js';
import { sourceHeaders } from '../../streams/names.js';
import type { Snapshot } from '../engine/snapshots.js';
import type { TaskReplay } from '../engine/task-replay.js';
import type { FieldDifference } from './diff.js';
import { Findings } from './findings.js';
import { contentOf, type OutputPartition } from './outputs.js';
import type { StateDifference } from './state-check.js';

export interface Divergence {
  /**
   * - `changed`: the published output differs from the replayed one.
   * - `missing`: replay gives an output that the log lacks.
   * - `extra`: the log has an output that replay does not give.
   * - `state`: a snapshot differs from the replayed state.
   */
  readonly kind: 'changed' | 'missing' | 'extra' | 'state';
  /** `code-version`: other code wrote the log, so a difference may be intended. */
  readonly cause: 'fault' | 'code-version';
  readonly at: string;
  readonly topic: string;
  readonly partition: number;
  /** Null for a missing output. */
  readonly offset: number | null;
  readonly key: string | null;
  /** The task and inbox offset that caused it, as `rides/2@1041`. Null if no task claims it. */
  readonly source: string | null;
  readonly recordedCodeVersion: string | null;
  readonly differences: readonly FieldDifference[];
}

/** A replayed output that has yet to be met in the log. */
export interface Expected {
  readonly output: NewRecord;
  readonly inboxOffset: number;
  readonly inputMs: number;
  readonly codeVersions: readonly string[];
}

type RecordLocation = Omit<NewRecord, 'value'> & { readonly offset: number | null; readonly timeMs: number };

export class Divergences extends Findings<Divergence> {
  /** Those that a change of code cannot explain. */
  faults = 0;
  /** The rest, by the version that they are put down to. */
  readonly byOtherCode = new Map<string, number>();

  constructor(
    private readonly codec: Codec,
    private readonly codeVersion: string,
  ) {
    super();
  }

  otherAmong(codeVersions: readonly string[]): string | undefined {
    return codeVersions.find((each) => each !== this.codeVersion);
  }

  changed(record: LogRecord, codeVersions: readonly string[], differences: readonly FieldDifference[]): void {
    this.report('changed', record, codeVersions, () => differences);
  }

  missing(target: OutputPartition, { output, inputMs, codeVersions }: Expected): void {
    this.report('missing', { ...output, offset: null, timeMs: inputMs }, codeVersions, () => [
      { field: '', recorded: undefined, replayed: contentOf(this.codec, target, output) },
    ]);
  }

  extra(target: OutputPartition, record: LogRecord, codeVersions: readonly string[]): void {
    this.report('extra', record, codeVersions, () => [
      { field: '', recorded: contentOf(this.codec, target, record), replayed: undefined },
    ]);
  }

  state({ task, recordedCodeVersions }: TaskReplay, snapshot: Snapshot, found: StateDifference): void {
    const headers = sourceHeaders({ ...task, topology: task.topology.name, offset: snapshot.inboxOffset });
    const place = { ...snapshot.position, key: found.key, timeMs: snapshot.writtenAtMs, headers };
    this.report('state', place, recordedCodeVersions, () => found.differences);
  }

  private report(
    kind: Divergence['kind'],
    { topic, partition, offset, key, headers, timeMs }: RecordLocation,
    codeVersions: readonly string[],
    differences: () => readonly FieldDifference[],
  ): void {
    const other = this.otherAmong(codeVersions);
    const recordedCodeVersion = other ?? codeVersions[0] ?? null;
    const cause = other === undefined ? 'fault' : 'code-version';
    if (other === undefined) this.faults++;
    else this.byOtherCode.set(other, (this.byOtherCode.get(other) ?? 0) + 1);
    const where = { at: isoTime(timeMs), topic, partition, offset, key, source: headers?.source ?? null };
    this.add(where.at, () => ({ kind, cause, ...where, recordedCodeVersion, differences: differences() }));
  }
}
