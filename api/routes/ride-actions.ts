// Commands on an existing ride. The ride's task decides whose it is, from the actor.
import type { FastifyInstance } from 'fastify';
import { type Static, type TSchema, Type } from 'typebox';
import { rideJson } from '../../schemas/presentation.js';
import type { CancelRide } from '../../schemas/types.generated.js';
import { roles } from '../auth/tokens.js';
import { ref } from '../http/answers.js';
import * as field from '../http/fields.js';
import { addRoute, type RouteDefinition } from '../http/route.js';
import { carried, type RideCommand } from '../log/commands.js';
import type { Services } from '../services.js';

interface RideAction<B extends TSchema> extends Pick<
  RouteDefinition<B, never, never>,
  'operationId' | 'summary' | 'roles'
> {
  readonly body: B;
  readonly command: (on: Pick<CancelRide, 'actor' | 'rideId' | 'reason'>, body: Static<B>) => RideCommand;
}

const crew = ['driver', 'operator'] as const;
const fare = Type.Integer({
  minimum: 0,
  maximum: 1e12,
  description: 'In minor units. By default, the price.',
});

export function addRideActionRoutes(app: FastifyInstance, { access, commands }: Services): void {
  function addAction<B extends TSchema>(path: string, { command, ...action }: RideAction<B>): void {
    addRoute(app, {
      ...action,
      method: 'POST',
      url: `/v1/requests/:id/${path}`,
      tag: 'Rides',
      params: field.entityParams,
      answer: ref('Ride'),
      problems: ['not-found', 'invalid-transition'],
      async handle({ actor, params, body, request }) {
        const rideId = (request.rideId = field.routableId('ride', params.id, access.partitions));
        const reason = (body as Static<typeof field.reasonOnly>).reason || null;
        return rideJson(carried(await commands.toRides(command({ actor, rideId, reason }, body)), 'ride'));
      },
    });
  }

  addAction('cancel', {
    roles,
    operationId: 'cancelRide',
    summary: 'End a ride or, as its driver, give it up to another',
    body: field.reasonOnly,
    command: (on) => ({ type: 'CancelRide', ...on }),
  });
  addAction('arrive', {
    roles: crew,
    operationId: 'markArrived',
    summary: 'The driver is at the pickup',
    body: field.reasonOnly,
    command: (on) => ({ type: 'MarkArrived', ...on }),
  });
  addAction('start', {
    roles: crew,
    operationId: 'startRide',
    summary: 'The rider is in the car',
    body: field.reasonOnly,
    command: (on) => ({ type: 'StartRide', ...on }),
  });
  addAction('no-show', {
    roles: crew,
    operationId: 'markNoShow',
    summary: 'The driver arrived and the rider did not come',
    body: field.reasonOnly,
    command: (on) => ({ type: 'MarkNoShow', ...on }),
  });
  addAction('complete', {
    roles: crew,
    operationId: 'completeRide',
    summary: 'The rider has been dropped off',
    body: Type.Object({ fare: field.optional(fare), reason: field.reason }, field.closed),
    command: (on, body) => ({ type: 'CompleteRide', ...on, fare: body.fare ?? null }),
  });
  addAction('assign', {
    roles: ['operator'],
    operationId: 'assignDriver',
    summary: 'Release any driver and offer the ride to this one, however far',
    body: Type.Object({ driverId: field.personId, reason: field.reason }, field.closed),
    command: (on, { driverId }) => ({ type: 'AssignDriver', ...on, driverId }),
  });
}
