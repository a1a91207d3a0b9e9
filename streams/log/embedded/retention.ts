import { recordCleanup, type CleanupContext } from './compaction.js';
import type { DatabaseChange } from './database.js';
import type { DiskPartition } from './disk-partition.js';
import { endOf, type PartitionEnd } from './layout.js';

/** A partition that is not compacted, with the first offset that must be spared. */
export interface Droppable {
  readonly partition: DiskPartition;
  readonly heldFrom: number;
}

const chunksPerStep = 500;
/** How far one partition may be cut ahead of the others when the log is too large. */
const maxBytesPerStep = 4 << 20;

export async function dropOlderThan(
  target: Droppable,
  context: CleanupContext,
  cutoffMs: number,
): Promise<void> {
  while ((await dropChunks(target, context, (chunkEnd) => chunkEnd.newestMs < cutoffMs)) > 0);
}

/** Drops the oldest chunks, whatever their topic, and gives the bytes that it could not free. */
export async function dropBytes(
  targets: readonly Droppable[],
  context: CleanupContext,
  bytes: number,
): Promise<number> {
  const oldestMs = new Map<Droppable, number>();
  const look = async (target: Droppable): Promise<void> => {
    const [key] = await droppableKeys(target, context, 1);
    if (key === undefined) oldestMs.delete(target);
    else oldestMs.set(target, endOf(key).newestMs);
  };
  for (const target of targets) await look(target);
  let excess = bytes;
  while (excess > 0 && oldestMs.size > 0) {
    const [target] = [...oldestMs].reduce((a, b) => (b[1] < a[1] ? b : a));
    const stopAt = target.partition.cleanup.dropped.writtenBytes + Math.min(excess, maxBytesPerStep);
    excess -= await dropChunks(
      target,
      context,
      (chunkEnd, index) => index === 0 || chunkEnd.writtenBytes <= stopAt,
    );
    await look(target);
  }
  return Math.max(excess, 0);
}

function droppableKeys(
  { partition, heldFrom }: Droppable,
  { database }: CleanupContext,
  limit: number,
): Promise<string[]> {
  return database.keys(
    partition.range(partition.cleanup.dropped.nextOffset, Math.min(heldFrom, partition.end)),
    { limit },
  );
}

/** Drops the leading chunks that pass the test, which must fail for all that follow, and gives their size. */
async function dropChunks(
  target: Droppable,
  context: CleanupContext,
  goes: (chunkEnd: PartitionEnd, index: number) => boolean,
): Promise<number> {
  const { partition } = target;
  const leading = async (limit: number): Promise<string[]> =>
    (await droppableKeys(target, context, limit)).filter((key, index) => goes(endOf(key), index));
  // LevelDB reads a value to list its key, so the usual case of nothing to drop looks at only one.
  const keys = (await leading(1)).length > 0 ? await leading(chunksPerStep) : [];
  const lastKey = keys.at(-1);
  if (lastKey === undefined) return 0;
  const dropped = endOf(lastKey);
  const freedBytes = dropped.writtenBytes - partition.cleanup.dropped.writtenBytes;
  // Before the write, so that a reader is told of the hole and never passes it unaware.
  partition.start = Math.max(partition.start, dropped.nextOffset);
  await recordCleanup(
    partition,
    context,
    { dropped },
    keys.map((key): DatabaseChange => [key, null]),
  );
  return freedBytes;
}
