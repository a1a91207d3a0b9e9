// One driver: as the driver sees it, and as an operator does.
import type { FastifyInstance } from 'fastify';
import { type Static, Type } from 'typebox';
import { defaultVehicle, newDriver } from '../../schemas/entities.js';
import { driverJson, type DriverJson, rideJson } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { Actor } from '../../schemas/types.generated.js';
import { ref } from '../http/answers.js';
import * as field from '../http/fields.js';
import { addRoute } from '../http/route.js';
import { carried } from '../log/commands.js';
import { withinDeadline } from '../log/deadline.js';
import { notFound } from '../problems.js';
import type { Services } from '../services.js';

const vehicle = Type.Partial(
  Type.Object({ class: field.vehicleClass, seats: field.seats, features: field.features }),
  {
    ...field.closed,
    description: 'Replaces the car. By default it is `standard`, with 4 seats and no features.',
  },
);

const statusBody = Type.Object(
  {
    status: Type.Enum(['available', 'offline']),
    vehicle: field.optional(vehicle),
    afterRide: field.optional(Type.Boolean({ description: "A busy driver goes offline at the ride's end." })),
    reason: field.reason,
  },
  field.closed,
);

const deviceBody = Type.Object(
  { platform: Type.Enum(['apns', 'fcm']), token: field.text(4096, "The platform's push token.") },
  field.closed,
);

const statusChange = {
  method: 'PUT',
  description: 'Going offline declines an open offer. Leaving `vehicle` out keeps it.',
  body: statusBody,
  answer: ref('Driver'),
  problems: ['ride-in-progress', 'invalid-transition'],
} as const;

async function setStatus(
  { commands, now }: Services,
  actor: Actor,
  driverId: string,
  body: Static<typeof statusBody>,
): Promise<DriverJson> {
  const reply = await commands.toDrivers({
    type: 'SetDriverStatus',
    actor,
    driverId,
    status: body.status,
    vehicle: body.vehicle ? { ...defaultVehicle, ...body.vehicle } : null,
    afterRide: body.afterRide ?? false,
    reason: body.reason || null,
  });
  return driverJson(carried(reply, 'driver'), now());
}

export function addDriverRoutes(app: FastifyInstance, services: Services): void {
  const { access, commands, reads, now } = services;
  const own = { roles: ['driver'], tag: 'Drivers' } as const;
  const anyones = { roles: ['operator'], tag: 'Fleet', params: field.personParams } as const;

  addRoute(app, {
    ...own,
    method: 'GET',
    url: '/v1/driver',
    operationId: 'getOwnDriver',
    summary: "One's own status, position, offer and ride",
    answer: ref('Driver'),
    handle: async ({ caller }) => driverJson((await reads.driver(caller.id)) ?? newDriver(caller.id), now()),
  });

  addRoute(app, {
    ...own,
    ...statusChange,
    url: '/v1/driver/status',
    operationId: 'setOwnStatus',
    summary: 'Start or end a shift, or change the car',
    handle: ({ actor, caller, body }) => setStatus(services, actor, caller.id, body),
  });

  addRoute(app, {
    ...own,
    method: 'POST',
    url: '/v1/driver/rides',
    operationId: 'hailRide',
    summary: 'Start a street hail, which has no rider',
    keyed: true,
    body: field.noFields,
    status: 201,
    answer: ref('Ride'),
    problems: ['ride-in-progress', 'invalid-transition', 'not-found'],
    async handle({ caller, idempotencyKey, request }) {
      const ride = carried(
        await commands.toDrivers({ type: 'HailRide', driverId: caller.id, idempotencyKey }),
        'ride',
      );
      request.rideId = ride.id;
      return rideJson(ride);
    },
  });

  addRoute(app, {
    ...own,
    method: 'PUT',
    url: '/v1/driver/device',
    operationId: 'setDevice',
    summary: 'Say where to push offers',
    body: deviceBody,
    status: 204,
    answer: Type.Null(),
    async handle({ caller, body }) {
      const token = { type: 'DeviceToken', driverId: caller.id, ...body } as const;
      await withinDeadline(
        access.log.append([access.codec.record(topics.deviceTokens, token, access.partitions)]),
      );
    },
  });

  addRoute(app, {
    ...anyones,
    method: 'GET',
    url: '/v1/drivers/:id',
    operationId: 'getDriver',
    summary: 'A driver',
    answer: ref('Driver'),
    problems: ['not-found'],
    async handle({ params }) {
      const driver = await reads.driver(params.id);
      if (!driver) throw notFound('driver');
      return driverJson(driver, now());
    },
  });

  addRoute(app, {
    ...anyones,
    ...statusChange,
    url: '/v1/drivers/:id/status',
    operationId: 'setDriverStatus',
    summary: "Change a driver's status or car",
    problems: [...statusChange.problems, 'not-found'],
    handle: ({ actor, params, body }) => setStatus(services, actor, params.id, body),
  });
}
