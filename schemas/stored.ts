// Stored values are JSON, and are read by their Avro schema. A field that an earlier release did not write gets
// its default. One that a later release added is kept, since a task may move back to that release.
import { type AvroRecord, type AvroType, recordNamed, shapeOf } from './avro-files.js';
import type { Records } from './types.generated.js';

export interface StoredType<V> {
  /** As in an .avsc file. */
  readonly schema: AvroType;
  /** Completes a value fresh from `JSON.parse`, in place. Throws if it does not fit the schema. */
  read(parsed: unknown): V;
  parse(json: string): V;
}

type Read = (value: unknown) => unknown;

/** Gathers its path on the way out, so that reading a good value builds none. */
class Misfit extends Error {
  path = '';
}

function readAt(step: string | number, read: Read, value: unknown): unknown {
  try {
    return read(value);
  } catch (error) {
    if (error instanceof Misfit) error.path = `.${step}${error.path}`;
    throw error;
  }
}

function checking(
  wanted: string,
  fits: (value: unknown) => boolean,
  readParts?: (value: never) => void,
): Read {
  return (value) => {
    if (!fits(value)) throw new Misfit(value === undefined ? 'is missing' : `is not ${wanted}`);
    readParts?.(value as never);
    return value;
  };
}

const isObject = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function recordReader({ fields }: AvroRecord): Read {
  const readers = fields.map((field) => ({ field, read: readerOf(field.type) }));
  return checking('a record', isObject, (record: Record<string, unknown>) => {
    for (const { field, read } of readers) {
      if (record[field.name] === undefined) record[field.name] = structuredClone(field.default);
      readAt(field.name, read, record[field.name]);
    }
  });
}

function readerOf(type: AvroType): Read {
  const shape = shapeOf(type);
  if (shape.kind === 'record') return recordReader(shape.record);
  if (shape.kind === 'text') return checking('text', (value) => typeof value === 'string');
  if (shape.kind === 'boolean') return checking('true or false', (value) => typeof value === 'boolean');
  if (!('of' in shape)) return checking('a number', (value) => typeof value === 'number');
  const read = readerOf(shape.of);
  if (shape.kind === 'nullable') return (value) => (value === null ? null : read(value));
  const readItems = (items: object): void =>
    Object.values(items).forEach((item, at) => readAt(at, read, item));
  return shape.kind === 'list'
    ? checking('a list', Array.isArray, readItems)
    : checking('a map', isObject, readItems);
}

function storedType<V>(schema: AvroType, name: string): StoredType<V> {
  const readValue = readerOf(schema);
  function read(parsed: unknown): V {
    try {
      return readValue(parsed) as V;
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      throw new Error(`A stored value is damaged: ${name}${error.path} ${error.message}.`);
    }
  }
  return { schema, read, parse: (json) => read(JSON.parse(json)) };
}

export function storedRecord<Name extends keyof Records>(name: Name): StoredType<Records[Name]> {
  return storedType(`${recordNamed(name).namespace}.${name}`, name);
}

export const storedText = storedType<string>('string', 'the value');
export const storedNumber = storedType<number>('double', 'the value');

/** What is stored outside tasks. Each keeps its name, by which the compatibility check knows it. */
export const storedValues = {
  live: {
    ride: storedRecord('Ride'),
    driver: storedRecord('Driver'),
    surge: storedRecord('SurgeEvent'),
    /** Latitude, longitude, time and any heading, without names because every heartbeat writes one. */
    position: storedType<[number, number, number, number?]>({ type: 'array', items: 'double' }, 'position'),
  },
  history: { rideEvent: storedRecord('RideEvent'), offerEvent: storedRecord('OfferEvent') },
  delivery: { job: storedRecord('DeliveryJob') },
} as const;
