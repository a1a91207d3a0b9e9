import type { FastifyInstance } from 'fastify';
import { type TNumber, type TOptional, Type } from 'typebox';
import { cellBoundary, cellCenter, reaches, surgeCellsAround } from '../../geo/cells.js';
import { driverStatuses } from '../../schemas/entities.js';
import { driverJson, type DriverJson, isoTime } from '../../schemas/presentation.js';
import type { Driver, SurgeEvent } from '../../schemas/types.generated.js';
import { InputError } from '../../schemas/input-error.js';
import { liveForMs } from '../../state/views/live/projection.js';
import { listOf, pageOf, ref, surgeItem } from '../http/answers.js';
import { closed, parsePoint, pointText } from '../http/fields.js';
import { addRoute } from '../http/route.js';
import type { Services } from '../services.js';
import { halfwayRoundMeters } from '../sockets/viewport.js';

const defaultRadiusMeters = 5000;
const defaultLimit = 1000;

function radius(maximum: number): TOptional<TNumber> {
  return Type.Optional(Type.Number({ minimum: 0, maximum, default: defaultRadiusMeters }));
}

const driversQuery = Type.Object(
  {
    near: Type.Optional(pointText),
    cursor: Type.Optional(
      Type.String({ maxLength: 1000, description: 'The `nextCursor` of the page before.' }),
    ),
    radiusMeters: radius(halfwayRoundMeters),
    silent: Type.Optional(
      Type.Boolean({
        description:
          'With `near`: instead, the cars with a ride whose last position, of up to an hour ago, is not fresh.',
      }),
    ),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 10_000, default: defaultLimit })),
    status: Type.Optional(Type.Enum(driverStatuses)),
  },
  closed,
);

const cursorAfter = (driverId: string): string => Buffer.from(`after:${driverId}`).toString('base64url');

function idInCursor(cursor: string | undefined): string {
  if (cursor === undefined) return '';
  const driverId = Buffer.from(cursor, 'base64url').toString().slice('after:'.length);
  if (cursorAfter(driverId) === cursor) return driverId;
  throw new InputError('cursor must be the nextCursor of an earlier page.');
}

function surgeJson({
  cell,
  version,
  marketId,
  multiplier,
  supply,
  demand,
  at,
  expiresAt,
}: SurgeEvent): object {
  const times = { at: isoTime(at), expiresAt: isoTime(expiresAt) };
  const shape = { center: cellCenter(cell), boundary: cellBoundary(cell) };
  return { cell, version, marketId, multiplier, supply, demand, ...times, ...shape };
}

export function addMapRoutes(app: FastifyInstance, { reads, markets, now }: Services): void {
  const onMap = { method: 'GET', roles: ['operator'], tag: 'Fleet' } as const;

  addRoute(app, {
    ...onMap,
    url: '/v1/drivers',
    operationId: 'listDrivers',
    summary: 'Every driver, or those near a point',
    description:
      'With `near`: those with a fresh position, nearest first, in one page. Without: all, in the order of their ids. ' +
      'A page may be short: the list ends when `nextCursor` is null.',
    query: driversQuery,
    answer: pageOf(ref('Driver')),
    async handle({ query: { near, cursor, status, radiusMeters, silent, limit = defaultLimit } }) {
      const where = (driver: Driver): boolean => driver.status === (status ?? driver.status);
      const shown = (drivers: Driver[]): DriverJson[] => drivers.map((driver) => driverJson(driver, now()));
      if (near === undefined) {
        if (radiusMeters !== undefined) throw new InputError('Query: radiusMeters needs near.');
        if (silent) throw new InputError('Query: silent needs near.');
        const drivers = await reads.drivers(idInCursor(cursor), limit + 1);
        const last = drivers.length > limit ? drivers[limit - 1] : undefined;
        return {
          items: shown(drivers.slice(0, limit).filter(where)),
          nextCursor: last ? cursorAfter(last.id) : null,
        };
      }
      if (cursor !== undefined) throw new InputError('Query: cursor is for the list without near.');
      const freshSinceMs = markets.seenSinceMs(now());
      const isSilentOnRide = (driver: Driver): boolean =>
        driver.rideId !== null && (driver.position?.at ?? 0) < freshSinceMs && where(driver);
      const drivers = await reads.driversNear({
        near: parsePoint(near, 'near'),
        radiusMeters: radiusMeters ?? defaultRadiusMeters,
        limit,
        seenSinceMs: silent ? now() - liveForMs : freshSinceMs,
        where: silent ? isSilentOnRide : status && where,
      });
      return { items: shown(drivers), nextCursor: null };
    },
  });

  addRoute(app, {
    ...onMap,
    url: '/v1/surge',
    operationId: 'listSurge',
    summary: 'The cells that have a fresh surge multiplier',
    query: Type.Object({ near: pointText, radiusMeters: radius(100_000) }, closed),
    answer: listOf(surgeItem),
    async handle({ query: { near, radiusMeters = defaultRadiusMeters } }) {
      const point = parsePoint(near, 'near');
      const events = await reads.surge(surgeCellsAround(point, radiusMeters));
      const nowMs = now();
      const shown = events.filter(
        ({ cell, expiresAt }) => expiresAt >= nowMs && reaches(cell, point, radiusMeters),
      );
      return { items: shown.map(surgeJson) };
    },
  });
}
