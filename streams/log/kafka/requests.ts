// The requests that kafkajs lacks, has only in versions without leader epochs, or decodes too eagerly.
import { ByteReader, ByteWriter } from './bytes.js';
import type { AbortedTransaction } from './decode-batches.js';
import type { ProducerIdentity } from './encode-batch.js';

/** A request, and how to read its answer. The caller checks the answer's error codes. */
export interface Exchange<Answer> {
  readonly apiKey: number;
  readonly apiVersion: number;
  readonly body: Buffer;
  readonly decode: (payload: Buffer) => Answer & Throttled;
}

/** kafkajs holds a connection's next requests back for this long, as a quota asks. */
interface Throttled {
  readonly clientSideThrottleTime: number;
}

/** How most requests list partitions. */
export type ByTopic<Partition> = { topic: string; partitions: Partition[] }[];

const consumerReplicaId = -1;
const [readUncommitted, readCommitted] = [0, 1];

function writeTopics<P>(writer: ByteWriter, topics: ByTopic<P>, write: (partition: P) => unknown): Buffer {
  return writer.array(topics, ({ topic, partitions }) => writer.text(topic).array(partitions, write)).bytes;
}

function readTopics<P>(reader: ByteReader, read: (topic: string) => P): P[] {
  return reader
    .array(() => {
      const topic = reader.shortText() ?? '';
      return reader.array(() => read(topic));
    })
    .flat();
}

export interface BrokerAddress {
  readonly nodeId: number;
  readonly host: string;
  readonly port: number;
}

export interface PartitionMetadata {
  readonly partition: number;
  readonly leader: number;
  /** Rises with each change of leader. */
  readonly leaderEpoch: number;
  readonly replicas: readonly number[];
  readonly inSync: readonly number[];
}

export interface Metadata {
  /** Those that the controller counts as alive. */
  readonly brokers: readonly BrokerAddress[];
  readonly topics: readonly { topic: string; errorCode: number; partitions: PartitionMetadata[] }[];
}

export function metadata(topics: readonly string[]): Exchange<Metadata> {
  const writer = new ByteWriter();
  const createsMissing = 0;
  writer.array(topics, (topic) => writer.text(topic)).int8(createsMissing);
  return { apiKey: 3, apiVersion: 7, body: writer.bytes, decode: decodeMetadata };
}

function decodeMetadata(payload: Buffer): Metadata & Throttled {
  const reader = new ByteReader(payload);
  const nodeIds = (): number[] => reader.array(() => reader.int32());
  const clientSideThrottleTime = reader.int32();
  const brokers = reader.array(() => {
    const broker = { nodeId: reader.int32(), host: reader.shortText() ?? '', port: reader.int32() };
    reader.shortText(); // rack
    return broker;
  });
  reader.shortText(); // cluster id
  reader.int32(); // controller
  const topics = reader.array(() => {
    const [errorCode, topic] = [reader.int16(), reader.shortText() ?? ''];
    reader.at++; // is internal
    const partitions = reader.array((): PartitionMetadata => {
      reader.int16(); // an error that only repeats that there is no leader
      const [partition, leader, leaderEpoch] = [reader.int32(), reader.int32(), reader.int32()];
      const [replicas, inSync] = [nodeIds(), nodeIds()];
      nodeIds(); // offline
      return { partition, leader, leaderEpoch, replicas, inSync };
    });
    return { topic, errorCode, partitions };
  });
  return { clientSideThrottleTime, brokers, topics };
}

export interface ListedOffset {
  readonly errorCode: number;
  readonly offset: number;
}

/** It ignores open transactions, so the latest offset is the high watermark. */
export function listOffset(
  topic: string,
  partition: number,
  leaderEpoch: number,
  timestamp: number,
): Exchange<ListedOffset> {
  const writer = new ByteWriter().int32(consumerReplicaId).int8(readUncommitted);
  const body = writeTopics(writer, [{ topic, partitions: [partition] }], () =>
    writer.int32(partition).int32(leaderEpoch).int64(timestamp),
  );
  const decode = (payload: Buffer): ListedOffset & Throttled => {
    const reader = new ByteReader(payload);
    const clientSideThrottleTime = reader.int32();
    const [listed] = readTopics(reader, () => {
      const [, errorCode, , offset] = [reader.int32(), reader.int16(), reader.int64(), reader.int64()];
      return { errorCode, offset };
    });
    return { clientSideThrottleTime, errorCode: -1, offset: -1, ...listed };
  };
  return { apiKey: 2, apiVersion: 5, body, decode };
}

export interface FetchRequest {
  readonly maxWaitMs: number;
  readonly maxBytes: number;
  readonly maxPartitionBytes: number;
  readonly topics: ByTopic<{ partition: number; leaderEpoch: number; offset: number }>;
}

export interface FetchedPartition {
  readonly topic: string;
  readonly partition: number;
  readonly errorCode: number;
  readonly highWatermark: number;
  readonly aborted: readonly AbortedTransaction[];
  readonly batches: Buffer;
}

