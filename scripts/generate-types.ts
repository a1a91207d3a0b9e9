import {
  type AvroField,
  type AvroFile,
  avroFiles,
  type AvroRecord,
  type AvroType,
  fieldsSharedWith,
  innermostShape,
  recordNamed,
  shapeOf,
  sharedFields,
  type SharingRecord,
} from '../schemas/avro-files.js';
import { requestFields } from '../schemas/fields.js';
import { asAnswered, jsonFieldsOf } from '../schemas/presentation.js';

/** How times and records are written: in the log, in an answer, or in a call. */
interface Dialect {
  readonly time: string;
  readonly nameOf: (record: AvroRecord) => string;
}

const heading = '// Generated from schemas/avro by `npm run generate`. Do not edit.';
const oneOf = (words: readonly string[]): string => words.map((word) => `'${word}'`).join(' | ') || 'never';
const namesOf = (fields: readonly AvroField[]): string => oneOf(fields.map(({ name }) => name));
const hasDefault = (field: AvroField): boolean => field.default !== undefined;

function typeScriptOf(type: AvroType, dialect: Dialect): string {
  const shape = shapeOf(type);
  switch (shape.kind) {
    case 'record':
      return dialect.nameOf(shape.record);
    case 'nullable':
      return `${typeScriptOf(shape.of, dialect)} | null`;
    case 'list':
      return `readonly (${typeScriptOf(shape.of, dialect)})[]`;
    case 'map':
      return `Readonly<Record<string, ${typeScriptOf(shape.of, dialect)}>>`;
    case 'text':
      return shape.knownValues ? oneOf(shape.knownValues) : 'string';
    case 'time':
      return dialect.time;
    default:
      return shape.kind === 'boolean' ? 'boolean' : 'number';
  }
}

function fieldLine(field: AvroField, dialect: Dialect, isOptional = false): string {
  return `/** ${field.doc} */\nreadonly ${field.name}${isOptional ? '?' : ''}: ${typeScriptOf(field.type, dialect)};`;
}

function declaration(name: string, doc: string, lines: readonly string[]): string {
  return `/** ${doc} */\nexport interface ${name} {\n${lines.join('\n')}\n}`;
}

function recordsIn(types: readonly AvroType[]): AvroRecord[] {
  const records = types.flatMap((type) => {
    const shape = innermostShape(type);
    return shape.kind === 'record'
      ? [shape.record, ...recordsIn(shape.record.fields.map((each) => each.type))]
      : [];
  });
  return [...new Set(records)];
}

function answerTypes(nameOf: Dialect['nameOf']): string[] {
  return recordsIn(['Ride', 'Offer', 'Driver', 'Candidate']).map((record) => {
    const lines = jsonFieldsOf(record).map((field) =>
      fieldLine(asAnswered(field), { time: 'string', nameOf }, field.sparse),
    );
    return declaration(nameOf(record), record.doc, lines);
  });
}

function recordType({ folder, schema }: AvroFile): string {
  const tag = folder === 'common' || folder === 'stored' ? [] : [`readonly type: '${schema.name}';`];
  const lines = schema.fields.map((field) =>
    fieldLine(field, { time: 'number', nameOf: ({ name }) => name }),
  );
  return declaration(schema.name, schema.doc, [...tag, ...lines]);
}

function inboxType(name: string, folder: string): string {
  const members = avroFiles.filter((file) => file.folder === folder).map((file) => file.schema.name);
  return `export type ${name} = ${[...members, 'Tick', 'SettingsChanged'].join(' | ')};`;
}

function table(name: string, doc: string, keys: readonly string[], typeOf: (key: string) => string): string {
  return declaration(
    name,
    doc,
    keys.map((key) => `readonly ${key}: ${typeOf(key)};`),
  );
}

export function generateTypes(): string {
  const recordNames = avroFiles.map(({ schema }) => schema.name);
  return [
    heading,
    ...avroFiles.map(recordType),
    inboxType('RidesMessage', 'rides'),
    inboxType('DriversMessage', 'drivers'),
    inboxType('CellsMessage', 'cells'),
    table('Records', 'Every record, by name.', recordNames, (name) => name),
    table('SharedFields', 'What each takes from a Ride or a Driver.', Object.keys(sharedFields), (name) =>
      namesOf(fieldsSharedWith(name as SharingRecord)),
    ),
    table('DefaultedFields', 'Those that have a default.', ['Ride', 'Driver'], (name) =>
      namesOf(recordNamed(name).fields.filter(hasDefault)),
    ),
    "/** What a rider asks for. */\nexport type RideRequest = Pick<RequestRide, SharedFields['RequestRide']>;",
    ...answerTypes(({ name }) => `${name}Json`),
  ].join('\n\n');
}

const sdkNameOf = ({ name }: AvroRecord): string => (name === 'DriverPosition' ? 'Position' : name);

/** In a call, whatever has a default may be left out. */
const inCall: Dialect = {
  time: 'string | Date',
  nameOf(record) {
    const isAsAnswered = record.fields.every(
      (field) => field.sparse ?? (!hasDefault(field) && typeof field.type === 'string'),
    );
    return isAsAnswered ? sdkNameOf(record) : `{\n${record.fields.map(callLine).join('\n')}\n}`;
  },
};

function callLine(field: AvroField): string {
  return fieldLine(field, inCall, hasDefault(field));
}

function tripLine(field: AvroField): string {
  const shape = shapeOf(field.type);
  const type = shape.kind === 'nullable' ? shape.of : field.type;
  return fieldLine({ ...field, type }, inCall, hasDefault(field) && field.name !== 'dropoff');
}

/** The SDK imports no server code, so it has a file of its own. */
export function generateSdkTypes(): string {
  const quote = '/** From an estimate for the same trip. */\nreadonly quote?: string;';
  const quoted = requestFields.filter(({ request }) => request !== 'unquoted');
  return [
    heading,
    ...answerTypes(sdkNameOf),
    declaration('RideRequest', 'What a rider asks for.', [...requestFields.map(callLine), quote]),
    declaration('Trip', 'What an estimate is for.', quoted.map(tripLine)),
  ].join('\n\n');
}
