import avro from 'avsc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { avroTypeOf, valuesOf } from '../test/support/avro-values.js';
import { selfContainedSchema } from './avro-files.js';
import { rideWithout } from './fields.js';
import { rideJson } from './presentation.js';
import { storedRecord } from './stored.js';
import type { Ride } from './types.generated.js';

const [ride] = fc.sample(valuesOf('Ride'), { seed: 1, numRuns: 1 }) as [Ride];

/** The schema as it would have been before these fields, wherever they are, were added. */
function before(name: string, added: string[]): avro.Type {
  const older = (key: string, value: unknown) =>
    key === 'fields'
      ? (value as { name: string }[]).filter((field) => !('default' in field && added.includes(field.name)))
      : value;
  const parse = (named: string, options: Partial<avro.ForSchemaOptions>) =>
    avro.Type.forSchema(JSON.parse(JSON.stringify(selfContainedSchema(named), older)), options);
  // A field that goes may have held the definition of a record that others use.
  const typeHook = (schema, options) =>
    typeof schema === 'string' && schema.includes('.') && !options.registry[schema]
      ? parse(schema, options)
      : undefined;
  return parse(name, { typeHook });
}

test.each(['RideRecord', 'OfferOrHail', 'DriverRecord', 'TrackedPosition'] as const)(
  'a %s from an earlier release is read as Avro would read it',
  (name) => {
    const added = fc.subarray([
      'seats',
      'features',
      'dropoff',
      'barred',
      'offer',
      'reapAtMs',
      'hail',
      'ts',
      'late',
    ]);
    const type = avroTypeOf(storedRecord(name).schema);
    const property = fc.property(valuesOf(name), added, (value, fields) => {
      const older = before(name, fields);
      const bytes = older.toBuffer(value);
      const expected = type.fromBuffer(bytes, type.createResolver(older));
      expect(storedRecord(name).parse(JSON.stringify(older.fromBuffer(bytes)))).toEqual(expected);
    });
    fc.assert(property, { seed: 1, numRuns: 25 });
  },
);

test("a later release's field is kept, but is not shown and does not outlive an erasure", () => {
  const read = storedRecord('Ride').parse(JSON.stringify({ ...ride, fromTheFuture: 'Flat 3' }));
  expect(read).toEqual({ ...ride, fromTheFuture: 'Flat 3' });
  expect(rideJson(read)).toEqual(rideJson(ride));
  expect(rideWithout(read, 'rider')).not.toHaveProperty('fromTheFuture');
});

test.each([
  [{ ride: { ...ride, id: undefined } }, 'RideRecord.ride.id is missing'],
  [{ ride, attempt: '1' }, 'RideRecord.attempt is not a number'],
  [{ ride, attempt: 1, barred: ['a', null] }, 'RideRecord.barred.1 is not text'],
  [null, 'RideRecord is not a record'],
])('a value that does not fit is refused by name: %#', (value, problem) => {
  expect(() => storedRecord('RideRecord').parse(JSON.stringify(value))).toThrow(problem);
});