export interface Fetched {
  readonly errorCode: number;
  readonly partitions: readonly FetchedPartition[];
}

export function fetchCommitted(request: FetchRequest): Exchange<Fetched> {
  const [minBytes, noSession, noSessionEpoch, unknownLogStart] = [1, 0, -1, -1];
  const writer = new ByteWriter().int32(consumerReplicaId).int32(request.maxWaitMs).int32(minBytes);
  writer.int32(request.maxBytes).int8(readCommitted).int32(noSession).int32(noSessionEpoch);
  writeTopics(writer, request.topics, ({ partition, leaderEpoch, offset }) =>
    writer
      .int32(partition)
      .int32(leaderEpoch)
      .int64(offset)
      .int64(unknownLogStart)
      .int32(request.maxPartitionBytes),
  );
  writer.int32(0).text(''); // no topics to forget, and no rack
  return { apiKey: 1, apiVersion: 11, body: writer.bytes, decode: decodeFetched };
}

function decodeFetched(payload: Buffer): Fetched & Throttled {
  const reader = new ByteReader(payload);
  const clientSideThrottleTime = reader.int32();
  const errorCode = reader.int16();
  reader.int32(); // session
  const partitions = readTopics(reader, (topic): FetchedPartition => {
    const [partition, errorCode, highWatermark] = [reader.int32(), reader.int16(), reader.int64()];
    reader.int64(); // last stable offset
    reader.int64(); // log start
    const aborted = reader.array(() => ({ producerId: reader.int64(), firstOffset: reader.int64() }));
    reader.int32(); // preferred replica
    const batches = reader.slice(reader.int32()) ?? Buffer.alloc(0);
    return { topic, partition, errorCode, highWatermark, aborted, batches };
  });
  return { clientSideThrottleTime, errorCode, partitions };
}

export interface ProduceRequest {
  readonly transactionalId: string | null;
  readonly acks: number;
  readonly timeoutMs: number;
  readonly topics: ByTopic<{ partition: number; batch: Buffer }>;
}

export interface Produced {
  readonly partitions: readonly { topic: string; partition: number; errorCode: number; baseOffset: number }[];
}

export function produce({ transactionalId, acks, timeoutMs, topics }: ProduceRequest): Exchange<Produced> {
  const batches = topics.flatMap(({ partitions }) => partitions);
  const writer = new ByteWriter(batches.reduce((sum, { batch }) => sum + batch.length + 64, 256));
  writer.text(transactionalId).int16(acks).int32(timeoutMs);
  const body = writeTopics(writer, topics, ({ partition, batch }) => writer.int32(partition).blob(batch));
  return { apiKey: 0, apiVersion: 7, body, decode: decodeProduced };
}

function decodeProduced(payload: Buffer): Produced & Throttled {
  const reader = new ByteReader(payload);
  const partitions = readTopics(reader, (topic) => {
    const [partition, errorCode, baseOffset] = [reader.int32(), reader.int16(), reader.int64()];
    reader.int64(); // append time
    reader.int64(); // log start
    return { topic, partition, errorCode, baseOffset };
  });
  return { partitions, clientSideThrottleTime: reader.int32() };
}

export interface NextEpoch {
  readonly errorCode: number;
  readonly producerId: number;
  readonly producerEpoch: number;
}

/** InitProducerId that names the present epoch, and so is refused if another writer has taken over. */
export function nextProducerEpoch(
  { transactionalId, producerId, producerEpoch }: ProducerIdentity,
  transactionTimeoutMs: number,
): Exchange<NextEpoch> {
  // From this version on, a header and a body each end in a count of tagged fields.
  const noTags = 0;
  const writer = new ByteWriter().int8(noTags).compactText(transactionalId ?? '');
  writer.int32(transactionTimeoutMs).int64(producerId).int16(producerEpoch).int8(noTags);
  const decode = (payload: Buffer): NextEpoch & Throttled => {
    const reader = new ByteReader(payload, 1);
    const [clientSideThrottleTime, errorCode] = [reader.int32(), reader.int16()];
    return { clientSideThrottleTime, errorCode, producerId: reader.int64(), producerEpoch: reader.int16() };
  };
  return { apiKey: 22, apiVersion: 3, body: writer.bytes, decode };
}

export interface Outcome {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

export const topicResource = 2;

/** IncrementalAlterConfigs, which leaves the topic's other settings as they are. */
export function changeSettings(topic: string, settings: Readonly<Record<string, string>>): Exchange<Outcome> {
  const [set, validatesOnly] = [0, 0];
  const writer = new ByteWriter().int32(1).int8(topicResource).text(topic);
  writer.array(Object.entries(settings), ([name, value]) => writer.text(name).int8(set).text(value));
  const decode = (payload: Buffer): Outcome & Throttled => {
    const reader = new ByteReader(payload);
    const [clientSideThrottleTime] = [reader.int32(), reader.int32()];
    return { clientSideThrottleTime, errorCode: reader.int16(), errorMessage: reader.shortText() };
  };
  return { apiKey: 44, apiVersion: 0, body: writer.int8(validatesOnly).bytes, decode };
}
