import { randomInt } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { driverJson } from '../../schemas/presentation.js';
import { rankZonesOf } from '../../schemas/settings.js';
import { maxTurnLength, turnBetween } from '../../schemas/turns.js';
import type { Driver, MoveInRank } from '../../schemas/types.generated.js';
import { listOf, ref } from '../http/answers.js';
import * as field from '../http/fields.js';
import { addRoute } from '../http/route.js';
import { Problem } from '../problems.js';
import type { Services } from '../services.js';
import { driverIn } from './drivers.js';

const zoneParams = Type.Object({ zoneId: Type.String({ maxLength: 1000 }) });

const moveBody = Type.Object(
  {
    driverId: field.personId,
    place: Type.Integer({ minimum: 1, maximum: 1_000_000, description: 'The head has 1.' }),
    reason: Type.String({ minLength: 1, maxLength: 500, description: "Why, for the driver's event." }),
  },
  field.closed,
);

function moveTo(
  place: number,
  driverId: string,
  queue: readonly Driver[],
): Pick<MoveInRank, 'turn' | 'obstacle'> {
  if (queue[place - 1]?.id === driverId) return { turn: null, obstacle: null };
  const others = queue.filter(({ id }) => id !== driverId);
  if (place > others.length + 1)
    return { turn: null, obstacle: `place must be at most ${others.length + 1}, the length of the queue.` };
  if (others.length === 0) return { turn: null, obstacle: null };
  const turn = turnBetween(others[place - 2]?.rank?.turn, others[place - 1]?.rank?.turn, randomInt(1000));
  if (turn.length <= maxTurnLength) return { turn, obstacle: null };
  return { turn: null, obstacle: 'Thousands of cars have been moved to this place. Choose the next.' };
}

export function addRankRoutes(app: FastifyInstance, services: Services): void {
  const { commands, markets, reads, now } = services;

  function queueOf(zoneId: string): Promise<Driver[]> {
    if (rankZonesOf(markets.settings).some(({ id }) => id === zoneId)) return reads.queue(zoneId);
    throw new Problem('not-found', 'zoneId names no zone that has a rank.');
  }

  addRoute(app, {
    method: 'GET',
    url: '/v1/ranks',
    roles: ['operator', 'driver'],
    operationId: 'listRanks',
    tag: 'Fleet',
    summary: 'Every rank, and how many cars are in its queue',
    answer: listOf(Type.Object({ zoneId: Type.String(), cars: Type.Integer() })),
    async handle() {
      const zones = rankZonesOf(markets.settings);
      if (zones.length > 0) await reads.queues.ready();
      return { items: zones.map(({ id }) => ({ zoneId: id, cars: reads.queues.countIn(id) })) };
    },
  });

  const onRank = { roles: ['operator'], tag: 'Fleet', params: zoneParams } as const;

  addRoute(app, {
    ...onRank,
    method: 'GET',
    url: '/v1/ranks/:zoneId',
    operationId: 'getRank',
    summary: "A rank's queue, head first",
    answer: listOf(ref('Driver')),
    problems: ['not-found'],
    handle: async ({ params }) => ({
      items: (await queueOf(params.zoneId)).map((driver) => driverJson(driver, now())),
    }),
  });

  addRoute(app, {
    ...onRank,
    method: 'POST',
    url: '/v1/ranks/:zoneId/move',
    operationId: 'moveInRank',
    summary: "Give a queued car another place in its rank's queue",
    description: 'The others keep their order, and its `since` stays as it was.',
    key: 'optional',
    body: moveBody,
    answer: ref('Driver'),
    problems: ['not-found', 'invalid-transition'],
    async handle({ actor, key, params: { zoneId }, body: { driverId, place, reason } }) {
      const move = moveTo(place, driverId, await queueOf(zoneId));
      const reply = await commands.toDrivers({
        type: 'MoveInRank',
        actor,
        key,
        zoneId,
        driverId,
        reason,
        ...move,
      });
      return driverIn(reply, services);
    },
  });
}
