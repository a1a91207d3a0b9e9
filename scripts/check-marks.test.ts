import { expect, test } from 'vitest';
import { type AvroField, avroFiles } from '../schemas/avro-files.js';
import { markProblems } from './check-marks.js';

function problemsWith(record: string, field: object): string[] {
  const added = { name: 'extra', type: ['null', 'string'], doc: 'New.', default: null, ...field };
  const fieldsOf = (fields: readonly AvroField[]) => [...fields, JSON.parse(JSON.stringify(added))];
  return markProblems(
    avroFiles.map(({ folder, schema }) => ({
      folder,
      schema: schema.name === record ? { ...schema, fields: fieldsOf(schema.fields) } : schema,
    })),
  );
}

const asked = { personal: 'rider', request: 'signed', limits: { maxLength: 9 } };

test('a field that has all its marks passes', () => {
  expect(problemsWith('Ride', asked)).toEqual([]);
});

test.each([
  ['Ride', {}, 'Ride.extra needs "personal"'],
  ['Offer', {}, 'Offer.extra needs "personal"'],
  ['Driver', { personal: true }, 'Driver.extra needs "personal"'],
  ['Ride', { personal: 'rider', default: undefined }, 'needs a default'],
  ['Ride', { personal: false, type: ['null', 'hailstream.Point'] }, 'Ride.extra.lat needs "personal": false'],
  ['Ride', { personal: false, offerred: true }, 'unknown mark "offerred"'],
  ['Ride', { ...asked, request: true }, 'needs a "request" of signed'],
  ['Ride', { ...asked, limits: undefined }, 'needs limits.maxLength'],
  ['Ride', { ...asked, type: { type: 'array', items: 'string' } }, 'needs limits.maxItems'],
  ['Ride', { ...asked, type: { type: 'map', values: 'string' } }, 'does not fit in the query'],
  ['Point', {}, 'Ride.pickup.extra needs limits.maxLength'],
  ['Offer', { personal: 'rider' }, "can be the rider's only as a field of Ride"],
])('%s with %j is refused', (record, field, problem) => {
  expect(problemsWith(record, field).join('\n')).toContain(problem);
});
