// What a row says of a ride, a driver or a rank.
import type { Driver, Ride } from '../../../client/index.js';
import type { Host, Item } from '../host.js';
import { amountText, riderText, vehicleText } from '../words/format.js';
import { alertNames, carStatusNames, problemNames, rideStatusNames, wordsFor } from '../words/names.js';
import { shortTimeText } from '../words/times.js';

export interface RowText {
  readonly title: string;
  readonly tone: string;
  readonly badge: string;
  readonly details: readonly string[];
  readonly aside: string;
}

function rideRow({ rulebook }: Host, ride: Ride): RowText {
  const { status, alerts, driverId, reservedDriverId, pickup, pickupAt, requestedAt } = ride;
  const time = shortTimeText(pickupAt ?? requestedAt, rulebook.timeZoneOf(ride));
  const car = driverId ?? (reservedDriverId && `reserved for ${reservedDriverId}`);
  return {
    title: riderText(ride),
    tone: alerts.length > 0 ? 'alert' : status,
    badge: alerts.map((alert) => wordsFor(alertNames, alert)).join(', ') || rideStatusNames[status],
    details: [pickupAt ? `for ${time}` : time, car ?? [], pickup?.label ?? []].flat(),
    aside: amountText(ride),
  };
}

function driverRow({ id, status, suspended, problem, vehicle, rank }: Driver): RowText {
  return {
    title: id,
    tone: suspended || problem ? 'alert' : status,
    badge: suspended
      ? 'Suspended'
      : carStatusNames[status] + (problem ? `, ${wordsFor(problemNames, problem).toLowerCase()}` : ''),
    details: [vehicleText(vehicle), rank ? `at ${rank.zoneId}` : []].flat(),
    aside: 'Driver',
  };
}

/** Null for what the page no longer knows. */
export function rowTextOf(host: Host, { kind, id }: Item): RowText | null {
  if (kind === 'rank')
    return {
      title: id,
      tone: 'available',
      badge: `${host.queues.get(id) ?? 0} queued`,
      details: [],
      aside: 'Rank',
    };
  if (kind === 'driver') {
    const driver = host.roster.get(id);
    return driver ? driverRow(driver) : null;
  }
  const ride = host.rides.get(id);
  return ride ? rideRow(host, ride) : null;
}
