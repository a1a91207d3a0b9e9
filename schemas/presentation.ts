// Entities as JSON, the same over HTTP, sockets and webhooks.
import { type AvroField, type AvroRecord, type AvroType, shapeOf } from './avro-files.js';
import { linesOf } from './fare.js';
import type * as Avro from './types.generated.js';

export type RideJson = Avro.RideJson;
export type OfferJson = Avro.OfferJson;
export type DriverJson = Avro.DriverJson;

interface ComputedField extends AvroField {
  readonly valueAt: (record: never, nowMs: number) => unknown;
}

/** By record, what its JSON has besides its own fields. */
const computedFields: Readonly<Record<string, readonly ComputedField[]>> = {
  Offer: [
    {
      name: 'expiresInMs',
      type: 'double',
      doc: "Count down from this, since a phone's clock may be wrong.",
      valueAt: ({ status, expiresAt }: Avro.Offer, nowMs) =>
        status === 'offered' ? Math.max(0, expiresAt - nowMs) : 0,
    },
  ],
};

export function jsonFieldsOf({ name, fields }: AvroRecord): readonly (AvroField | ComputedField)[] {
  return [...fields.filter(({ unshown }) => !unshown), ...(computedFields[name] ?? [])];
}

/** A sparse field is left out where it would be null. */
export function asAnswered(field: AvroField): AvroField {
  const shape = shapeOf(field.type);
  return field.sparse && shape.kind === 'nullable' ? { ...field, type: shape.of } : field;
}

export function isoTime(timeMs: number): string;
export function isoTime(timeMs: number | null): string | null;
export function isoTime(timeMs: number | null): string | null {
  return timeMs === null ? null : new Date(timeMs).toISOString();
}

type Present = (value: never, nowMs: number) => unknown;

/** Only declared fields are shown: one that a later release stored may not be for this caller's eyes. */
function recordPresenter(record: AvroRecord): Present {
  const fields = jsonFieldsOf(record).map((field) => {
    const present = presenterOf(field.type);
    const own = (value: Record<string, never>, nowMs: number): unknown =>
      present(value[field.name] as never, nowMs);
    return { name: field.name, isSparse: field.sparse, valueAt: 'valueAt' in field ? field.valueAt : own };
  });
  return (value, nowMs) => {
    const json: Record<string, unknown> = {};
    for (const { name, isSparse, valueAt } of fields) {
      const shown = valueAt(value, nowMs);
      if (!isSparse || (shown ?? null) !== null) json[name] = shown;
    }
    return json;
  };
}

function presenterOf(type: AvroType): Present {
  const shape = shapeOf(type);
  if (shape.kind === 'record') return recordPresenter(shape.record);
  if (shape.kind === 'time') return (timeMs: number) => isoTime(timeMs);
  if (!('of' in shape)) return (value) => value;
  const present = presenterOf(shape.of);
  if (shape.kind === 'nullable') return (value, nowMs) => (value === null ? null : present(value, nowMs));
  if (shape.kind === 'list') return (items: never[], nowMs) => items.map((item) => present(item, nowMs));
  return (map: Record<string, never>, nowMs) =>
    Object.fromEntries(Object.entries(map).map(([key, item]) => [key, present(item, nowMs)]));
}

const presentRide = presenterOf('Ride') as (ride: Avro.Ride) => RideJson;

export function rideJson(ride: Avro.Ride): RideJson {
  const { price, priceLines, fare, fareLines } = ride;
  return presentRide({
    ...ride,
    priceLines: linesOf(price, priceLines),
    fareLines: linesOf(fare, fareLines),
  });
}

export const offerJson = presenterOf('Offer') as (offer: Avro.Offer, nowMs: number) => OfferJson;
export const positionJson = presenterOf('DriverPosition') as (
  position: Avro.DriverPosition,
) => Avro.DriverPositionJson;
export const driverJson = presenterOf('Driver') as (driver: Avro.Driver, nowMs: number) => DriverJson;
export const suggestionJson = presenterOf('Suggestion') as (
  suggestion: Avro.Suggestion,
) => Avro.SuggestionJson;
export const candidateJson = presenterOf('Candidate') as (candidate: Avro.Candidate) => Avro.CandidateJson;
