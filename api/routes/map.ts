import type { FastifyInstance } from 'fastify';
import { type TNumber, type TOptional, Type } from 'typebox';
import { cellBoundary, cellCenter, reaches, surgeCellsAround } from '../../geo/cells.js';
import { driverStatuses } from '../../schemas/entities.js';
import { driverJson, isoTime } from '../../schemas/presentation.js';
import type { SurgeEvent } from '../../schemas/types.generated.js';
import { listOf, ref, surgeItem } from '../http/answers.js';
import { closed, parsePoint, pointText } from '../http/fields.js';
import { addRoute } from '../http/route.js';
import type { Services } from '../services.js';

const defaultRadiusMeters = 5000;
const defaultLimit = 1000;

function radius(maximum: number): TOptional<TNumber> {
  return Type.Optional(Type.Number({ minimum: 0, maximum, default: defaultRadiusMeters }));
}

const driversQuery = Type.Object(
  {
    near: pointText,
    radiusMeters: radius(1_000_000),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 10_000, default: defaultLimit })),
    status: Type.Optional(Type.Enum(driverStatuses)),
  },
  closed,
);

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
    summary: 'Drivers with a fresh position, nearest first',
    query: driversQuery,
    answer: listOf(ref('Driver')),
    async handle({ query: { near, status, radiusMeters = defaultRadiusMeters, limit = defaultLimit } }) {
      const drivers = await reads.driversNear({
        near: parsePoint(near, 'near'),
        radiusMeters,
        limit,
        seenSinceMs: markets.seenSinceMs(now()),
        where: status && ((driver) => driver.status === status),
      });
      return { items: drivers.map((driver) => driverJson(driver, now())) };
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
