// Quotes and new requests: the calls that admission control can turn away.
import { createHash } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { type Static, Type } from 'typebox';
import { unlabelled } from '../../schemas/entities.js';
import { lineFor } from '../../schemas/fare.js';
import { changedFields, requestFields, rideDefaults, wholeIfMore } from '../../schemas/fields.js';
import { InputError } from '../../schemas/input-error.js';
import { isoTime } from '../../schemas/presentation.js';
import type { Market, Rules } from '../../schemas/settings.js';
import type { Pricing, RideRequest } from '../../schemas/types.generated.js';
import { clockToleranceMs } from '../../streams/clock/clock.js';
import type { Caller } from '../auth/verifier.js';
import { estimateAnswer, ref } from '../http/answers.js';
import { readRequest, readTrip, requestProperties, tripProperties } from '../http/entity-schemas.js';
import * as field from '../http/fields.js';
import { answerRide } from '../http/ride-answer.js';
import { addRoute } from '../http/route.js';
import { carried } from '../log/commands.js';
import { Problem } from '../problems.js';
import type { Services } from '../services.js';

const maxBookingDays = 400;

const etaQuery = Type.Object(tripProperties, field.closed);

export const quoteText = field.optional(
  Type.String({ maxLength: 65_536, description: 'From `GET /v1/eta`, for the same trip.' }),
);

const requestBody = Type.Object(
  {
    ...requestProperties,
    quote: quoteText,
    riderId: field.optional(field.personId),
  },
  field.closed,
);

type RequestBody = Static<typeof requestBody>;

function riderOf(caller: Caller, { riderId = null }: RequestBody): string {
  if (caller.role !== 'operator') {
    if (riderId === null || riderId === caller.id) return caller.id;
    throw new Problem('forbidden', "Only an operator may give another person's riderId.");
  }
  if (riderId === null) throw new InputError('riderId is missing: an operator says whom the ride is for.');
  return riderId;
}

export function refuseOperatorsFields({ role }: Caller, given: readonly string[]): void {
  const refused = requestFields.find(({ name, operatorOnly }) => operatorOnly && given.includes(name));
  if (refused && role !== 'operator')
    throw new Problem('forbidden', `Only an operator may give ${refused.name}.`);
}

/** No surge applies to an operator's own price. */
export function agreedPricing(price: number | null, { currency }: Market): Pricing {
  return {
    price,
    priceLines: lineFor('agreed', price ?? 0),
    currency,
    surgeMultiplier: 1,
    quoteExpiresAt: null,
  };
}

export function checkBookedTime(pickupAt: number | null, rules: Rules, nowMs: number): void {
  if (pickupAt === null) return;
  if (pickupAt > nowMs + maxBookingDays * 86_400_000)
    throw new InputError(`pickupAt must be at most ${maxBookingDays} days ahead.`);
  // A past time means now, so a log that is far ahead would send a car today for tomorrow's booking.
  if (pickupAt > nowMs || pickupAt - Date.now() <= rules.scheduleLeadSeconds * 1000 + clockToleranceMs)
    return;
  throw new Problem(
    'unavailable',
    `pickupAt is still to come by this server's clock, but past by the log's, which reads ${isoTime(nowMs)}. ` +
      'It cannot be booked until they agree.',
  );
}

/** Stored for a day with each key, so its form must not change. The order of the client's keys does not matter. */
function fingerprintOf(wanted: RideRequest, quote: string | null): string {
  const { pickup, dropoff, vehicleClass, seats, pickupAt } = wanted;
  const features = wanted.features.toSorted();
  const places = [pickup.lat, pickup.lng, dropoff?.lat, dropoff?.lng];
  const spelledOut = {
    pickup: unlabelled(pickup),
    dropoff: dropoff && unlabelled(dropoff),
    vehicleClass,
    seats,
    features,
    pickupAt,
  };
  const fields = [
    places,
    vehicleClass,
    seats,
    features,
    pickupAt,
    quote,
    ...wholeIfMore({ ...wanted, features }, spelledOut),
  ];
  return createHash('sha256').update(JSON.stringify(fields)).digest('base64url').slice(0, 22);
}

export function addRequestRoutes(
  app: FastifyInstance,
  { markets, admission, quoter, commands, reads, now }: Services,
): void {
  addRoute(app, {
    method: 'GET',
    url: '/v1/eta',
    roles: ['rider', 'operator'],
    operationId: 'getEta',
    tag: 'Rides',
    summary: 'The wait, the trip and a signed price',
    description:
      'With `pickupAt`, the price is what a booking for that time would get, and the quote holds for no other.',
    query: etaQuery,
    answer: estimateAnswer,
    problems: ['outside-service-area', 'wrong-region'],
    async handle({ caller, query, request }) {
      const trip = readTrip(query);
      const market = markets.serving(trip.pickup, request.url);
      checkBookedTime(trip.pickupAt, market, now());
      admission.admitQuote({ riderId: caller.id, pickup: trip.pickup, market });
      return quoter.estimate(trip, market, (zoneIds) => reads.queues.current(zoneIds));
    },
  });

  addRoute(app, {
    method: 'POST',
    url: '/v1/requests',
    roles: ['rider', 'operator'],
    operationId: 'requestRide',
    tag: 'Rides',
    summary: 'Ask for a ride, now or at a booked time',
    description: `An operator adds \`riderId\`. \`pickupAt\` is at most ${maxBookingDays} days ahead; a past one means now. To try it, press Authorize and paste what \`hailstream token --role rider --sub rider-1\` prints.`,
    key: 'required',
    body: requestBody,
    status: 201,
    answer: ref('Ride'),
    problems: ['ride-in-progress', 'quote-expired', 'outside-service-area', 'wrong-region'],
    async handle(call) {
      const { caller, actor, body, idempotencyKey, request } = call;
      const riderId = riderOf(caller, body);
      const wanted = readRequest(body);
      refuseOperatorsFields(caller, changedFields<object>(rideDefaults, wanted));
      const { quote = null } = body;
      const market = markets.serving(wanted.pickup, request.url);
      checkBookedTime(wanted.pickupAt, market, now());
      const quoted = quote === null ? null : quoter.redeem(quote, wanted, market);
      const agreed = wanted.price === null ? null : agreedPricing(wanted.price, market);
      admission.admitRequest({ riderId, pickup: wanted.pickup, market });
      const pricing = agreed ?? quoted ?? (await quoter.priceAfresh(wanted, market));
      const reply = await admission.inTurn(market, () =>
        commands.toRides({
          type: 'RequestRide',
          ...wanted,
          actor,
          riderId,
          idempotencyKey,
          fingerprint: fingerprintOf(wanted, quote),
          marketId: market.id,
          pricing,
        }),
      );
      return answerRide(call, carried(reply, 'ride'));
    },
  });
}
