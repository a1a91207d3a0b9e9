import { Type } from 'typebox';
import { InputError } from './input-error.js';
import { matchingSchema, surgeProblem, surgeSchema } from './matching-settings.js';
import { type Area, defaultSettings, overrideRules, type Rules, type Settings } from './settings.js';
import { validated } from './validation.js';

/** Settings travel as one record, which the log limits. */
const maxSettingsBytes = 800_000;
const closed = { additionalProperties: false } as const;
const namePattern = '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$';
const amount = Type.Integer({ minimum: 0, maximum: 1_000_000_000 });
const rate = Type.Number({ minimum: 0, maximum: 1_000_000_000 });
const tariff = Type.Object({ base: amount, perKm: rate, perMinute: rate, minimum: amount });

const noShow = Type.Object({
  waitSeconds: Type.Number({ minimum: 0, maximum: 7200 }),
  withinMeters: Type.Union([Type.Number({ minimum: 1, maximum: 50_000 }), Type.Null()]),
});

const ruleProperties = Type.Partial(
  Type.Object({
    offerTtlSeconds: Type.Number({ minimum: 0.1, maximum: 600 }),
    searchTimeoutSeconds: Type.Number({ minimum: 0.1, maximum: 7200 }),
    positionTtlSeconds: Type.Number({ minimum: 0.1, maximum: 3600 }),
    scheduleLeadSeconds: Type.Number({ minimum: 0, maximum: 86_400 }),
    bookingGraceSeconds: Type.Number({ minimum: 0, maximum: 86_400 }),
    reofferAfterSeconds: Type.Union([Type.Number({ minimum: 0, maximum: 7200 }), Type.Null()]),
    silentDriverSeconds: Type.Number({ minimum: 0.1, maximum: 86_400 }),
    redispatchSilentDrivers: Type.Boolean(),
    noShow: Type.Partial(noShow, closed),
    currency: Type.String({ pattern: '^[A-Z]{3}$' }),
    timeZone: Type.String({ minLength: 1, maxLength: 64 }),
    tariffs: Type.Record(Type.String(), Type.Partial(tariff, closed), { maxProperties: 100 }),
    matching: Type.Partial(matchingSchema, closed),
    surge: Type.Partial(surgeSchema, closed),
  }),
).properties;

const market = Type.Object(
  {
    id: Type.String({ pattern: namePattern }),
    area: Type.Object({}, { additionalProperties: true, description: 'A GeoJSON Polygon or MultiPolygon.' }),
    region: Type.Optional(Type.String({ pattern: namePattern })),
    ...ruleProperties,
  },
  closed,
);

export const settingsSchema = Type.Object(
  { ...ruleProperties, markets: Type.Optional(Type.Array(market, { maxItems: 500 })) },
  closed,
);

function refuse(problem: string): never {
  throw new InputError(`Settings: ${problem}.`);
}

function listAt(value: unknown, path: string, least: number, of: string): unknown[] {
  if (!Array.isArray(value) || value.length < least)
    refuse(`${path} must be a list of at least ${least} ${of}`);
  return value as unknown[];
}

function readPosition(value: unknown, path: string): number[] {
  const [lng, lat] = listAt(value, path, 2, 'numbers');
  if (typeof lng !== 'number' || typeof lat !== 'number' || !(Math.abs(lng) <= 180 && Math.abs(lat) <= 90)) {
    refuse(`${path} must be [longitude, latitude], in that order and in range`);
  }
  return [lng, lat];
}

function readPolygon(value: unknown, path: string): number[][][] {
  return listAt(value, path, 1, 'ring').map((ring, index) =>
    listAt(ring, `${path}[${index}]`, 3, 'positions').map((position, at) =>
      readPosition(position, `${path}[${index}][${at}]`),
    ),
  );
}

/** Drawing tools save a Feature or a FeatureCollection, so those are unwrapped. */
function readPolygons(value: unknown, path: string, wrappers = 2): number[][][][] {
  const { type, coordinates, geometry, features } = (value ?? {}) as Record<string, unknown>;
  if (type === 'Polygon') return [readPolygon(coordinates, `${path}.coordinates`)];
  if (type === 'MultiPolygon') {
    const polygons = listAt(coordinates, `${path}.coordinates`, 1, 'polygon');
    return polygons.map((polygon, at) => readPolygon(polygon, `${path}.coordinates[${at}]`));
  }
  if (type === 'Feature' && wrappers > 0) return readPolygons(geometry, `${path}.geometry`, 0);
  if (type === 'FeatureCollection' && wrappers > 1) {
    const members = listAt(features, `${path}.features`, 1, 'feature');
    return members.flatMap((feature, at) => readPolygons(feature, `${path}.features[${at}]`, 1));
  }
  return refuse(`${path} must be a GeoJSON Polygon or MultiPolygon`);
}

function readArea(value: unknown, path: string): Area {
  const polygons = readPolygons(value, path);
  const only = polygons.length === 1 ? polygons[0] : undefined;
  return only ? { type: 'Polygon', coordinates: only } : { type: 'MultiPolygon', coordinates: polygons };
}

function checkRules(rules: Rules, prefix: string): void {
  try {
    new Intl.DateTimeFormat('en', { timeZone: rules.timeZone });
  } catch {
    refuse(`${prefix}timeZone must be an IANA zone such as America/New_York, not "${rules.timeZone}"`);
  }
  const problem = surgeProblem(rules.surge);
  if (problem !== null) refuse(`${prefix}surge.${problem}`);
}

/** Checks settings as a user wrote them and fills in the defaults. Throws `InputError`. */
export function parseSettings(input: unknown): Settings {
  const given = validated(settingsSchema, input ?? {}, 'Settings');
  const rules = overrideRules(defaultSettings, given);
  checkRules(rules, '');
  const markets = (given.markets ?? []).map((each, at, all) => {
    if (all.findIndex(({ id }) => id === each.id) < at) refuse(`markets[${at}].id repeats "${each.id}"`);
    checkRules(overrideRules(rules, each), `markets[${at}].`);
    return { ...each, area: readArea(each.area, `markets[${at}].area`) };
  });
  const settings = { ...rules, markets };
  if (Buffer.byteLength(JSON.stringify(settings)) > maxSettingsBytes) {
    refuse(`they are over ${maxSettingsBytes} bytes as JSON; simplify the markets' areas`);
  }
  return settings;
}
