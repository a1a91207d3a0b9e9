// What the marks in Ride.avsc, Offer.avsc and Driver.avsc make of a value, so that no other code lists fields.
import { isDeepStrictEqual } from 'node:util';
import {
  type AvroField,
  type AvroType,
  fieldsSharedWith,
  recordNamed,
  shapeOf,
  type SharingRecord,
} from './avro-files.js';
import type {
  DefaultedFields,
  Driver,
  Offer,
  Records,
  Ride,
  RideRequest,
  SharedFields,
} from './types.generated.js';

type Values = Readonly<Record<string, unknown>>;

function pick(fields: readonly AvroField[], value: object): object {
  const picked: Record<string, unknown> = {};
  for (const { name } of fields) picked[name] = (value as Values)[name];
  return picked;
}

function defaultsOf(fields: readonly AvroField[]): object {
  return Object.fromEntries(
    fields.flatMap((field) => ('default' in field ? [[field.name, field.default]] : [])),
  );
}

function sharedPart<Name extends SharingRecord>(
  name: Name,
): <T extends Record<SharedFields[Name], unknown>>(value: T) => Pick<T, SharedFields[Name]> {
  const fields = fieldsSharedWith(name);
  return (value) => pick(fields, value) as typeof value;
}

/** What the rider asked for. */
export const requestedPart = sharedPart('RequestRide');
/** What an offer tells of its ride. */
export const offeredPart = sharedPart('Offer');
/** What a driver's task keeps of the public state, and does not work out. */
export const storedDriverPart = sharedPart('DriverRecord');

export const rideDefaults = defaultsOf(recordNamed('Ride').fields) as Pick<Ride, DefaultedFields['Ride']>;
export const driverDefaults = defaultsOf(recordNamed('Driver').fields) as Pick<
  Driver,
  DefaultedFields['Driver']
>;

/** As `Ride` declares them, but `pickup`, which only an erased ride may lack, is required. */
export const requestFields: readonly AvroField[] = fieldsSharedWith('RequestRide').map((field) => {
  const own = recordNamed('RequestRide').fields.find(({ name }) => name === field.name) ?? field;
  const isRequired = shapeOf(field.type).kind === 'nullable' && shapeOf(own.type).kind !== 'nullable';
  return { ...field, type: own.type, doc: own.doc, default: isRequired ? undefined : field.default };
});

/** The part of a request, or of an amendment, that these names pick. */
export function namedPart<T extends object>(value: T, names: readonly string[]): Partial<T> {
  return pick(
    requestFields.filter(({ name }) => names.includes(name)),
    value,
  );
}

/** The names of the fields in `change` that would alter `value`. */
export function changedFields<T extends object>(value: T, change: Partial<T>): (keyof T & string)[] {
  const names = Object.keys(change) as (keyof T & string)[];
  return names.filter((name) => !isDeepStrictEqual(plain(value[name]), plain(change[name])));
}

/** A decoded record and a stored one differ in their prototypes. */
function plain(value: unknown): unknown {
  return typeof value === 'object' && value !== null ? structuredClone(value) : value;
}

const hiddenFields = recordNamed('Ride').fields.filter(({ hiddenFromDriver }) => hiddenFromDriver);
const hiddenFromHolder = defaultsOf(
  hiddenFields.filter(({ hiddenFromDriver }) => hiddenFromDriver === 'always'),
);
const hiddenFromOthers = defaultsOf(hiddenFields);

/** The ride as a driver may see it. */
export function rideForDriver(ride: Ride, driverId: string): Ride {
  const isHolder = ride.driverId === driverId && ride.endedAt === null;
  const reservedDriverId = ride.reservedDriverId === driverId ? driverId : null;
  return { ...ride, ...(isHolder ? hiddenFromHolder : hiddenFromOthers), reservedDriverId };
}

type PersonRole = 'rider' | 'driver';

function eraser<Name extends 'Ride' | 'Offer'>(
  name: Name,
): (value: Records[Name], person: PersonRole) => Records[Name] {
  const { fields } = recordNamed(name);
  const blanksOf = (person: PersonRole): object =>
    defaultsOf(fields.filter(({ personal }) => personal === person));
  const blanks = { rider: blanksOf('rider'), driver: blanksOf('driver') };
  // A field that only a later release knows may be personal too, so it goes.
  return (value, person) => ({ ...pick(fields, value), ...blanks[person] }) as Records[Name];
}

const blankRide = eraser('Ride');

/** Amounts and times stay. A street hail has no rider, so its places are the driver's. */
export function rideWithout(ride: Ride, person: PersonRole): Ride {
  const erased = blankRide(ride, person);
  return erased.riderId === null ? blankRide(erased, 'rider') : erased;
}

export const offerWithout = eraser('Offer');

const ridersFieldsInOffer = recordNamed('Offer').fields.filter(({ personal }) => personal === 'rider');

/** Puts back what `offerWithout` took of the rider's. */
export function offerWithRiderOf(offer: Offer, ride: Ride): Offer {
  return { ...offer, ...pick(ridersFieldsInOffer, ride) };
}

const byName = (a: readonly [string, unknown], b: readonly [string, unknown]): number =>
  a[0] < b[0] ? -1 : 1;

function compactFields(fields: readonly AvroField[], value: Values): object {
  const given = fields.filter(
    (field) => value[field.name] !== undefined && !isDeepStrictEqual(value[field.name], field.default),
  );
  return Object.fromEntries(
    given.map(({ name, type }) => [name, compact(type, value[name])] as const).sort(byName),
  );
}

function compact(type: AvroType, value: unknown): unknown {
  const shape = shapeOf(type);
  if (value === null) return null;
  if (shape.kind === 'record') return compactFields(shape.record.fields, value as Values);
  if (shape.kind === 'nullable') return compact(shape.of, value);
  if (shape.kind === 'list') return (value as unknown[]).map((item) => compact(shape.of, item));
  if (shape.kind !== 'map') return value;
  return Object.entries(value as Values)
    .map(([key, item]) => [key, compact(shape.of, item)] as const)
    .sort(byName);
}

/**
 * For a digest whose released form spells out some of a request: nothing if that is all it holds, and otherwise
 * all of it, in one order and without defaults. So a digest covers every field, and adding one changes none.
 */
export function wholeIfMore(
  request: Partial<RideRequest>,
  spelledOut: Partial<RideRequest>,
  fields = requestFields,
): object[] {
  const whole = compactFields(fields, request);
  return isDeepStrictEqual(whole, compactFields(fields, spelledOut)) ? [] : [whole];
}
