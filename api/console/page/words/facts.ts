// What is shown of a ride or a driver is also what a form watches for changes.
import { money } from '../../../../schemas/money.js';
import type { Driver, Ride } from '../../../client/index.js';
import { needsText, placeText, surgeText, vehicleText } from './format.js';
import { carStatusNames, rideStatusNames } from './names.js';
import { dateText } from './times.js';

/** By name. One that does not apply is empty or null. */
export type Facts<Value = string> = Readonly<Record<string, Value | null>>;

export function rideFacts(ride: Ride, timeZone: string): Facts {
  const { pickupAt, pickup, dropoff, passenger, price, fare, currency } = ride;
  return {
    Status: rideStatusNames[ride.status],
    Driver: ride.driverId,
    'Reserved for': ride.reservedDriverId,
    'Booked for': pickupAt && dateText(pickupAt, timeZone),
    Pickup: pickup && placeText(pickup),
    Stops: ride.stops.map(placeText).join('\n'),
    'Drop-off': dropoff && placeText(dropoff),
    Passenger: [passenger?.name, passenger?.phone].filter(Boolean).join(', '),
    Note: ride.note,
    Needs: needsText(ride),
    Priority: ride.priority ? 'Served first' : null,
    Price: price === null ? 'On the meter' : money(price, currency) + surgeText(ride.surgeMultiplier),
    Fare: fare === null ? null : money(fare, currency),
  };
}

export function driverFacts(driver: Driver): Facts {
  const shift = driver.offlineAfterRide ? ', until the ride ends' : '';
  return {
    Status: carStatusNames[driver.status] + shift + (driver.suspended ? ', suspended' : ''),
    Car: vehicleText(driver.vehicle) + (driver.vehicleLocked ? ' (set by the desk)' : ''),
    Offer: driver.offer?.rideId ?? null,
    Ride: driver.rideId,
    'Next ride': driver.nextRideId,
  };
}

/** A sentence for each fact that differs. */
export function changesIn(before: Facts, after: Facts): string[] {
  return Object.keys(after).flatMap((name) => {
    const [was, is] = [before[name] || null, after[name] || null];
    if (was === is) return [];
    return was === null ? `${name} is now ${is}.` : `${name} was ${was}, and is now ${is ?? 'none'}.`;
  });
}
