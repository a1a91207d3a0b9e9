// Positions are most of the traffic, so their three records get a reader and a writer made for their schemas.
// These cover the usual case only. Whatever they throw on goes to avsc, which also explains what is wrong.
import type avro from 'avsc';
import { AvroReader } from './reader.js';
import { AvroWriter } from './writer.js';

export interface FastType {
  readonly read: (reader: AvroReader) => object;
  readonly write: (writer: AvroWriter, value: object) => void;
}

export const fastTypeNames: readonly string[] = ['HeartbeatFrame', 'SupplyFrame', 'HeartbeatEvent'];

/** Cars are mostly alike, so one that equals the last read is that same object. */
const repeatingRecord = 'hailstream.Vehicle';

const isRecord = (type: avro.Type): type is avro.types.RecordType => type.typeName === 'record';
const isArray = (type: avro.Type): type is avro.types.ArrayType => type.typeName === 'array';

function nullableOf(type: avro.Type): avro.Type {
  const [first, second, third] = (type as Partial<avro.types.UnwrappedUnionType>).types ?? [];
  if (first?.typeName === 'null' && second && !third) return second;
  throw new Error(`There is no fast way for a ${type.typeName}.`);
}

/** The source of an expression that reads from `r`. `state` gains the variables that it needs. */
function readSource(type: avro.Type, state: string[], fieldName = ''): string {
  if (type.typeName === 'string') return fieldName === 'id' ? 'r.uniqueString()' : 'r.string()';
  if (type.typeName === 'double') return 'r.double()';
  if (type.typeName === 'long' || type.typeName === 'int') return 'r.long()';
  const call = (body: string): string =>
    `f${state.push(`const f${state.length + 1} = (r) => { ${body} };`)}(r)`;
  if (isArray(type)) {
    const item = readSource(type.itemsType, state);
    return call(`const items = [];
      for (let left; (left = r.count(Infinity)) > 0; ) while (left-- > 0) items.push(${item});
      return items;`);
  }
  if (!isRecord(type)) return `(r.count(1) === 0 ? null : ${readSource(nullableOf(type), state)})`;
  const fields = fieldsSource(type, state);
  if (type.name !== repeatingRecord) return call(`return { ${fields} };`);
  const last = `last${state.push(`const last${state.length + 1} = { value: null, bytes: null };`)}`;
  return call(`if (${last}.value !== null && r.skips(${last}.bytes)) return ${last}.value;
    const from = r.at;
    const value = { ${fields} };
    ${last}.bytes = Buffer.from(r.bytes.subarray(from, r.at));
    return (${last}.value = value);`);
}

function fieldsSource({ fields }: avro.types.RecordType, state: string[]): string {
  return fields.map(({ name, type }) => `${name}: ${readSource(type, state, name)}`).join(', ');
}

/** The source of statements that write the variable `v<depth>` to `w`. */
function writeSource(type: avro.Type, depth: number): string {
  const [value, part] = [`v${depth}`, `v${depth + 1}`];
  if (['string', 'double', 'long', 'int'].includes(type.typeName)) return `w.${type.typeName}(${value});`;
  if (isArray(type)) {
    return `if (!Array.isArray(${value})) throw new TypeError('Not an array.');
      if (${value}.length > 0) w.long(${value}.length);
      for (const ${part} of ${value}) { ${writeSource(type.itemsType, depth + 1)} }
      w.byte(0);`;
  }
  if (!isRecord(type))
    return `if (${value} === null) w.byte(0); else { w.byte(2); ${writeSource(nullableOf(type), depth)} }`;
  return type.fields
    .map((field) => `{ const ${part} = ${value}.${field.name}; ${writeSource(field.type, depth + 1)} }`)
    .join('\n');
}

/** Only ever given our own schemas, whose names avsc has checked. */
export function compileFastType(type: avro.Type, typeName: string): FastType {
  const state: string[] = [];
  const fields = fieldsSource(type as avro.types.RecordType, state);
  const source = `${state.join('\n')}
    return {
      read: (r) => ({ ${fields}, type: '${typeName}' }),
      write(w, v0) { ${writeSource(type, 0)} },
    };`;
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- avsc makes its own readers in the same way
  return (new Function(source) as () => FastType)();
}

const reader = new AvroReader();
const writer = new AvroWriter();

/** The whole value in the Confluent wire format, or null if it is avsc's to write or refuse. */
export function tryEncode(type: FastType, schemaId: number, message: object): Buffer | null {
  try {
    writer.begin(schemaId);
    type.write(writer, message);
    return writer.finish();
  } catch {
    return null;
  }
}

/** Null if it is avsc's to read or refuse. */
export function tryDecode(type: FastType, value: Buffer, from: number): object | null {
  try {
    reader.bytes = value;
    reader.at = from;
    const message = type.read(reader);
    return reader.at === value.length ? message : null;
  } catch {
    return null;
  }
}
