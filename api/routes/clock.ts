import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { InputError } from '../../schemas/input-error.js';
import { isoTime } from '../../schemas/presentation.js';
import { clockToleranceMs } from '../../streams/clock/clock.js';
import { noFields } from '../http/fields.js';
import { addRoute } from '../http/route.js';
import { withinDeadline } from '../log/deadline.js';
import type { Services } from '../services.js';

const timeAnswer = Type.Object({ now: Type.String({ format: 'date-time', description: "The log's time." }) });

export function addClockRoutes(app: FastifyInstance, { now, followWall }: Services): void {
  addRoute(app, {
    method: 'GET',
    url: '/v1/clock',
    roles: ['operator'],
    tag: 'Administration',
    operationId: 'getClock',
    summary: 'The time by which rides are stamped and bookings fall due',
    answer: timeAnswer,
    handle: async () => ({ now: isoTime(now()) }),
  });

  addRoute(app, {
    method: 'POST',
    url: '/v1/clock/follow',
    roles: ['operator'],
    needsAdmin: true,
    tag: 'Administration',
    operationId: 'followClock',
    summary: "Move an embedded log's time forward to the machine's clock at once",
    description: 'It cannot be undone: whatever falls due in between happens now. Check the clock first.',
    key: 'optional',
    body: noFields,
    answer: timeAnswer,
    async handle() {
      if (!followWall) throw new InputError("In a cluster the log's time is the brokers'. Set their clocks.");
      if (now() - Date.now() > clockToleranceMs)
        throw new InputError("The machine's clock is behind the log's time, which cannot go back.");
      await withinDeadline(followWall());
      return { now: isoTime(now()) };
    },
  });
}
