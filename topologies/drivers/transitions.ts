import { problemOf } from '../../schemas/entities.js';
import { storedDriverPart } from '../../schemas/fields.js';
import { topics } from '../../schemas/topics.js';
import type {
  Actor,
  Driver,
  DriverPosition,
  DriverRecord,
  Offer,
  OfferEvent,
} from '../../schemas/types.generated.js';
import { retire } from '../retirement.js';
import { advertise } from './halo.js';
import { withoutVoidSuggestion } from './moves.js';
import { unansweredOffer } from './offers-and-hails.js';
import type { DriverContext } from './state.js';
import { dueTicket, rankOf, storeDriver } from './tickets.js';

export interface DriverCause {
  readonly actor: Actor;
  readonly reason: string | null;
}

export function byDriver(driverId: string, reason: string | null = null): DriverCause {
  return { actor: { role: 'driver', id: driverId }, reason };
}

export function positionOf(driverId: string, ctx: DriverContext): DriverPosition | null {
  const track = ctx.positions.get(driverId)?.track;
  return track ? { lat: track.lat, lng: track.lng, at: track.seenAtMs, heading: track.heading } : null;
}

export function publicDriver(record: DriverRecord, ctx: DriverContext): Driver {
  const position = positionOf(record.id, ctx);
  const freshSinceMs = ctx.now - ctx.settings.index.longestPositionTtlMs;
  const problem = problemOf({ status: record.status, position }, record.hasVagueFixes, freshSinceMs);
  const offer = unansweredOffer(record, ctx);
  return {
    ...storedDriverPart(record),
    position,
    offer,
    rideId: record.lock?.rideId ?? null,
    nextRideId: record.nextLock?.rideId ?? null,
    problem,
    rank: rankOf(record),
  };
}

/** The only place where a driver's public state changes, so events and supply always follow it. */
export function advance(
  before: DriverRecord,
  change: Partial<DriverRecord>,
  { actor, reason }: DriverCause,
  ctx: DriverContext,
): DriverRecord {
  const changed = { ...before, ...change, version: before.version + 1 };
  const position = ctx.positions.get(changed.id);
  const record = withoutVoidSuggestion({ ...changed, ticket: dueTicket(changed, position?.track, ctx) }, ctx);
  // `before` may already hold part of this change.
  const previousStatus = ctx.drivers.get(record.id)?.status ?? 'offline';
  storeDriver(record, ctx);
  const id = `${record.id}.${record.version}`;
  ctx.send(topics.driverEvents, {
    type: 'DriverEvent',
    id,
    at: ctx.now,
    driver: publicDriver(record, ctx),
    actor,
    reason,
    previousStatus,
  });
  if (position) advertise(record.id, record, position, position, ctx);
  return record;
}

export function publishOffer(
  offer: Offer,
  grounds: DriverCause & Partial<Pick<OfferEvent, 'choice' | 'runnersUp'>>,
  ctx: DriverContext,
): void {
  const { actor, reason, choice = null, runnersUp = [] } = grounds;
  const id = `${offer.id}.${offer.version}`;
  ctx.send(topics.dispatchEvents, {
    type: 'OfferEvent',
    id,
    at: ctx.now,
    offer,
    actor,
    reason,
    choice,
    runnersUp,
  });
}

export function closeOffer(
  open: Offer,
  status: Offer['status'],
  why: DriverCause,
  ctx: DriverContext,
): Offer {
  const offer = { ...open, status, version: open.version + 1 };
  const kept = ctx.offersAndHails.get(offer.id);
  if (kept) ctx.offersAndHails.put(offer.id, { ...kept, offer });
  ctx.unschedule('offerExpiry', offer.id);
  retire(offer.id, ctx);
  publishOffer(offer, why, ctx);
  return offer;
}

/** Each answer counts for a tenth of the rate. */
export function rateAfter({ acceptanceRate }: DriverRecord, accepted: boolean): number {
  return acceptanceRate + 0.1 * (Number(accepted) - acceptanceRate);
}
