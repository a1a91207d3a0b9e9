import { isDeepStrictEqual } from 'node:util';
import avro from 'avsc';
import {
  type AvroFile,
  type AvroRecord,
  type AvroType,
  innermostShape,
  selfContainedSchema,
} from '../schemas/avro-files.js';
import { type StoredType, storedValues } from '../schemas/stored.js';
import type { TopicInfo } from '../schemas/topics.js';
import type { Topology } from '../streams/types.js';
import { topologies as builtIn } from '../topologies/index.js';

type TopicContract = Pick<TopicInfo, 'key' | 'isPublic' | 'compacted' | 'singlePartition' | 'types'>;

/** One version of something that stored data or another program relies on. */
export type Contract =
  | { readonly record: string; readonly schema: AvroRecord }
  | ({ readonly topic: string } & TopicContract)
  | StoreContract;

/** A task's store or timer, or a value in a view or a queue. A record among its values has a contract of its own. */
interface StoreContract {
  readonly store: string;
  /** A store can be volatile or not. Whether it is also held in memory is each release's own affair. */
  readonly kept: 'durably' | 'in snapshots';
  readonly values: AvroType;
}

export function storesOf(topologies: readonly Topology[]): StoreContract[] {
  const inTasks = topologies.flatMap(({ name: owner, stores, timerHandlers }): StoreContract[] => [
    ...Object.entries(stores).map(([name, { storedAs = name, kind, values }]): StoreContract => ({
      store: `${owner}/${storedAs}`,
      kept: kind === 'volatile' ? 'in snapshots' : 'durably',
      values: values.schema as AvroType,
    })),
    ...[...timerHandlers.keys()].map((timer): StoreContract => ({
      store: `${owner}/timers/${timer}`,
      kept: 'durably',
      values: 'long',
    })),
  ]);
  const elsewhere = Object.entries(storedValues).flatMap(([owner, types]) =>
    Object.entries<StoredType<unknown>>(types).map(([name, { schema }]): StoreContract => ({
      store: `${owner}/${name}`,
      kept: 'durably',
      values: schema,
    })),
  );
  return [...inTasks, ...elsewhere];
}

/** Leaves out what only describes, so that rewording makes no new version. */
function bare(schema: AvroRecord): AvroRecord {
  const kept = (key: string, value: unknown): unknown =>
    ['doc', 'knownValues', 'personal'].includes(key) ? undefined : value;
  return JSON.parse(JSON.stringify(schema, kept)) as AvroRecord;
}

export function contractsOf(
  topics: readonly TopicInfo[],
  files: readonly AvroFile[],
  stores = storesOf(Object.values(builtIn)),
): Contract[] {
  const stored = stores.map(({ values }) => innermostShape(values, files));
  const records = [
    ...new Set([
      ...topics.flatMap(({ types }) => types),
      ...stored.flatMap((shape) => (shape.kind === 'record' ? shape.record.name : [])),
    ]),
  ];
  return [
    ...topics.map(({ name, key, isPublic, compacted, singlePartition, types }) => ({
      topic: name,
      key,
      isPublic,
      compacted,
      singlePartition,
      types,
    })),
    ...stores,
    ...records.map((record) => ({ record, schema: bare(selfContainedSchema(record, files)) })),
  ];
}

function whyUnreadable(reader: AvroRecord, writer: AvroRecord): string | null {
  const typeOf = (schema: AvroRecord): avro.Type => avro.Type.forSchema(schema as unknown as avro.Schema);
  try {
    typeOf(reader).createResolver(typeOf(writer));
    return null;
  } catch (error) {
    return (error as Error).message;
  }
}

function recordProblems(name: string, released: AvroRecord, current: readonly Contract[]): string[] {
  const now = current.find((each) => 'record' in each && each.record === name);
  if (!now || !('schema' in now)) return [`The record ${name} was removed, but logs may still hold it.`];
  if (isDeepStrictEqual(now.schema, released)) return [];
  const backward = whyUnreadable(now.schema, released);
  const forward = whyUnreadable(released, now.schema);
  return [
    ...(backward === null ? [] : [`${name} can no longer read what a release wrote: ${backward}`]),
    ...(forward === null ? [] : [`A release cannot read the new ${name}: ${forward}`]),
  ];
}

function topicProblems(name: string, released: TopicContract, current: readonly Contract[]): string[] {
  const now = current.find((each) => 'topic' in each && each.topic === name);
  if (!now || !('topic' in now)) return [`The topic ${name} was removed.`];
  const changed = (['key', 'compacted', 'singlePartition'] as const).filter((at) => now[at] !== released[at]);
  const dropped = released.types.filter((type) => !now.types.includes(type));
  // A topic's subject is <topic>-value only while it has one record type.
  const hasNewSubject = released.types.length === 1 && now.types.length > 1;
  return [
    ...changed.map((field) => `The topic ${name} changed its ${field}.`),
    ...dropped.map((type) => `The topic ${name} no longer takes ${type}.`),
    ...(hasNewSubject ? [`The topic ${name} had one record type, and cannot gain another.`] : []),
    ...(released.isPublic && !now.isPublic ? [`The topic ${name} is no longer public.`] : []),
  ];
}

function storeProblems(released: StoreContract, current: readonly Contract[]): string[] {
  const { store, kept, values } = released;
  const now = current.find((each) => 'store' in each && each.store === store);
  if (!now || !('store' in now))
    return [`The store ${store} was removed or renamed, but users' data still holds it.`];
  return [
    ...(now.kept === kept ? [] : [`The store ${store} was kept ${kept}, and must still be.`]),
    ...(isDeepStrictEqual(now.values, values) ? [] : [`The store ${store} changed the type of its values.`]),
  ];
}

export function nameOf(contract: Contract): string {
  if ('store' in contract) return contract.store;
  return 'topic' in contract ? contract.topic : contract.record;
}

/** Every released version counts, not only the last, since a log can hold any of them. */
export function incompatibilities(released: readonly Contract[], current: readonly Contract[]): string[] {
  const problems = released.flatMap((old) => {
    if ('store' in old) return storeProblems(old, current);
    return 'topic' in old
      ? topicProblems(old.topic, old, current)
      : recordProblems(old.record, old.schema, current);
  });
  return [...new Set(problems)];
}
