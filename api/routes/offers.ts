import type { FastifyInstance } from 'fastify';
import { offerJson, rideJson } from '../../schemas/presentation.js';
import type { Reply } from '../../schemas/types.generated.js';
import { ref } from '../http/answers.js';
import { entityParams, noFields, reasonOnly, routableId } from '../http/fields.js';
import { addRoute, type RouteCall } from '../http/route.js';
import { carried, type DriverCommand } from '../log/commands.js';
import type { Services } from '../services.js';

const onOffer = { method: 'POST', params: entityParams, problems: ['not-found', 'offer-closed'] } as const;

export function addOfferRoutes(app: FastifyInstance, { access, commands, now }: Services): void {
  async function send(
    { params, request }: RouteCall<unknown, unknown, { id: string }>,
    command: (offerId: string) => DriverCommand,
  ): Promise<Reply> {
    const reply = await commands.toDrivers(command(routableId('offer', params.id, access.partitions)));
    request.rideId = reply.offer?.rideId ?? reply.ride?.id ?? null;
    return reply;
  }

  addRoute(app, {
    ...onOffer,
    url: '/v1/offers/:id/accept',
    roles: ['driver'],
    operationId: 'acceptOffer',
    tag: 'Drivers',
    summary: 'Take an offer, and get the ride once it is assigned',
    body: noFields,
    answer: ref('Ride'),
    async handle(call) {
      const reply = await send(call, (offerId) => ({
        type: 'AcceptOffer',
        driverId: call.caller.id,
        offerId,
      }));
      return rideJson(carried(reply, 'ride'));
    },
  });

  addRoute(app, {
    ...onOffer,
    url: '/v1/offers/:id/decline',
    roles: ['driver'],
    operationId: 'declineOffer',
    tag: 'Drivers',
    summary: 'Turn an offer down',
    body: reasonOnly,
    answer: ref('Offer'),
    async handle(call) {
      const why = { driverId: call.caller.id, reason: call.body.reason || null };
      const reply = await send(call, (offerId) => ({ type: 'DeclineOffer', offerId, ...why }));
      return offerJson(carried(reply, 'offer'), now());
    },
  });

  addRoute(app, {
    ...onOffer,
    url: '/v1/offers/:id/expire',
    roles: ['operator'],
    operationId: 'expireOffer',
    tag: 'Fleet',
    summary: 'End an offer early',
    body: reasonOnly,
    answer: ref('Offer'),
    async handle(call) {
      const why = { actor: call.actor, reason: call.body.reason || null };
      const reply = await send(call, (offerId) => ({ type: 'ExpireOffer', offerId, ...why }));
      return offerJson(carried(reply, 'offer'), now());
    },
  });
}
