import { hasEnded } from '../../schemas/entities.js';
import { rideDefaults } from '../../schemas/fields.js';
import { topics } from '../../schemas/topics.js';
import type { Ride, RideEvent, RideRecord } from '../../schemas/types.generated.js';
import { Ledger } from '../ledger.js';
import { retire } from '../retirement.js';
import { type RideContext, save } from './state.js';

export type RideCause = Pick<RideEvent, 'cause' | 'actor'> & Partial<Pick<RideEvent, 'reason'>>;

type Essentials = Pick<Ride, 'id' | 'marketId' | 'pickup' | 'vehicleClass' | 'currency'>;

/** A ride at version 0, which its first `advance` publishes. */
export function newRide(given: Essentials & Partial<Ride>, ctx: RideContext): RideRecord {
  const ride: Ride = { ...rideDefaults, version: 0, status: 'scheduled', requestedAt: ctx.now, ...given };
  const lists = { barred: [], formerDrivers: [], offerIds: [], listings: [] };
  return { ride, attempt: 0, search: null, waitingSince: null, requestKey: null, ...lists };
}

/** The only place where a ride changes, so every change has a version and an event. */
export function advance(
  record: RideRecord,
  change: Partial<Ride>,
  why: RideCause,
  ctx: RideContext,
): RideRecord {
  const before = record.ride;
  const ride = { ...before, ...change, version: before.version + 1 };
  ctx.send(topics.rideEvents, {
    type: 'RideEvent',
    id: `${ride.id}.${ride.version}`,
    at: ctx.now,
    ride,
    cause: why.cause,
    actor: why.actor,
    reason: why.reason ?? null,
    releasedDriverId: ride.driverId === null ? before.driverId : null,
  });
  if (!hasEnded(ride)) return save({ ...record, ride }, ctx);

  if (ride.riderId !== null && ctx.liveRideByRider.get(ride.riderId) === ride.id) {
    ctx.liveRideByRider.delete(ride.riderId);
  }
  ctx.unschedule('bookingDue', ride.id);
  retire(ride.id, ctx);
  return save({ ...record, ride, barred: [] }, ctx);
}

export function personKey(role: 'rider' | 'driver', id: string): string {
  return `${role}:${id}`;
}

/** Lets erasure find the ride from the person. */
export function listUnder(record: RideRecord, person: string, ctx: RideContext): RideRecord {
  if (record.listings.some((listing) => listing.person === person)) return record;
  const entry = new Ledger(ctx.ridesByPerson, person).append(record.ride.id);
  return { ...record, listings: [...record.listings, { person, entry }] };
}

export function forgetRide(rideId: string, ctx: RideContext): void {
  const record = ctx.rides.get(rideId);
  if (!record) return;
  for (const { person, entry } of record.listings) new Ledger(ctx.ridesByPerson, person).remove(entry);
  if (record.requestKey !== null) ctx.requestKeys.delete(record.requestKey);
  ctx.rides.delete(rideId);
}
