// An offer is answered once, so every repeat gets the first outcome, with or without a key.
import type { FastifyInstance } from 'fastify';
import type { Static } from 'typebox';
import { offerJson } from '../../schemas/presentation.js';
import type { Reply } from '../../schemas/types.generated.js';
import { ref } from '../http/answers.js';
import { entityParams, reasonOnly, routableId } from '../http/fields.js';
import { answerRide } from '../http/ride-answer.js';
import { addRoute, type RouteCall } from '../http/route.js';
import { carried, type DriverCommand } from '../log/commands.js';
import type { Services } from '../services.js';

type OfferCall = RouteCall<Static<typeof reasonOnly>, unknown, { id: string }>;

const onOffer = {
  method: 'POST',
  key: 'optional',
  params: entityParams,
  body: reasonOnly,
  problems: ['not-found', 'offer-closed'],
} as const;
const answering = {
  ...onOffer,
  roles: ['driver', 'operator'],
  tag: 'Drivers',
  description: 'An operator answers for a driver who reports by radio.',
} as const;

function commandFor(
  { caller, actor, body }: OfferCall,
  offerId: string,
  action: 'accept' | 'decline' | 'expire',
): DriverCommand {
  const reason = body.reason || null;
  if (action === 'expire') return { type: 'ExpireOffer', offerId, actor, reason };
  if (caller.role === 'operator')
    return { type: 'AnswerOffer', offerId, actor, reason, accepts: action === 'accept' };
  const own = { driverId: caller.id, offerId };
  return action === 'accept' ? { type: 'AcceptOffer', ...own } : { type: 'DeclineOffer', ...own, reason };
}

export function addOfferRoutes(app: FastifyInstance, { access, commands, now }: Services): void {
  async function send(call: OfferCall, action: Parameters<typeof commandFor>[2]): Promise<Reply> {
    const offerId = routableId('offer', call.params.id, access.partitions);
    const reply = await commands.toDrivers(commandFor(call, offerId, action));
    call.request.rideId = reply.offer?.rideId ?? null;
    return reply;
  }

  addRoute(app, {
    ...answering,
    url: '/v1/offers/:id/accept',
    operationId: 'acceptOffer',
    summary: 'Take an offer, and get the ride once it is assigned',
    answer: ref('Ride'),
    problems: [...onOffer.problems, 'suspended'],
    handle: async (call) => answerRide(call, carried(await send(call, 'accept'), 'ride')),
  });

  addRoute(app, {
    ...answering,
    url: '/v1/offers/:id/decline',
    operationId: 'declineOffer',
    summary: 'Turn an offer down',
    answer: ref('Offer'),
    handle: async (call) => offerJson(carried(await send(call, 'decline'), 'offer'), now()),
  });

  addRoute(app, {
    ...onOffer,
    url: '/v1/offers/:id/expire',
    roles: ['operator'],
    operationId: 'expireOffer',
    tag: 'Fleet',
    summary: 'End an offer early',
    answer: ref('Offer'),
    handle: async (call) => offerJson(carried(await send(call, 'expire'), 'offer'), now()),
  });
}
