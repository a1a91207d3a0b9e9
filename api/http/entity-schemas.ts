// What the API takes and gives of a ride, an offer and a driver, derived from their Avro records.
import { type TObject, type TSchema, Type } from 'typebox';
import {
  type AvroField,
  type AvroType,
  type FieldLimits,
  innermostShape,
  recordNamed,
  shapeOf,
} from '../../schemas/avro-files.js';
import { requestFields } from '../../schemas/fields.js';
import { InputError } from '../../schemas/input-error.js';
import { jsonFieldsOf } from '../../schemas/presentation.js';
import type { Point, RideRequest } from '../../schemas/types.generated.js';
import * as field from './fields.js';

type Values = Readonly<Record<string, unknown>>;

/** Those that the OpenAPI document names. The others are written out where they are used. */
export const namedRecords = ['Point', 'Ride', 'Offer', 'Driver', 'Candidate'] as const;

const maxMapKeyLength = 64;

function described(schema: TSchema, description: string): TSchema {
  const own = (schema as { description?: string }).description;
  return Type.With(schema, { description: own ? `${description} ${own}` : description });
}

function answerSchemaOf(type: AvroType): TSchema {
  const shape = shapeOf(type);
  switch (shape.kind) {
    case 'record': {
      const { name } = shape.record;
      return namedRecords.some((named) => named === name) ? Type.Ref(`${name}#`) : answerSchema(name);
    }
    case 'nullable':
      return field.nullable(answerSchemaOf(shape.of));
    case 'list':
      return Type.Array(answerSchemaOf(shape.of));
    case 'map':
      return Type.Object({}, { additionalProperties: answerSchemaOf(shape.of) });
    case 'text':
      return shape.knownValues ? Type.Enum([...shape.knownValues]) : Type.String();
    case 'time':
      return Type.String({ format: 'date-time' });
    default:
      return { boolean: Type.Boolean, integer: Type.Integer, number: Type.Number }[shape.kind]();
  }
}

export function answerSchema(recordName: string): TObject {
  const fields = jsonFieldsOf(recordNamed(recordName));
  return Type.Object(
    Object.fromEntries(fields.map(({ name, type, doc }) => [name, described(answerSchemaOf(type), doc)])),
  );
}

function inputSchemaOf(type: AvroType, limits: FieldLimits = {}): TSchema {
  const shape = shapeOf(type);
  const { maxLength = 0, maxItems, minimum, maximum } = limits;
  switch (shape.kind) {
    case 'record':
      return Type.Object(bodyProperties(shape.record.fields), {
        ...field.closed,
        ...(shape.record.name === 'Point' && { description: 'Not 0,0.' }),
      });
    case 'nullable':
      return inputSchemaOf(shape.of, limits);
    case 'list':
      return Type.Array(inputSchemaOf(shape.of, limits), { maxItems });
    case 'map': {
      const additionalProperties = inputSchemaOf(shape.of, limits);
      const propertyNames = field.text(maxMapKeyLength);
      return Type.Object({}, { additionalProperties, propertyNames, maxProperties: maxItems });
    }
    case 'text':
      if (shape.knownValues) return Type.Enum([...shape.knownValues]);
      return limits.multiline ? Type.String({ maxLength }) : field.text(maxLength);
    case 'time':
      return field.timeText;
    case 'boolean':
      return Type.Boolean();
    default:
      return (shape.kind === 'integer' ? Type.Integer : Type.Number)({ minimum, maximum });
  }
}

function bodyProperties(fields: readonly AvroField[]): Record<string, TSchema> {
  const properties = fields.map(({ name, type, limits, doc, default: byDefault }): [string, TSchema] => {
    const schema = described(inputSchemaOf(type, limits), doc);
    return [name, byDefault === undefined ? schema : field.optional(schema)];
  });
  return Object.fromEntries(properties);
}

function readValue(type: AvroType, value: unknown, path: string): unknown {
  const shape = shapeOf(type);
  if (shape.kind === 'time') return field.parseTime(value as string, path);
  if (shape.kind === 'nullable') return readValue(shape.of, value, path);
  if (shape.kind === 'list')
    return (value as unknown[]).map((item, at) => readValue(shape.of, item, `${path}[${at}]`));
  if (shape.kind === 'map') {
    const entries = Object.entries(value as Values);
    return Object.fromEntries(
      entries.map(([key, item]) => [key, readValue(shape.of, item, `${path}.${key}`)]),
    );
  }
  if (shape.kind !== 'record') return value;
  if (shape.record.name === 'Point') field.checkedPoint(value as Point, path);
  return readFields(shape.record.fields, value as Values, `${path}.`);
}

/** Null means the same as leaving a field out. */
function readFields(fields: readonly AvroField[], given: Values, prefix = ''): object {
  const entries = fields.map(({ name, type, default: byDefault }): [string, unknown] => {
    const value = given[name] ?? null;
    return [name, value === null ? byDefault : readValue(type, value, prefix + name)];
  });
  return Object.fromEntries(entries);
}

export const requestProperties = bodyProperties(requestFields);

/** From a body that has passed `requestProperties`. */
export function readRequest(body: Values): RideRequest {
  return readFields(requestFields, body) as RideRequest;
}

const quotedFields = requestFields.filter(({ request }) => request !== 'unquoted');
const holdsPoints = ({ type }: AvroField): boolean => innermostShape(type).kind === 'record';
const isList = ({ type, limits }: AvroField): boolean => Type.IsArray(inputSchemaOf(type, limits));

function querySchemaOf(quoted: AvroField): TSchema {
  if (!holdsPoints(quoted)) return described(inputSchemaOf(quoted.type, quoted.limits), quoted.doc);
  if (!isList(quoted)) return field.pointText;
  const maxLength = field.maxPointTextLength * (quoted.limits?.maxItems ?? 0);
  return Type.String({ maxLength, description: `${quoted.doc} \`lat,lng;lat,lng\`` });
}

/** A quote is for a whole trip, so it needs the dropoff that a request may leave out. */
export const tripProperties = Object.fromEntries(
  quotedFields.map((quoted) => {
    const isRequired = quoted.default === undefined || quoted.name === 'dropoff';
    return [quoted.name, isRequired ? querySchemaOf(quoted) : Type.Optional(querySchemaOf(quoted))];
  }),
);

function pointsIn(text: string, quoted: AvroField): Point | Point[] {
  const { name, limits: { maxItems = 0 } = {} } = quoted;
  if (!isList(quoted)) return field.parsePoint(text, name);
  const points = text.split(';');
  if (points.length > maxItems) throw new InputError(`${name} must have at most ${maxItems} items.`);
  return points.map((point, at) => field.parsePoint(point, `${name}[${at}]`));
}

/** From a query that has passed `tripProperties`. */
export function readTrip(query: Values): RideRequest & { readonly dropoff: Point } {
  const places = quotedFields
    .filter((quoted) => holdsPoints(quoted) && query[quoted.name] !== undefined)
    .map((quoted) => [quoted.name, pointsIn(query[quoted.name] as string, quoted)] as const);
  return readRequest({ ...query, ...Object.fromEntries(places) }) as RideRequest & {
    readonly dropoff: Point;
  };
}
