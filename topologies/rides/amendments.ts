// Changing what a ride asks for, and what that means for its search or its car.
import { distanceMeters } from '../../geo/distance.js';
import { hasEnded, system, unlabelled } from '../../schemas/entities.js';
import { suits } from '../../schemas/needs.js';
import { lineFor } from '../../schemas/fare.js';
import { changedFields, namedPart, offeredPart } from '../../schemas/fields.js';
import type { AmendRide, Refusal, Ride, RideRecord } from '../../schemas/types.generated.js';
import {
  abandonAttempt,
  beginSearch,
  maxOffersPerRide,
  seekDriver,
  sendOffer,
  unbarred,
} from './attempts.js';
import { isDue } from './bookings.js';
import { zonesOf } from './charges.js';
import { because, handler, invalid } from './command-handler.js';
import { limitBrokenBy } from './own-rides.js';
import { bookedTime, quoteRefusal } from './requests.js';
import type { RideContext } from './state.js';
import { advance, type RideCause } from './transitions.js';

type Change = Partial<Ride>;

const needs = ['vehicleClass', 'seats', 'features'] as const;
const fixedAtStart: readonly string[] = ['pickup', 'pickupAt', ...needs];
/** A car that has arrived is still at a pickup that moves this little. */
const samePlaceMeters = 50;

const priceNeeded: Refusal = { code: 'price-needed', detail: 'The amended trip needs a price.' };

/** What the price depends on. A label does not count. */
function tripOf({ pickup, stops, dropoff, vehicleClass, pickupAt }: Ride): string {
  const places = [pickup, ...stops, dropoff].map((place) => place && unlabelled(place));
  return JSON.stringify([places, vehicleClass?.toLowerCase(), pickupAt]);
}

function pickupShiftMeters({ pickup }: Ride, change: Change): number {
  return pickup && change.pickup ? distanceMeters(pickup, change.pickup) : 0;
}

/** The fields that would differ, with their new values. */
function askedOf(ride: Ride, command: AmendRide, ctx: RideContext): Change {
  const given: Change = namedPart(command, command.given);
  const isNewTime = given.pickupAt !== undefined && given.pickupAt !== ride.pickupAt;
  const asked = isNewTime ? { ...given, pickupAt: bookedTime(command.pickupAt, ctx) } : given;
  return namedPart(asked, changedFields(ride, asked));
}

/** Only the API can price a trip. It is asked to, and sends the command again with the price for that version. */
function withPrice(ride: Ride, asked: Change, command: AmendRide, ctx: RideContext): Change | Refusal {
  const isPriceGiven = command.given.includes('price');
  const isSameTrip = tripOf(ride) === tripOf({ ...ride, ...asked });
  if (isSameTrip && !command.isQuoted && !(isPriceGiven && command.price === null))
    return 'price' in asked
      ? { ...asked, surgeMultiplier: 1, priceLines: lineFor('agreed', asked.price ?? 0) }
      : asked;
  if (command.repricing?.rideVersion !== ride.version) return priceNeeded;
  const { marketId, pricing } = command.repricing;
  const { quoteExpiresAt, ...priced } = pricing;
  return (
    quoteRefusal(pricing, ctx) ?? {
      ...asked,
      ...priced,
      marketId,
      ...zonesOf({ ...ride, ...asked, marketId }, ctx),
    }
  );
}

/** An open offer is withdrawn, since its terms no longer hold. Its driver is asked again if the job is much the same. */
function amendSearch(record: RideRecord, change: Change, why: RideCause, ctx: RideContext): RideRecord {
  const changed: string[] = changedFields(record.ride, change);
  const offered = offeredPart(record.ride);
  if (!changed.some((name) => name in offered || name === 'priority'))
    return advance(record, change, why, ctx);
  const driverId = record.search?.offer?.driverId;
  const free = abandonAttempt(driverId === undefined ? record : unbarred(record), why, ctx);
  const isMuchTheSame =
    pickupShiftMeters(record.ride, change) <= samePlaceMeters &&
    !changed.some((name) => name !== 'pickup' && fixedAtStart.includes(name));
  if (driverId === undefined || !isMuchTheSame || record.offerIds.length >= maxOffersPerRide)
    return seekDriver(free, change, why, ctx);
  const searching = beginSearch(free, change, why, ctx);
  sendOffer(searching, { driverId, actor: system, reason: 'amended' }, ctx);
  return searching;
}

/** A car that no longer suits, or would be tied up too long, is released, and is not barred. */
function amendAssigned(record: RideRecord, change: Change, why: RideCause, ctx: RideContext): RideRecord {
  const { ride } = record;
  const amended = { ...ride, ...change };
  const isUnsuitable =
    needs.some((name) => name in change) && !(ride.vehicle && suits(ride.vehicle, amended));
  const isPutOff = (amended.pickupAt ?? 0) > (ride.pickupAt ?? 0) && !isDue(amended, ctx);
  if (isUnsuitable || isPutOff)
    return seekDriver(abandonAttempt(unbarred(record), why, ctx), change, why, ctx);
  if (pickupShiftMeters(ride, change) <= samePlaceMeters) return advance(record, change, why, ctx);
  const watch = record.watch && { ...record.watch, nearestMeters: null, nearerAt: ctx.now, expectedAt: null };
  return advance({ ...record, watch }, { ...change, status: 'matched', arrivedAt: null }, why, ctx);
}

export const amendRide = handler<AmendRide>((record, command, ctx) => {
  const { ride } = record;
  const asked = askedOf(ride, command, ctx);
  const names = Object.keys(asked);
  if (hasEnded(ride))
    return invalid(
      `${(names.length > 0 ? names : command.given).join(', ') || 'price'} cannot change, since the ride has ended as ${ride.status}.`,
    );
  const fixed = ride.startedAt === null ? [] : names.filter((name) => fixedAtStart.includes(name));
  if (fixed.length > 0) return invalid(`${fixed.join(', ')} cannot change, since the ride has started.`);
  const isLimited = 'pickupAt' in asked && record.isOwn && command.actor.role === 'rider';
  const change =
    (isLimited ? limitBrokenBy({ ...ride, ...asked }, ctx) : null) ?? withPrice(ride, asked, command, ctx);
  if ('code' in change) return change;
  if (changedFields(ride, change).length === 0) return record;

  const why = because('amended', command);
  if (ride.status === 'searching') return amendSearch(record, change, why, ctx);
  if (ride.status === 'matched' || ride.status === 'arrived') return amendAssigned(record, change, why, ctx);
  const isRescheduled = ride.status === 'scheduled' && 'pickupAt' in change;
  return (isRescheduled ? seekDriver : advance)(record, change, why, ctx);
});
