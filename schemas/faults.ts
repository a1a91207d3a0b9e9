// TypeBox looks at every item of a list before its length, and its search for errors is a hundred times slower
// than its check. So a value is cut down to size first, and only the part at fault is searched.
import { type TSchema, Type } from 'typebox';
import { Compile, type Validator } from 'typebox/compile';
import { Value } from 'typebox/value';

export type SchemaError = ReturnType<typeof Value.Errors>[number];

/** The keywords that make a schema a container. */
interface Container {
  readonly anyOf?: readonly TSchema[];
  readonly items?: TSchema;
  readonly maxItems?: number;
  readonly properties?: Readonly<Record<string, TSchema>>;
  readonly patternProperties?: Readonly<Record<string, TSchema>>;
  readonly additionalProperties?: TSchema | boolean;
  readonly maxProperties?: number;
}

type Fields = Readonly<Record<string, unknown>>;
type Part = readonly [key: string, schema: TSchema, value: unknown];

const validators = new WeakMap<TSchema, Validator>();
const anything: TSchema = {};

export function fits(schema: TSchema, value: unknown): boolean {
  let validator = validators.get(schema);
  if (!validator) validators.set(schema, (validator = Compile(schema)));
  return validator.Check(value);
}

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Undefined if nothing describes this key's value. */
function schemaOfKey(container: Container, key: string): TSchema | undefined {
  const { properties = {}, patternProperties = {}, additionalProperties } = container;
  if (Object.hasOwn(properties, key)) return properties[key];
  for (const pattern in patternProperties)
    if (new RegExp(pattern, 'u').test(key)) return patternProperties[pattern];
  return typeof additionalProperties === 'object' ? additionalProperties : undefined;
}

/** The one branch that could hold a container, where a union only adds null. */
function withoutNull(schema: TSchema): TSchema {
  const [first, second, third] = (schema as Container).anyOf ?? [];
  return first && !third && Type.IsNull(second) ? first : schema;
}

function clippedList(
  { items = anything, maxItems = Infinity }: Container,
  list: readonly unknown[],
): unknown {
  let kept = list.length > maxItems ? list.slice(0, maxItems + 1) : null;
  for (let at = 0; at < (kept ?? list).length; at++) {
    const item = clipped(items, list[at]);
    if (!Object.is(item, list[at])) (kept ??= [...list])[at] = item;
  }
  return kept ?? list;
}

function clippedFields(container: Container, fields: Fields): unknown {
  const { properties = {}, additionalProperties, maxProperties = Infinity } = container;
  const kept = new Map<string, unknown>();
  let isCut = false;
  for (const key of Object.keys(fields)) {
    const schema = schemaOfKey(container, key);
    kept.set(key, schema ? clipped(schema, fields[key]) : fields[key]);
    isCut = kept.size > maxProperties || (!schema && additionalProperties === false);
    if (isCut) break;
  }
  if (!isCut && [...kept].every(([key, value]) => Object.is(value, fields[key]))) return fields;
  // Known keys that lie past the cut must not seem to be missing.
  for (const [key, schema] of Object.entries(properties))
    if (!kept.has(key) && Object.hasOwn(fields, key)) kept.set(key, clipped(schema, fields[key]));
  return Object.fromEntries(kept);
}

/**
 * The very same value, unless it holds too many items or keys, or an unknown key. Then a copy that is still
 * invalid, with just one too many.
 */
export function clipped(schema: TSchema, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const container: Container = withoutNull(schema);
  if (Array.isArray(value)) return container.items ? clippedList(container, value) : value;
  const isDescribed = container.properties ?? container.patternProperties;
  return isDescribed ? clippedFields(container, value as Fields) : value;
}

/** In the order in which TypeBox reports on them. */
function partsOf(container: Container, value: unknown): Part[] {
  const { items, properties = {} } = container;
  if (Array.isArray(value)) return items ? value.map((item, at): Part => [String(at), items, item]) : [];
  if (!isFields(value)) return [];
  const others = Object.keys(value).filter((key) => !Object.hasOwn(properties, key));
  const known = Object.keys(properties).filter(
    (key) => Object.hasOwn(value, key) && value[key] !== undefined,
  );
  return [...others, ...known].map((key): Part => [key, schemaOfKey(container, key) ?? anything, value[key]]);
}

/** The container's own rules, with none for what it holds. */
function shallow(container: Container): TSchema {
  const { items, properties, patternProperties, additionalProperties } = container;
  const emptied = (schemas: Fields): Fields =>
    Object.fromEntries(Object.keys(schemas).map((key) => [key, anything]));
  return {
    ...container,
    ...(items && { items: anything }),
    ...(properties && { properties: emptied(properties) }),
    ...(patternProperties && { patternProperties: emptied(patternProperties) }),
    ...(typeof additionalProperties === 'object' && { additionalProperties: anything }),
  };
}

const beforeParts = new Set(['type', 'required', 'boolean', 'additionalProperties']);

/** The first of `Value.Errors` for a value that does not fit. */
export function firstFault(schema: TSchema, value: unknown, pointer = ''): SchemaError | undefined {
  const container: Container = withoutNull(schema);
  const [own] = Value.Errors(shallow(container), value);
  const faulty =
    own && beforeParts.has(own.keyword)
      ? undefined
      : partsOf(container, value).find(([, part, held]) => !fits(part, held));
  if (!faulty) return own && { ...own, instancePath: pointer + own.instancePath };
  const [key, part, held] = faulty;
  return firstFault(part, held, `${pointer}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`);
}
