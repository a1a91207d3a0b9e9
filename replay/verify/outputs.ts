import type { Codec } from '../../schemas/codec.js';
import { catalogue, type TopicInfo, topics } from '../../schemas/topics.js';
import { deadLetterHeaders, stopsReader } from '../../streams/dead-letters.js';
import type { NewRecord, Position } from '../../streams/log/log.js';
import { partitionsOf } from '../../streams/reading.js';
import type { Topology } from '../../streams/types.js';
import { clockSlackMs, recordFrom, type Recording } from '../engine/recording.js';
import { differences, type FieldDifference } from './diff.js';

/** Only dead letters have headers beyond their source, and values that belong to another topic. */
const holdsLetters = (target: OutputPartition): boolean => target.info === topics.deadLetters;

/** An output as its fields, or as bytes if it has no schema or does not fit it. */
export function contentOf(codec: Codec, target: OutputPartition, { value, headers }: NewRecord): unknown {
  const origin = headers?.[deadLetterHeaders.topic];
  const info = holdsLetters(target) ? catalogue.find(({ name }) => name === origin) : target.info;
  try {
    if (info) return codec.decode(info, value);
  } catch (error) {
    if (stopsReader(error)) throw error;
  }
  return { base64: value?.toString('base64') ?? null };
}

function hasSameBytes(a: NewRecord, b: NewRecord): boolean {
  return a.value && b.value ? a.value.equals(b.value) : a.value === b.value;
}

/** The cheap test, which nearly every output passes. */
export function isIdentical(target: OutputPartition, recorded: NewRecord, replayed: NewRecord): boolean {
  return recorded.key === replayed.key && !holdsLetters(target) && hasSameBytes(recorded, replayed);
}

/** Another release's schemas have other ids and fields. Only fields that both have can differ. */
export function outputDifferences(
  codec: Codec,
  target: OutputPartition,
  recorded: NewRecord,
  replayed: NewRecord,
): FieldDifference[] {
  const envelopeOf = ({ key, headers }: NewRecord): object => ({
    '(key)': key,
    '(headers)': holdsLetters(target) && headers,
  });
  const around = differences(envelopeOf(recorded), envelopeOf(replayed));
  const comparable = { ...replayed, value: codec.inSchemaOf(recorded.value, replayed.value) };
  if (hasSameBytes(recorded, comparable)) return around;
  return [
    ...around,
    ...differences(contentOf(codec, target, recorded), contentOf(codec, target, comparable)),
  ];
}

/** One partition of a topic that tasks write to. `offset` is where verify begins to read it. */
export interface OutputPartition extends Position {
  readonly info: TopicInfo | undefined;
  /** Retention may have removed the outputs of inputs up to this time. */
  readonly removedUntilMs: number;
}

/** Finds one without building a string for each record. */
export type OutputPartitions = ReadonlyMap<string, readonly OutputPartition[]>;

export async function outputPartitionsOf(
  { log }: Recording,
  topologies: readonly Topology[],
  fromMs: number | undefined,
): Promise<OutputPartitions> {
  const sinks = topologies.flatMap((topology) => topology.sinks.map(({ name }) => name));
  const names = [...new Set([...sinks, topics.deadLetters.name])];
  const targets = await Promise.all(
    (await partitionsOf(log, names)).map(async (place): Promise<OutputPartition> => {
      const { topic, partition } = place;
      const info = catalogue.find(({ name }) => name === topic);
      const { start } = await log.bounds(topic, partition);
      const isCut = start > 0 && !info?.compacted;
      const keptFromMs = isCut ? ((await recordFrom(log, place))?.timeMs ?? Infinity) : -Infinity;
      const offset =
        fromMs === undefined ? start : await log.offsetAt(topic, partition, fromMs - clockSlackMs);
      return { ...place, offset, info, removedUntilMs: keptFromMs + clockSlackMs };
    }),
  );
  return new Map(names.map((name) => [name, targets.filter(({ topic }) => topic === name)]));
}
