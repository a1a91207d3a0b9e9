import type { Logger } from '../../logger.js';
import type { NewRecord, Position } from '../log.js';
import type { DatabaseChange, Database } from './database.js';
import type { DiskPartition } from './disk-partition.js';

interface PendingCommit {
  readonly records: ReadonlyMap<DiskPartition, readonly NewRecord[]>;
  readonly changes: readonly DatabaseChange[];
  readonly resolve: (positions: Position[]) => void;
  readonly reject: (error: Error) => void;
}

export interface GroupCommitParts {
  readonly database: Database;
  readonly now: () => number;
  readonly logger: Logger;
  /** Reads every partition's state from the disk again. */
  readonly reload: () => Promise<void>;
}

const maxWaitingWrites = 100_000;
const recoveryPauseMs = 200;

/** The one way to the disk. Writes that arrive during a sync share the next, as one atomic batch. */
export class GroupCommit {
  private waiting: PendingCommit[] = [];
  private running: Promise<void> | undefined;
  private failure: { readonly error: Error; readonly atMs: number } | undefined;

  constructor(private readonly parts: GroupCommitParts) {}

  submit(records: PendingCommit['records'], changes: readonly DatabaseChange[] = []): Promise<Position[]> {
    return new Promise((resolve, reject) => {
      if (this.waiting.length >= maxWaitingWrites)
        throw new Error('The disk is not keeping up with the log.');
      this.waiting.push({ records, changes, resolve, reject });
      this.running ??= Promise.resolve().then(() => this.run());
    });
  }

  async drained(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    while (this.waiting.length > 0) {
      const group = this.waiting;
      this.waiting = [];
      try {
        if (this.failure) await this.recover(this.failure);
        await this.write(group);
      } catch (cause) {
        const error = this.noteFailure(cause as Error);
        for (const { reject } of group) reject(error);
      }
    }
    this.running = undefined;
  }

  private async write(group: readonly PendingCommit[]): Promise<void> {
    const shares = new Map<DiskPartition, { lists: (readonly NewRecord[])[]; offset: number }>();
    const positions = group.map(({ records }) =>
      Array.from(records, ([partition, list]): Position => {
        const share = shares.get(partition) ?? { lists: [], offset: partition.end };
        shares.set(partition, share);
        share.lists.push(list);
        share.offset += list.length;
        return { topic: partition.spec.name, partition: partition.index, offset: share.offset };
      }),
    );
    const changes = group.flatMap((write) => write.changes);
    const timeMs = this.parts.now();
    const staged = Array.from(shares, ([partition, { lists }]) => partition.stage(lists, timeMs, changes));
    if (changes.length > 0) await this.parts.database.write(changes);
    for (const showToReaders of staged) showToReaders();
    group.forEach(({ resolve }, index) => resolve(positions[index] ?? []));
  }

  private async recover({ error, atMs }: { error: Error; atMs: number }): Promise<void> {
    if (performance.now() - atMs < recoveryPauseMs) throw error;
    await this.parts.database.reopen();
    await this.parts.reload();
    this.failure = undefined;
    this.parts.logger.info({}, 'The log can be written again');
  }

  private noteFailure(cause: Error): Error {
    if (cause === this.failure?.error) return cause;
    const error = new Error(
      `The log in ${this.parts.database.directory} cannot be written: ${cause.message}`,
      { cause },
    );
    if (!this.failure)
      this.parts.logger.error({ err: error }, 'The log refuses writes until the disk takes them again');
    this.failure = { error, atMs: performance.now() };
    return error;
  }
}
