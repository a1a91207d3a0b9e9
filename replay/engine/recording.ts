import type { Codec } from '../../schemas/codec.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import type { TopicDefinition } from '../../schemas/topics.js';
import { stopsReader } from '../../streams/dead-letters.js';
import type { Log, LogRecord, TopicPartition } from '../../streams/log/log.js';
import { readRange } from '../../streams/reading.js';
import type { Message, Topology } from '../../streams/types.js';

/** A log to look back on. Replay only ever reads it. */
export interface Recording {
  readonly log: Log;
  readonly codec: Codec;
  readonly partitions: number;
  readonly signal?: AbortSignal;
}

/** In the log's time. `fromMs` is included and `toMs` is not. */
export interface TimeWindow {
  readonly fromMs?: number;
  readonly toMs?: number;
}

export interface TaskId {
  readonly topology: Topology;
  readonly partition: number;
}

/** Called with the share done so far, from 0 to 1. */
export type OnProgress = (share: number) => void;

/** How far the clocks of two partitions are allowed to differ, when one's time is looked up in the other. */
export const clockSlackMs = 5000;

export const taskName = ({ topology, partition }: TaskId): string => `${topology.name}/${partition}`;

export const inboxOf = ({ topology, partition }: TaskId): TopicPartition => ({
  topic: topology.inbox.name,
  partition,
});

export function tasksOf(topologies: readonly Topology[], partitions: number): TaskId[] {
  return topologies.flatMap((topology) =>
    Array.from({ length: partitions }, (_, partition) => ({ topology, partition })),
  );
}

/** The offsets that a window covers in one partition. */
export async function offsetsIn(
  log: Log,
  { topic, partition }: TopicPartition,
  { fromMs, toMs }: TimeWindow,
): Promise<{ from: number; to: number }> {
  const { start, end } = await log.bounds(topic, partition);
  return {
    from: fromMs === undefined ? start : await log.offsetAt(topic, partition, fromMs),
    to: toMs === undefined ? end : await log.offsetAt(topic, partition, toMs),
  };
}

/** The first record that is kept at or after an offset. */
export async function recordFrom(log: Log, place: TopicPartition, offset = 0): Promise<LogRecord | null> {
  const { start, end } = await log.bounds(place.topic, place.partition);
  for await (const { records } of readRange(log, { ...place, offset: Math.max(start, offset) }, end)) {
    if (records[0]) return records[0];
  }
  return null;
}

/** The last record that passes the test. It looks further back only while it finds none. */
export async function lastRecord(
  log: Log,
  place: TopicPartition,
  passes: (record: LogRecord) => boolean = () => true,
  window: TimeWindow = {},
): Promise<LogRecord | null> {
  const { from: start, to: end } = await offsetsIn(log, place, window);
  for (let to = end, span = 16; to > start; to -= span, span *= 8) {
    let found: LogRecord | null = null;
    for await (const { records } of readRange(log, { ...place, offset: Math.max(start, to - span) }, to)) {
      found = records.findLast(passes) ?? found;
    }
    if (found) return found;
  }
  return null;
}

/** Null for a record that is not one of its topic's. Call `codec.prepare` first. */
export function decodeOrNull<M extends Message>(
  codec: Codec,
  topic: TopicDefinition<M>,
  { value }: Pick<LogRecord, 'value'>,
): M | null {
  try {
    return codec.decode(topic, value);
  } catch (error) {
    if (stopsReader(error)) throw error;
    return null;
  }
}

export interface Decoded<M> {
  readonly record: LogRecord;
  readonly message: M;
}

/** One partition's messages in a window. Only records that are wanted are decoded. */
export async function* readMessages<M extends Message>(
  { log, codec, signal }: Recording,
  topic: TopicDefinition<M>,
  partition: number,
  window: TimeWindow,
  isWanted: (record: LogRecord) => boolean = () => true,
  onProgress?: OnProgress,
): AsyncGenerator<Decoded<M>> {
  const place = { topic: topic.name, partition };
  const { from, to } = await offsetsIn(log, place, window);
  for await (const { records, nextOffset } of readRange(log, { ...place, offset: from }, to, signal)) {
    const wanted = records.filter(isWanted);
    await codec.prepare(wanted);
    for (const record of wanted) {
      const message = decodeOrNull(codec, topic, record);
      if (message) yield { record, message };
    }
    onProgress?.((nextOffset - from) / (to - from));
  }
}

/** Data that only an earlier release has served lacks the newer topics. */
export async function hasTopic({ log }: Recording, { name }: { readonly name: string }): Promise<boolean> {
  return (await log.partitionCount(name)) > 0;
}

/** One key's messages, from the one partition that holds them. */
export function readKey<M extends Message>(
  recording: Recording,
  topic: TopicDefinition<M>,
  key: string,
  window: TimeWindow,
  onProgress?: OnProgress,
): AsyncGenerator<Decoded<M>> {
  const partition = partitionOfKey(key, recording.partitions);
  return readMessages(recording, topic, partition, window, (record) => record.key === key, onProgress);
}

/** Every partition's messages, one partition after another. */
export async function* readTopic<M extends Message>(
  recording: Recording,
  topic: TopicDefinition<M>,
  window: TimeWindow,
  isWanted?: (record: LogRecord) => boolean,
): AsyncGenerator<Decoded<M>> {
  const partitions = topic.singlePartition ? 1 : recording.partitions;
  for (let partition = 0; partition < partitions; partition++) {
    yield* readMessages(recording, topic, partition, window, isWanted);
  }
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
