import { PositionLostError } from '../errors.js';
import type { Batch, Position, Reader, TopicPartition } from '../log.js';
import type { LocalPartition } from './partition.js';

const maxPartitionBytes = 1 << 20;
const maxPollBytes = 4 << 20;

export interface LocalCursor {
  readonly partition: LocalPartition;
  offset: number;
}

export class LocalReader implements Reader {
  private resolved: LocalCursor[] | undefined;
  /** Where the next poll begins, so that a backlog in one partition cannot starve the rest. */
  private firstCursor = 0;
  private closed = false;
  private wake: (() => void) | undefined;

  constructor(
    private readonly from: readonly Position[],
    private readonly find: (place: TopicPartition) => LocalPartition,
    private readonly onClose: () => void,
  ) {}

  /** Looked up late, so that a missing topic fails a poll, as it does on Kafka. */
  get cursors(): readonly LocalCursor[] {
    return (this.resolved ??= this.from.map((at) => ({ partition: this.find(at), offset: at.offset })));
  }

  async poll(waitMs: number): Promise<Batch[]> {
    if (this.closed) return [];
    if (waitMs > 0 && this.cursors.every(isAtEnd)) await this.waitForRecords(waitMs);
    const { cursors } = this;
    const batches: Batch[] = [];
    const moves: [LocalCursor, number][] = [];
    let bytes = 0;
    let turn = 0;
    for (; turn < cursors.length && bytes < maxPollBytes && !this.closed; turn++) {
      const cursor = cursors[(this.firstCursor + turn) % cursors.length] as LocalCursor;
      if (isAtEnd(cursor)) continue;
      const { partition } = cursor;
      checkBounds(cursor);
      let slice = partition.read(cursor.offset, maxPartitionBytes);
      if (slice instanceof Promise) {
        try {
          slice = await slice;
        } catch (error) {
          if (this.closed) return [];
          throw error;
        }
        // Retention may have run during the read.
        checkBounds(cursor);
      }
      bytes += slice.bytes;
      moves.push([cursor, slice.nextOffset]);
      batches.push({
        topic: partition.spec.name,
        partition: partition.index,
        records: slice.records,
        nextOffset: slice.nextOffset,
        endOffset: partition.end,
      });
    }
    if (this.closed) return [];
    // Only now, so that a poll which failed half way has skipped nothing.
    for (const [cursor, offset] of moves) cursor.offset = offset;
    if (turn < cursors.length) this.firstCursor = (this.firstCursor + turn) % cursors.length;
    return batches;
  }

  async close(): Promise<void> {
    this.closed = true;
    this.wake?.();
    this.onClose();
  }

  private waitForRecords(waitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        for (const { partition } of this.cursors) partition.waiting.delete(wake);
        this.wake = undefined;
        resolve();
      };
      const timer = setTimeout(wake, Math.min(waitMs, 2 ** 31 - 1));
      for (const { partition } of this.cursors) partition.waiting.add(wake);
      this.wake = wake;
    });
  }
}

function isAtEnd(cursor: LocalCursor): boolean {
  return cursor.offset === cursor.partition.end;
}

function checkBounds({ partition, offset }: LocalCursor): void {
  const { start, end } = partition;
  if (offset >= start && offset <= end) return;
  throw new PositionLostError(
    { topic: partition.spec.name, partition: partition.index, offset },
    { start, end },
  );
}
