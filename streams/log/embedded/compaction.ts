import { tombstoneRetentionMs, type LogRecord } from '../log.js';
import { ChunkBuilder, chunkTargetBytes } from './chunk.js';
import { putJson, type DatabaseChange, type Database } from './database.js';
import type { DiskPartition } from './disk-partition.js';
import { cleanupKey, endOf, type Cleanup, type PartitionEnd } from './layout.js';

/** What compaction and retention work with. */
export interface CleanupContext {
  readonly database: Database;
  /** The time of the log's newest record, so that a log left alone does not age. */
  readonly logTimeMs: number;
  /** Writes atomically. It rejects once the log is closing, which ends the work. */
  readonly apply: (changes: DatabaseChange[]) => Promise<void>;
}

const minDirtyBytes = 1 << 20;
/** Bounds the memory of one pass. What is left waits for the next. */
const maxKeysPerPass = 500_000;

export async function recordCleanup(
  partition: DiskPartition,
  context: CleanupContext,
  progress: Partial<Cleanup>,
  changes: DatabaseChange[],
): Promise<void> {
  const cleanup = { ...partition.cleanup, ...progress };
  await context.apply([...changes, putJson(cleanupKey(partition.place), cleanup)]);
  partition.cleanup = cleanup;
}

/** Once half of the partition is new, and daily in any case, so that an erased value does not linger. */
export function isCompactionDue(partition: DiskPartition, logTimeMs: number): boolean {
  const { compacted, compactedAtMs } = partition.cleanup;
  const dirtyBytes = partition.newest.writtenBytes - compacted.writtenBytes;
  if (dirtyBytes >= Math.max(minDirtyBytes, partition.storedBytes / 2)) return true;
  // The last time may be from a clock that was far ahead.
  return partition.end > 0 && Math.abs(logTimeMs - compactedAtMs) > tombstoneRetentionMs;
}

/** Rewrites the partition from its start, a page at a time. Stopping between pages loses nothing. */
export async function compact(partition: DiskPartition, context: CleanupContext): Promise<void> {
  const { latest, upTo } = await findLatest(partition, context);
  const cleanBefore = partition.cleanup.compacted.nextOffset;
  const survives = ({ key, value, offset, timeMs }: LogRecord): boolean => {
    if (offset < (latest.get(key) ?? offset)) return false;
    // A deletion outlives the values it hides by a pass, for a reader that has just seen one of them.
    return value !== null || offset >= cleanBefore || context.logTimeMs - timeMs <= tombstoneRetentionMs;
  };
  for (let offset = partition.start; offset < upTo.nextOffset;) {
    offset = await rewritePage(partition, context, offset, upTo.nextOffset, survives);
  }
  await recordCleanup(partition, context, { compacted: upTo, compactedAtMs: context.logTimeMs }, []);
  partition.forgetCached();
}

async function findLatest(
  partition: DiskPartition,
  { database }: CleanupContext,
): Promise<{ latest: Map<string | null, number>; upTo: PartitionEnd }> {
  const latest = new Map<string | null, number>();
  const { end } = partition;
  let upTo = partition.cleanup.compacted;
  while (latest.size < maxKeysPerPass) {
    const page = await database.page(partition.range(upTo.nextOffset, end), chunkTargetBytes);
    const last = page.at(-1);
    if (!last) break;
    for (const { key, offset } of recordsOf(partition, page)) latest.set(key, offset);
    upTo = endOf(last[0]);
  }
  return { latest, upTo };
}

/** Merges a page's survivors into its last chunk, which stays even when empty, and gives the next offset. */
async function rewritePage(
  partition: DiskPartition,
  context: CleanupContext,
  from: number,
  to: number,
  survives: (record: LogRecord) => boolean,
): Promise<number> {
  const page = await context.database.page(partition.range(from, to), chunkTargetBytes);
  // A full chunk takes in no others, or it could grow with every pass.
  if (page.length > 1 && (page.at(-1)?.[1].length ?? 0) >= chunkTargetBytes) page.pop();
  const lastKey = page.at(-1)?.[0];
  if (lastKey === undefined) return to;
  const records = recordsOf(partition, page);
  const survivors = records.filter(survives);
  if (page.length > 1 || survivors.length < records.length) {
    const builder = new ChunkBuilder();
    for (const record of survivors) builder.add(record, record.offset, record.timeMs);
    const merged = builder.finish();
    const freedBytes = page.reduce((sum, [, chunk]) => sum + chunk.length, 0) - merged.length;
    await recordCleanup(
      partition,
      context,
      { compactedAwayBytes: partition.cleanup.compactedAwayBytes + freedBytes },
      [...page.slice(0, -1).map(([key]): DatabaseChange => [key, null]), [lastKey, merged]],
    );
  }
  return endOf(lastKey).nextOffset;
}

function recordsOf(partition: DiskPartition, page: readonly [string, Buffer][]): LogRecord[] {
  return partition.decode(
    page.map(([, chunk]) => chunk),
    0,
    0,
  ).records;
}
