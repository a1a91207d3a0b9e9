import { readdirSync, readFileSync } from 'node:fs';

export type AvroType =
  | string
  | readonly AvroType[]
  | AvroRecord
  | { readonly type: 'array'; readonly items: AvroType }
  | { readonly type: 'map'; readonly values: AvroType }
  | { readonly type: 'long'; readonly logicalType: string }
  /** A string and not an enum, so that a new value breaks no old reader. */
  | { readonly type: 'string'; readonly knownValues: readonly string[] };

/** What a caller may give. Those of a list or a map hold for its items too. */
export interface FieldLimits {
  readonly maxLength?: number;
  readonly multiline?: boolean;
  readonly maxItems?: number;
  readonly minimum?: number;
  readonly maximum?: number;
}

/** Beyond Avro's own attributes are the marks that docs/architecture.md describes. */
export interface AvroField {
  readonly name: string;
  readonly type: AvroType;
  readonly doc: string;
  readonly default?: unknown;
  readonly personal?: 'rider' | 'driver' | false;
  readonly request?: 'signed' | 'unsigned' | 'unquoted';
  readonly limits?: FieldLimits;
  readonly offered?: boolean;
  readonly stored?: boolean;
  readonly operatorOnly?: boolean;
  readonly hiddenFromDriver?: 'always' | 'unless-holding';
  readonly sparse?: boolean;
  readonly unshown?: boolean;
}

export interface AvroRecord {
  readonly type: 'record';
  readonly name: string;
  readonly namespace: string;
  readonly doc: string;
  readonly fields: readonly AvroField[];
}

export interface AvroFile {
  readonly folder: string;
  readonly schema: AvroRecord;
}

/** A field with the mark is declared once, and the other record gains it unless it has its own of that name. */
export const sharedFields = {
  RequestRide: { from: 'Ride', mark: 'request' },
  AmendRide: { from: 'Ride', mark: 'request' },
  Offer: { from: 'Ride', mark: 'offered' },
  DriverRecord: { from: 'Driver', mark: 'stored' },
} as const;

export type SharingRecord = keyof typeof sharedFields;

const root = new URL('./avro/', import.meta.url);

function readFolder(folder: string): AvroFile[] {
  return readdirSync(new URL(folder, root))
    .sort()
    .map((file) => readFileSync(new URL(`${folder}/${file}`, root), 'utf8'))
    .map((text) => ({ folder, schema: JSON.parse(text) as AvroRecord }));
}

function withSharedFields(file: AvroFile, _at: number, files: readonly AvroFile[]): AvroFile {
  const { name, fields } = file.schema;
  if (!(name in sharedFields)) return file;
  const gained = fieldsSharedWith(name as SharingRecord, files).filter((field) =>
    fields.every((own) => own.name !== field.name),
  );
  return { ...file, schema: { ...file.schema, fields: [...fields, ...gained] } };
}

export const avroFiles: readonly AvroFile[] = readdirSync(root)
  .sort()
  .flatMap(readFolder)
  .map(withSharedFields);

export function isUnion(type: AvroType): type is readonly AvroType[] {
  return Array.isArray(type);
}

export function shortName(fullName: string): string {
  return fullName.slice(fullName.lastIndexOf('.') + 1);
}

export function recordNamed(name: string, files: readonly AvroFile[] = avroFiles): AvroRecord {
  const wanted = shortName(name);
  const record = files.find((file) => file.schema.name === wanted)?.schema;
  if (!record) throw new Error(`No .avsc file defines ${name}.`);
  return record;
}

export function fieldsSharedWith(name: SharingRecord, files: readonly AvroFile[] = avroFiles): AvroField[] {
  const { from, mark } = sharedFields[name];
  return recordNamed(from, files).fields.filter((field) => field[mark]);
}

/** A type with its names looked up and its spellings made one, for code that derives something from it. */
export type Shape =
  | { readonly kind: 'boolean' | 'integer' | 'number' | 'time' }
  | { readonly kind: 'text'; readonly knownValues?: readonly string[] }
  | { readonly kind: 'nullable' | 'list' | 'map'; readonly of: AvroType }
  | { readonly kind: 'record'; readonly record: AvroRecord };

export function shapeOf(type: AvroType, files: readonly AvroFile[] = avroFiles): Shape {
  if (type === 'string') return { kind: 'text' };
  if (type === 'boolean') return { kind: 'boolean' };
  if (type === 'int' || type === 'long') return { kind: 'integer' };
  if (type === 'double') return { kind: 'number' };
  if (typeof type === 'string') return { kind: 'record', record: recordNamed(type, files) };
  if (isUnion(type)) {
    const [first, of, third] = type;
    if (first === 'null' && of && !third) return { kind: 'nullable', of };
  } else if (type.type === 'array') return { kind: 'list', of: type.items };
  else if (type.type === 'map') return { kind: 'map', of: type.values };
  else if (type.type === 'string') return { kind: 'text', knownValues: type.knownValues };
  else if (type.type === 'long' && type.logicalType === 'timestamp-millis') return { kind: 'time' };
  throw new Error(
    `${JSON.stringify(type)} is not supported. A union is null and one type, and a record has a file of its own.`,
  );
}

export function knownValuesOf(record: string, fieldName: string): string[] {
  const field = recordNamed(record).fields.find(({ name }) => name === fieldName);
  const shape = field && shapeOf(field.type);
  if (shape?.kind !== 'text' || !shape.knownValues)
    throw new Error(`${record}.${fieldName} lists no values.`);
  return [...shape.knownValues];
}

/** What a type comes down to inside its nulls, lists and maps. */
export function innermostShape(type: AvroType, files: readonly AvroFile[] = avroFiles): Shape {
  const shape = shapeOf(type, files);
  return 'of' in shape ? innermostShape(shape.of, files) : shape;
}

/** The record with each type that it names defined at first use, as a registry wants it. */
export function selfContainedSchema(name: string, files: readonly AvroFile[] = avroFiles): AvroRecord {
  const defined = new Set<string>();

  function define(recordName: string): AvroRecord {
    const record = recordNamed(recordName, files);
    defined.add(record.name);
    // Of the marks, only `personal` means anything to a reader of the topics.
    const fields = record.fields.map(
      ({ request, limits, offered, stored, operatorOnly, hiddenFromDriver, sparse, ...field }) => ({
        ...field,
        type: expand(field.type),
      }),
    );
    return { ...record, fields };
  }

  function expand(type: AvroType): AvroType {
    if (typeof type === 'string') {
      return type.includes('.') && !defined.has(shortName(type)) ? define(type) : type;
    }
    if (isUnion(type)) return type.map(expand);
    if (type.type === 'map') return { ...type, values: expand(type.values) };
    return type.type === 'array' ? { ...type, items: expand(type.items) } : type;
  }

  return define(name);
}
