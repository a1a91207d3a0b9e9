import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { namedPart, requestedPart } from '../../schemas/fields.js';
import { InputError } from '../../schemas/input-error.js';
import { marketById } from '../../schemas/settings.js';
import type { AmendRide, Repricing, Ride } from '../../schemas/types.generated.js';
import { ref } from '../http/answers.js';
import { amendmentProperties, readAmendment } from '../http/entity-schemas.js';
import * as field from '../http/fields.js';
import { answerRide } from '../http/ride-answer.js';
import { addRoute } from '../http/route.js';
import { carried } from '../log/commands.js';
import { Problem } from '../problems.js';
import type { Services } from '../services.js';
import { agreedPricing, checkBookedTime, quoteText, refuseOperatorsFields } from './requests.js';

const maxPricings = 4;

const amendmentBody = Type.Object(
  { ...amendmentProperties, quote: quoteText, riderId: field.optional(field.personId), reason: field.reason },
  field.closed,
);

type Amendment = ReturnType<typeof readAmendment>;

async function reprice(
  { markets, quoter }: Services,
  ride: Ride,
  amendment: Amendment,
  quote: string | null,
): Promise<Repricing> {
  const asked: Partial<AmendRide> = namedPart(amendment, amendment.given);
  const { pickup, ...rest } = requestedPart({ ...ride, ...asked, price: amendment.price });
  const market = asked.pickup
    ? markets.servingHere(asked.pickup)
    : marketById(markets.settings, ride.marketId);
  const about = { rideVersion: ride.version, marketId: market.id };
  // A street hail may have begun at no known place.
  if (rest.price !== null || !pickup) return { ...about, pricing: agreedPricing(rest.price, market) };
  const trip = { ...rest, pickup, startedAt: ride.startedAt };
  return {
    ...about,
    pricing: quote === null ? await quoter.priceAfresh(trip, market) : quoter.redeem(quote, trip, market),
  };
}

export function addAmendmentRoute(app: FastifyInstance, services: Services): void {
  const { access, commands, markets, reads, now } = services;
  addRoute(app, {
    method: 'PATCH',
    url: '/v1/requests/:id',
    roles: ['rider', 'operator'],
    operationId: 'amendRide',
    tag: 'Rides',
    summary: 'Change a booking, or a ride under way',
    description:
      'A field that is given replaces the old one whole, and null clears it. Pickup, time and needs can change until ' +
      'the ride starts, and the rest until it ends. A changed route, class or time is priced afresh, unless `price` ' +
      'or a `quote` is given.',
    key: 'optional',
    versioned: true,
    params: field.entityParams,
    body: amendmentBody,
    answer: ref('Ride'),
    problems: [
      'not-found',
      'invalid-transition',
      'ride-in-progress',
      'quote-expired',
      'outside-service-area',
    ],
    async handle(call) {
      const { caller, actor, key, ifVersion, body } = call;
      const rideId = (call.request.rideId = field.routableId('ride', call.params.id, access.partitions));
      const amendment = readAmendment(body);
      const { quote = null, riderId = null } = body;
      refuseOperatorsFields(caller, amendment.given);
      checkBookedTime(amendment.pickupAt, markets.settings, now());
      if (
        riderId !== null &&
        riderId !== (caller.role === 'rider' ? caller.id : ((await reads.ride(rideId))?.riderId ?? riderId))
      )
        throw new InputError('riderId cannot change. Cancel the ride, and book another.');
      const command = {
        ...amendment,
        actor,
        rideId,
        key,
        ifVersion,
        reason: body.reason || null,
        isQuoted: quote !== null,
      };

      // The task says whether a price is needed, and for which ride, so no view has to be up to date.
      let repricing: Repricing | null = null;
      for (let pricings = 0; pricings <= maxPricings; pricings++) {
        const reply = await commands.toRides({ type: 'AmendRide', ...command, repricing });
        if (!reply.refusal) return answerRide(call, carried(reply, 'ride'));
        repricing = await reprice(services, carried(reply, 'ride'), amendment, quote);
      }
      throw new Problem('unavailable', 'The ride kept changing while it was being priced. Repeat the call.');
    },
  });
}
