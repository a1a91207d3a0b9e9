import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { rideStatuses } from '../../schemas/entities.js';
import { isoTime, offerJson, rideJson } from '../../schemas/presentation.js';
import type { Ride } from '../../schemas/types.generated.js';
import type { TimelineEvent } from '../../state/views/erasure.js';
import { belongsTo } from '../../state/views/live/projection.js';
import { roles } from '../auth/tokens.js';
import { listOf, ref, timelineItem } from '../http/answers.js';
import * as field from '../http/fields.js';
import { addRoute, type RouteCall } from '../http/route.js';
import { notFound, Problem } from '../problems.js';
import type { Services } from '../services.js';

const defaultLimit = 50;

const listQuery = Type.Partial(
  Type.Object({
    limit: Type.Integer({ minimum: 1, maximum: 1000, default: defaultLimit }),
    cursor: Type.String({ maxLength: 500, description: 'The `nextCursor` of the page before.' }),
    riderId: field.personId,
    driverId: field.personId,
    status: Type.Enum(rideStatuses),
    from: field.timeText,
    to: field.timeText,
  }),
  field.closed,
);

/** A date alone is its start in UTC. The plus of an offset that was not escaped arrives as a space. */
function timeInQuery(value: string | undefined, name: string): number | undefined {
  if (value === undefined) return undefined;
  return field.parseTime(/^[\d-]+$/.test(value) ? `${value}T00:00Z` : value.replace(' ', '+'), name);
}

function timelineJson(event: TimelineEvent): object {
  const { id, actor, reason } = event;
  const blank = { ride: null, offer: null, releasedDriverId: null, choice: null, runnersUp: [] };
  const shared = { id, at: isoTime(event.at), actor, reason, ...blank };
  if (event.type === 'RideEvent') {
    const { cause, ride, releasedDriverId } = event;
    const { status, driverId } = ride;
    return { type: 'ride', status, cause, driverId, ...shared, ride: rideJson(ride), releasedDriverId };
  }
  const { offer, choice, runnersUp } = event;
  const { status, driverId } = offer;
  return {
    type: 'offer',
    status,
    cause: status,
    driverId,
    ...shared,
    offer: offerJson(offer, event.at),
    choice,
    runnersUp,
  };
}

export function addRideReadRoutes(app: FastifyInstance, { access, reads }: Services): void {
  async function visibleRide({
    caller,
    params,
    request,
  }: RouteCall<unknown, unknown, { id: string }>): Promise<Ride> {
    const { role, id } = caller;
    const ride = await reads.ride(field.routableId('ride', params.id, access.partitions));
    if (!ride || (role !== 'operator' && !belongsTo(ride, { role, id }))) throw notFound('ride');
    request.rideId = ride.id;
    return ride;
  }

  addRoute(app, {
    method: 'GET',
    url: '/v1/requests',
    roles,
    operationId: 'listRides',
    tag: 'Rides',
    summary: "One's own rides, newest first",
    description:
      'An operator sees all. `from` is included and `to` is not; both bound `requestedAt`, and may be dates. ' +
      'A page may be short: the list ends when `nextCursor` is null.',
    query: listQuery,
    answer: Type.Object({ items: Type.Array(ref('Ride')), nextCursor: field.nullable(Type.String()) }),
    async handle({ caller, query: { from, to, limit = defaultLimit, ...filters } }) {
      if (caller.role !== 'operator') {
        const own = `${caller.role}Id` as const;
        if ((filters[own] ?? caller.id) !== caller.id) {
          throw new Problem('forbidden', `Only an operator may give another person's ${own}.`);
        }
        filters[own] = caller.id;
      }
      const page = await reads.rides({
        ...filters,
        limit,
        fromMs: timeInQuery(from, 'from'),
        toMs: timeInQuery(to, 'to'),
      });
      return { items: page.items.map(rideJson), nextCursor: page.nextCursor };
    },
  });

  addRoute(app, {
    method: 'GET',
    url: '/v1/requests/:id',
    roles,
    operationId: 'getRide',
    tag: 'Rides',
    summary: 'A ride, for its rider, its driver or an operator',
    params: field.entityParams,
    answer: ref('Ride'),
    problems: ['not-found'],
    handle: async (call) => rideJson(await visibleRide(call)),
  });

  addRoute(app, {
    method: 'GET',
    url: '/v1/requests/:id/timeline',
    roles: ['operator'],
    operationId: 'getTimeline',
    tag: 'Fleet',
    summary: "A ride's transitions and offers, oldest first",
    params: field.entityParams,
    answer: listOf(timelineItem),
    problems: ['not-found'],
    handle: async (call) => ({ items: (await reads.timeline(await visibleRide(call))).map(timelineJson) }),
  });
}
