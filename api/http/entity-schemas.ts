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
import { asAnswered, jsonFieldsOf } from '../../schemas/presentation.js';
import type { AmendRide, Point, RideRequest, SharedFields } from '../../schemas/types.generated.js';
import * as field from './fields.js';

type Values = Readonly<Record<string, unknown>>;

/** Those that the OpenAPI document names. The others are written out where they are used. */
export const namedRecords = ['Point', 'Ride', 'Offer', 'Driver', 'Suggestion', 'Candidate'] as const;

const maxMapKeyLength = 64;

function described(schema: TSchema, description: string): TSchema {
  const own = (schema as { description?: string }).description;
  // `With` would put off a reference until it is resolved, which Fastify never does.
  if (Type.IsRef(schema)) return Type.Ref(schema.$ref, { description });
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
  const properties = jsonFieldsOf(recordNamed(recordName)).map((each): [string, TSchema] => {
    const schema = described(answerSchemaOf(asAnswered(each).type), each.doc);
    return [each.name, each.sparse ? Type.Optional(schema) : schema];
  });
  return Type.Object(Object.fromEntries(properties));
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

/** The schema counts a letter with any number of accents as one character, which bounds nothing. */
function checkedText(text: string, path: string, maxLength = Infinity): string {
  if (text.length <= maxLength || [...text].length <= maxLength) return text;
  throw new InputError(`${path} must not have more than ${maxLength} characters.`);
}

function readValue(type: AvroType, value: unknown, path: string, limits?: FieldLimits): unknown {
  const shape = shapeOf(type);
  if (shape.kind === 'text') return checkedText(value as string, path, limits?.maxLength);
  if (shape.kind === 'time') return field.parseTime(value as string, path);
  if (shape.kind === 'nullable') return readValue(shape.of, value, path, limits);
  if (shape.kind === 'list')
    return (value as unknown[]).map((item, at) => readValue(shape.of, item, `${path}[${at}]`, limits));
  if (shape.kind === 'map') {
    // Readers of the topics would lose it.
    if (Object.hasOwn(value as Values, '__proto__'))
      throw new InputError(`${path} cannot have the key __proto__.`);
    return Object.fromEntries(
      Object.entries(value as Values).map(([key, item]) => [
        checkedText(key, `A key of ${path}`, maxMapKeyLength),
        readValue(shape.of, item, `${path}.${key}`, limits),
      ]),
    );
  }
  if (shape.kind !== 'record') return value;
  if (shape.record.name === 'Point') field.checkedPoint(value as Point, path);
  return readFields(shape.record.fields, value as Values, `${path}.`);
}

/** Null means the same as leaving a field out. */
function readFields(fields: readonly AvroField[], given: Values, prefix = ''): object {
  const entries = fields.map(({ name, type, limits, default: byDefault }): [string, unknown] => {
    const value = given[name] ?? null;
    return [name, value === null ? byDefault : readValue(type, value, prefix + name, limits)];
  });
  return Object.fromEntries(entries);
}

export const requestProperties = bodyProperties(requestFields);

/** From a body that has passed `requestProperties`. */
export function readRequest(body: Values): RideRequest {
  return readFields(requestFields, body) as RideRequest;
}

export const amendmentProperties = Object.fromEntries(
  Object.entries(requestProperties).map(([name, schema]) => [name, Type.Optional(schema)]),
);

/** From a body that has passed `amendmentProperties`. Here null clears a field. */
export function readAmendment(body: Values): Pick<AmendRide, SharedFields['AmendRide'] | 'given'> {
  const given = requestFields.map(({ name }) => name).filter((name) => body[name] !== undefined);
  const request: Partial<RideRequest> = readRequest(body);
  return { ...(request as RideRequest), pickup: request.pickup ?? null, given };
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

function pointsIn(text: string, quoted: AvroField): object {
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
