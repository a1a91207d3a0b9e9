import avro from 'avsc';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { selfContainedSchema } from '../avro-files.js';
import { compileFastType, fastTypeNames, tryDecode, tryEncode } from './compile.js';

const runs = { seed: 1, numRuns: 300 };
const plain = (value: unknown) => structuredClone(value);

function valuesOf(type: avro.Type): fc.Arbitrary<unknown> {
  if (type instanceof avro.types.RecordType)
    return fc.record(Object.fromEntries(type.fields.map((field) => [field.name, valuesOf(field.type)])));
  if (type instanceof avro.types.ArrayType) return fc.array(valuesOf(type.itemsType), { maxLength: 4 });
  if (type instanceof avro.types.UnwrappedUnionType) return fc.oneof(...type.types.map(valuesOf));
  const text = fc.oneof(
    fc.constantFrom('standard', 'Ã©', 'é'),
    fc.string({ unit: 'binary' }),
    fc.string({ maxLength: 70, size: 'max' }),
  );
  const long = fc.integer({ min: -(2 ** 47), max: 2 ** 47 });
  const primitives = { null: fc.constant(null), string: text, double: fc.double(), int: fc.integer(), long };
  return primitives[type.typeName as keyof typeof primitives];
}

describe.each(fastTypeNames)('%s', (name) => {
  const type = avro.Type.forSchema(selfContainedSchema(name) as never, { omitRecordMethods: true });
  const fast = compileFastType(type, name);
  const values = valuesOf(type) as fc.Arbitrary<object>;

  test('is written and read exactly as avsc does it', () => {
    const agrees = (value: object) => {
      const bytes = type.toBuffer(value);
      expect(tryEncode(fast, 258, value)).toEqual(Buffer.concat([Buffer.from([0, 0, 0, 1, 2]), bytes]));
      expect(tryDecode(fast, bytes, 0)).toEqual({ ...plain(type.fromBuffer(bytes)), type: name });
    };
    fc.assert(fc.property(values, agrees), runs);
  });

  test('damaged bytes are left to avsc, or read as it reads them', () => {
    const agrees = (value: object, at: number, byte: number, isCut: boolean) => {
      const whole = type.toBuffer(value);
      whole[at % whole.length] = byte;
      const bytes = isCut ? whole.subarray(0, at % whole.length) : whole;
      const read = tryDecode(fast, bytes, 0);
      if (read) expect(read).toEqual({ ...plain(type.fromBuffer(bytes)), type: name });
      expect(isCut && read !== null).toBe(false);
    };
    fc.assert(fc.property(values, fc.nat(), fc.nat(255), fc.boolean(), agrees), { ...runs, numRuns: 2000 });
  });

  test('a value of the wrong shape is left to avsc', () => {
    expect(tryEncode(fast, 1, { items: [{ driverId: 7 }] })).toBeNull();
  });
});

test('a value larger than a slab is left to avsc, and spoils no earlier one', () => {
  const fast = compileFastType(
    avro.Type.forSchema(selfContainedSchema('SupplyFrame') as never),
    'SupplyFrame',
  );
  const frameOf = (driverId: string) => ({ items: [{ driverId, car: null }], type: 'SupplyFrame' });
  const earlier = tryEncode(fast, 1, frameOf('a')) as Buffer;
  expect(tryEncode(fast, 1, frameOf('x'.repeat(300_000)))).toBeNull();
  const later = tryEncode(fast, 1, frameOf('b')) as Buffer;
  expect([earlier, later].map((value) => tryDecode(fast, value, 5))).toEqual([frameOf('a'), frameOf('b')]);
});
