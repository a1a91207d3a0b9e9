import avro from 'avsc';
import fc from 'fast-check';
import { type AvroType, selfContainedSchema, shapeOf } from '../../schemas/avro-files.js';

const types = new Map<unknown, avro.Type>();

/** avsc's own reading of a type, as a judge that shares no code with ours. */
export function avroTypeOf(type: unknown): avro.Type {
  const isNamed = typeof type === 'string' && type.includes('.');
  if (!types.has(type))
    types.set(type, avro.Type.forSchema((isNamed ? selfContainedSchema(type) : type) as avro.Schema));
  return types.get(type) as avro.Type;
}

export function valuesOf(type: AvroType): fc.Arbitrary<unknown> {
  const shape = shapeOf(type);
  switch (shape.kind) {
    case 'record': {
      const fields = shape.record.fields.map((field) => [field.name, valuesOf(field.type)]);
      return fc.record(Object.fromEntries(fields), { noNullPrototype: true });
    }
    case 'nullable':
      return fc.option(valuesOf(shape.of));
    case 'list':
      return fc.array(valuesOf(shape.of), { maxLength: 2 });
    case 'map':
      return fc.dictionary(fc.constantFrom('a', 'b'), valuesOf(shape.of), { noNullPrototype: true });
    case 'text':
      return shape.knownValues ? fc.constantFrom(...shape.knownValues) : fc.string({ unit: 'grapheme' });
    case 'boolean':
      return fc.boolean();
    default:
      return fc.nat();
  }
}
