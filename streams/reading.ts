import type { Batch, Log, LogRecord, Position, TopicPartition } from './log/log.js';

const pollMs = 500;

/**
 * The committed records from a position up to an offset, a batch at a time. It ends on position and
 * not on seeing a record, because the last offsets may be markers, aborted records or gaps.
 */
export async function* readRange(
  log: Log,
  from: Position,
  toOffset: number,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  if (from.offset >= toOffset) return;
  const reader = log.openReader([from]);
  try {
    for (let offset = from.offset; offset < toOffset;) {
      signal?.throwIfAborted();
      for (const batch of await reader.poll(pollMs)) {
        offset = Math.min(batch.nextOffset, toOffset);
        const whole = batch.nextOffset <= toOffset;
        const records = whole ? batch.records : batch.records.filter((record) => record.offset < toOffset);
        yield { ...batch, records, nextOffset: offset };
      }
    }
  } finally {
    await reader.close();
  }
}

/** What a compacted partition holds now: the last record of each key that has a value. */
export async function readTable(
  log: Log,
  { topic, partition }: TopicPartition,
): Promise<Map<string, LogRecord>> {
  const table = new Map<string, LogRecord>();
  const { start, end } = await log.bounds(topic, partition);
  for await (const { records } of readRange(log, { topic, partition, offset: start }, end)) {
    for (const record of records) {
      if (record.value === null) table.delete(record.key ?? '');
      else table.set(record.key ?? '', record);
    }
  }
  return table;
}

export async function partitionsOf(log: Log, topics: readonly string[]): Promise<TopicPartition[]> {
  const counts = await Promise.all(topics.map((topic) => log.partitionCount(topic)));
  return topics.flatMap((topic, at) =>
    Array.from({ length: counts[at] ?? 0 }, (_, partition) => ({ topic, partition })),
  );
}

/** Where each partition starts, ends, or was at a time. */
export async function positionsAt(
  log: Log,
  partitions: readonly TopicPartition[],
  where: 'start' | 'end' | number,
): Promise<Position[]> {
  const offsetOf = async ({ topic, partition }: TopicPartition): Promise<number> =>
    typeof where === 'number'
      ? log.offsetAt(topic, partition, where)
      : (await log.bounds(topic, partition))[where];
  return Promise.all(
    partitions.map(async (each) => ({
      topic: each.topic,
      partition: each.partition,
      offset: await offsetOf(each),
    })),
  );
}

/** Several partitions up to their present ends, merged by append time. Each keeps its own order. */
export async function* readMerged(
  log: Log,
  from: readonly Position[],
  signal?: AbortSignal,
): AsyncGenerator<LogRecord> {
  const ends = await positionsAt(log, from, 'end');
  const streams = from.map((position, at) => ({
    batches: readRange(log, position, ends[at]?.offset ?? 0, signal),
    records: [] as readonly LogRecord[],
    next: 0,
    ended: false,
  }));
  try {
    for (;;) {
      let earliest: { stream: (typeof streams)[number]; record: LogRecord } | undefined;
      for (const stream of streams) {
        while (!stream.ended && stream.next === stream.records.length) {
          const batch = await stream.batches.next();
          Object.assign(stream, batch.done ? { ended: true } : { records: batch.value.records, next: 0 });
        }
        const record = stream.records[stream.next];
        if (record && record.timeMs < (earliest?.record.timeMs ?? Infinity)) earliest = { stream, record };
      }
      if (!earliest) return;
      earliest.stream.next++;
      yield earliest.record;
    }
  } finally {
    await Promise.all(streams.map((stream) => stream.batches.return(undefined)));
  }
}
