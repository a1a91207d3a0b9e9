// One driver: as the driver sees it, and as an operator does.
import type { FastifyInstance } from 'fastify';
import { type Static, Type } from 'typebox';
import { defaultVehicle, newDriver } from '../../schemas/entities.js';
import { driverJson, type DriverJson } from '../../schemas/presentation.js';
import type { Driver, Reply, Vehicle } from '../../schemas/types.generated.js';
import { ref } from '../http/answers.js';
import * as field from '../http/fields.js';
import { answerRide } from '../http/ride-answer.js';
import { addRoute, type RouteCall } from '../http/route.js';
import { carried } from '../log/commands.js';
import { notFound } from '../problems.js';
import type { Services } from '../services.js';

const vehicle = Type.Partial(
  Type.Object({
    class: field.vehicleClass,
    seats: field.seats,
    features: field.features,
    alsoServes: Type.Array(field.text(64, 'Another class whose rides it takes.'), { maxItems: 32 }),
  }),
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
    acceptsNextRide: field.optional(
      Type.Boolean({
        description:
          'Whether the app can show an offer during a ride. A driver who leaves it out says no. An operator who does changes nothing.',
      }),
    ),
    reason: field.reason,
  },
  field.closed,
);

const profileBody = Type.Object(
  {
    suspended: field.optional(
      Type.Boolean({ description: 'Ends the shift, after any ride in hand, and bars another.' }),
    ),
    vehicle: field.optional(vehicle),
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
  key: 'optional',
  description:
    "Going offline declines an open offer, and hands back a next ride. Leaving `vehicle` out keeps it, and a driver's own is passed over while " +
    '`vehicleLocked` is true.',
  body: statusBody,
  answer: ref('Driver'),
  problems: ['ride-in-progress', 'invalid-transition', 'suspended'],
} as const;

function vehicleIn(given: Static<typeof vehicle> | null | undefined): Vehicle | null {
  return given ? { ...defaultVehicle, ...given } : null;
}

export async function driverIn(reply: Reply, { markets, reads, now }: Services): Promise<DriverJson> {
  const [driver] = await reads.withPlaces([markets.withProblem(carried(reply, 'driver'), now())]);
  return driverJson(driver as Driver, now());
}

async function setStatus(
  services: Services,
  driverId: string,
  { actor, key, body }: RouteCall<Static<typeof statusBody>, unknown, unknown>,
): Promise<DriverJson> {
  const reply = await services.commands.toDrivers({
    type: 'SetDriverStatus',
    actor,
    key,
    driverId,
    status: body.status,
    vehicle: vehicleIn(body.vehicle),
    afterRide: body.afterRide ?? false,
    acceptsNextRide: body.acceptsNextRide ?? (actor.role === 'driver' ? false : null),
    reason: body.reason || null,
  });
  return driverIn(reply, services);
}

export function addDriverRoutes(app: FastifyInstance, services: Services): void {
  const { commands, reads, now } = services;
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
    handle: (call) => setStatus(services, call.caller.id, call),
  });

  addRoute(app, {
    ...own,
    method: 'POST',
    url: '/v1/driver/rides',
    operationId: 'hailRide',
    summary: 'Start a street hail, which has no rider',
    key: 'required',
    body: field.noFields,
    status: 201,
    answer: ref('Ride'),
    problems: ['ride-in-progress', 'invalid-transition', 'not-found', 'suspended'],
    async handle(call) {
      const { caller, idempotencyKey } = call;
      const reply = await commands.toDrivers({ type: 'HailRide', driverId: caller.id, idempotencyKey });
      return answerRide(call, carried(reply, 'ride'));
    },
  });

  addRoute(app, {
    ...own,
    method: 'PUT',
    url: '/v1/driver/device',
    operationId: 'setDevice',
    summary: 'Say where to push offers',
    key: 'optional',
    body: deviceBody,
    status: 204,
    answer: Type.Null(),
    async handle({ caller, key, body }) {
      await commands.toDrivers({ type: 'SetDevice', driverId: caller.id, key, ...body });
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
    handle: (call) => setStatus(services, call.params.id, call),
  });

  addRoute(app, {
    ...anyones,
    method: 'PUT',
    url: '/v1/drivers/:id/profile',
    operationId: 'setDriverProfile',
    summary: 'Suspend a driver, or set the car',
    description:
      'What is left out stays as it is. A `vehicle` set here is one that the driver cannot change, until it is set ' +
      'to null. A driver who is not yet known is created, offline.',
    key: 'optional',
    body: profileBody,
    answer: ref('Driver'),
    async handle({ actor, key, params, body }) {
      const reply = await commands.toDrivers({
        type: 'SetDriverProfile',
        actor,
        key,
        driverId: params.id,
        suspended: body.suspended ?? null,
        vehicleLocked: body.vehicle === undefined ? null : body.vehicle !== null,
        vehicle: vehicleIn(body.vehicle),
        reason: body.reason || null,
      });
      return driverIn(reply, services);
    },
  });
}
