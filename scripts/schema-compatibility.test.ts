import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type AvroRecord, avroFiles } from '../schemas/avro-files.js';
import { catalogue, type TopicInfo } from '../schemas/topics.js';
import { topologies } from '../topologies/index.js';
import { contractsOf, incompatibilities, storesOf } from './schema-compatibility.js';

type Fields = AvroRecord['fields'];
type Edit = (fields: Fields) => Fields;

const today = contractsOf(catalogue, avroFiles);

function edited(record: string, edit: Edit) {
  const files = avroFiles.map(({ folder, schema }) => ({
    folder,
    schema: schema.name === record ? { ...schema, fields: edit(schema.fields) } : schema,
  }));
  return contractsOf(catalogue, files);
}

const adding =
  (field: object): Edit =>
  (fields) => [...fields, { name: 'tip', doc: 'New.', ...field } as Fields[number]];
const dropping =
  (name: string): Edit =>
  (fields) =>
    fields.filter((field) => field.name !== name);
const changing =
  (name: string, change: object): Edit =>
  (fields) =>
    fields.map((field) => (field.name === name ? { ...field, ...change } : field));

test.each([
  ['adding a field with a default', 'Ride', adding({ type: ['null', 'int'], default: null })],
  ['dropping a field with a default', 'RideEvent', dropping('reason')],
])('%s is compatible', (_, record, edit) => {
  expect(incompatibilities(today, edited(record, edit))).toEqual([]);
});

test('rewording makes no new version', () => {
  expect(edited('RideEvent', changing('id', { doc: 'Other words.' }))).toEqual(today);
});

test.each([
  [
    'adding a required field to a nested record',
    'Ride',
    adding({ type: 'int' }),
    /RideEvent can no longer read/,
  ],
  [
    'adding a required field to a stored value',
    'Lock',
    adding({ type: 'int' }),
    /DriverRecord can no longer read/,
  ],
  ['dropping a required field', 'RideEvent', dropping('id'), /cannot read the new RideEvent/],
  [
    'widening a number',
    'SurgeEvent',
    changing('supply', { type: 'double' }),
    /cannot read the new SurgeEvent/,
  ],
  [
    'making a field nullable',
    'RideEvent',
    changing('id', { type: ['null', 'string'] }),
    /cannot read the new RideEvent/,
  ],
])('%s is refused', (_, record, edit, problem) => {
  expect(incompatibilities(today, edited(record, edit)).join('\n')).toMatch(problem);
});

test('a field that was dropped cannot come back with another type', () => {
  const released = [...edited('RideEvent', adding({ type: 'string', default: '' })), ...today];
  expect(incompatibilities(released, edited('RideEvent', adding({ type: 'int', default: 0 })))).toHaveLength(
    2,
  );
});

test('a topic or a record type cannot be removed', () => {
  const after = (topics: TopicInfo[]) => incompatibilities(today, contractsOf(topics, avroFiles));
  expect(after(catalogue.filter(({ name }) => name !== 'surge.outputs'))).toContain(
    'The topic surge.outputs was removed.',
  );
  expect(
    after(
      catalogue.map((topic) => ({ ...topic, types: topic.types.filter((type) => type !== 'StartRide') })),
    ),
  ).toEqual([
    'The topic rides.inbox no longer takes StartRide.',
    'The record StartRide was removed, but logs may still hold it.',
  ]);
});

test('a store or a timer cannot be renamed, nor a store made volatile or given other values', () => {
  const { rides: store, ...others } = topologies.rides.stores;
  const after = (change: object) => {
    const stores = storesOf(Object.values({ ...topologies, rides: { ...topologies.rides, ...change } }));
    return incompatibilities(today, contractsOf(catalogue, avroFiles, stores)).join('\n');
  };
  expect(after({ stores: { ...others, trips: store } })).toMatch('rides/rides was removed or renamed');
  expect(after({ stores: { ...others, trips: { ...store, storedAs: 'rides' } } })).toBe('');
  expect(after({ stores: { ...others, rides: { ...store, kind: 'volatile' } } })).toMatch('kept durably');
  expect(after({ stores: { ...others, rides: others.requestKeys } })).toMatch(
    'changed the type of its values',
  );
  expect(after({ timerHandlers: new Map() })).toMatch('rides/timers/bookingDue was removed');
});

test('the check records a compatible change when asked, and never an incompatible one', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'hailstream-schemas-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const path = join(folder, 'released.jsonl');
  const release = (edit: Edit) => {
    const lines = edited('SurgeEvent', edit).map((each) => `${JSON.stringify(each)}\n`);
    writeFileSync(path, lines.join(''));
    return lines.join('');
  };
  const check = (...flags: string[]) =>
    spawnSync(
      process.execPath,
      ['--import', 'tsx', 'scripts/check-schemas.ts', '--released', path, ...flags],
      {
        encoding: 'utf8',
      },
    );

  const compatible = release(adding({ type: 'int', default: 0 }));
  expect(check()).toMatchObject({ status: 1, stderr: expect.stringContaining('not recorded: SurgeEvent') });
  expect(check('--record').status).toBe(0);
  expect(readFileSync(path, 'utf8').startsWith(compatible)).toBe(true);
  expect(check().status).toBe(0);

  const incompatible = release(adding({ type: 'int' }));
  expect(check('--record')).toMatchObject({ status: 1, stderr: expect.stringContaining('tip') });
  expect(readFileSync(path, 'utf8')).toBe(incompatible);
});
