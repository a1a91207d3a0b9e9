import { type Static, Type } from 'typebox';
import { distanceMeters, type Point } from '../../geo/distance.js';
import { InputError } from '../../schemas/input-error.js';
import { validated } from '../../schemas/validation.js';
import { closed, latitude, longitude } from '../http/fields.js';

const watchSchema = Type.Object(
  {
    type: Type.Enum(['watch']),
    bounds: Type.Object({ south: latitude, west: longitude, north: latitude, east: longitude }, closed),
    batch: Type.Optional(Type.Boolean()),
  },
  closed,
);

export type Watch = Static<typeof watchSchema>;
/** A `west` greater than `east` crosses the antimeridian. */
export type Bounds = Watch['bounds'];

export const halfwayRoundMeters = 20_040_000;

export function parseWatch(message: Record<string, unknown>): Watch {
  if (message.type !== 'watch') throw new InputError('type must be "watch".');
  const watch = validated(watchSchema, message, 'Message');
  if (watch.bounds.south > watch.bounds.north)
    throw new InputError('bounds.south must not exceed bounds.north.');
  return watch;
}

export function contains({ south, west, north, east }: Bounds, point: Point | null): boolean {
  if (!point || point.lat < south || point.lat > north) return false;
  return west <= east ? point.lng >= west && point.lng <= east : point.lng >= west || point.lng <= east;
}

export function circleAround({ south, west, north, east }: Bounds): { near: Point; radiusMeters: number } {
  const width = west <= east ? east - west : east - west + 360;
  const near = { lat: (south + north) / 2, lng: ((west + width / 2 + 180) % 360) - 180 };
  // Up to half the globe's width, no point of a box is farther from its middle than a corner.
  const corners = [south, north].map((lat) => distanceMeters(near, { lat, lng: west }));
  return { near, radiusMeters: width > 180 ? halfwayRoundMeters : Math.max(...corners) + 1 };
}
