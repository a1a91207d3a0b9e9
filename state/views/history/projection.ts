import type { RideStatus } from '../../../schemas/entities.js';
import { offerWithout, offerWithRiderOf } from '../../../schemas/fields.js';
import { storedValues } from '../../../schemas/stored.js';
import type { Ride } from '../../../schemas/types.generated.js';
import { driverOfRide, peopleIn, peopleOfRide, personKey, type TimelineEvent } from '../erasure.js';
import type { Person, RideQuery, TimeField } from '../views.js';
import type { ListEntry } from './store.js';

/*
 * The lists:
 *   all                     every ride, by request time
 *   all:<status>            rides that reached a rare status
 *   rides:<role>:<id>       a person's rides, with those that a driver has since lost
 *   named:<role>:<id>       other rides whose timeline names the person, which erasure has to find
 *   <time>:all, <time>:rides:<role>:<id>     the same rides by pickupAt or endedAt, if they have one
 */
const allRides = 'all';
/** The others are quickly found in the whole list, being either recent or most of it. */
const rareStatuses: readonly RideStatus[] = ['scheduled', 'cancelled', 'no_driver', 'no_show'];

const ridesOf = (person: Person): string => `rides:${personKey(person)}`;
const namedIn = (person: Person): string => `named:${personKey(person)}`;
const statusLists = (status?: RideStatus): string[] =>
  status && rareStatuses.includes(status) ? [`${allRides}:${status}`] : [];

const laterTimes = ['pickupAt', 'endedAt'] as const;
const byTime = (time: TimeField, list: string): string => (time === 'requestedAt' ? list : `${time}:${list}`);

/** Each with whether its entries can be dated after an erasure, as a booking's are. */
export function listsNaming(person: Person): { list: string; looksAhead: boolean }[] {
  return [
    ...laterTimes.map((time) => ({ list: byTime(time, ridesOf(person)), looksAhead: true })),
    ...[ridesOf(person), namedIn(person)].map((list) => ({ list, looksAhead: false })),
  ];
}

export function isFleetWide(list: string): boolean {
  return list.startsWith(allRides) || laterTimes.some((time) => list === byTime(time, allRides));
}

export function timeOf(
  ride: Ride,
  { timeField = 'requestedAt' }: Pick<RideQuery, 'timeField'>,
): number | null {
  return ride[timeField];
}

/** The shortest list that holds every answer. */
export function listFor({
  riderId,
  everDriverId,
  driverId = everDriverId,
  status,
  timeField = 'requestedAt',
}: Omit<RideQuery, 'limit'>): string {
  if (riderId !== undefined) return byTime(timeField, ridesOf({ role: 'rider', id: riderId }));
  if (driverId !== undefined) return byTime(timeField, ridesOf({ role: 'driver', id: driverId }));
  return (timeField === 'requestedAt' ? statusLists(status)[0] : undefined) ?? byTime(timeField, allRides);
}

export function matches(ride: Ride, query: RideQuery): boolean {
  const { riderId = ride.riderId, driverId = driverOfRide(ride), status = ride.status } = query;
  return ride.riderId === riderId && driverOfRide(ride) === driverId && ride.status === status;
}

export function laterEntriesOf(ride: Ride): ListEntry[] {
  const lists = [allRides, ...peopleOfRide(ride).map(ridesOf)];
  return laterTimes.flatMap((time) => {
    const atMs = ride[time];
    return atMs === null ? [] : lists.map((list) => ({ list: byTime(time, list), atMs, rideId: ride.id }));
  });
}

export function entriesOf(event: TimelineEvent): ListEntry[] {
  if (event.type === 'OfferEvent') {
    const { rideId, offeredAt } = event.offer;
    return peopleIn(event).map((person) => ({ list: namedIn(person), atMs: offeredAt, rideId }));
  }
  const { ride } = event;
  const owners = peopleOfRide(ride).map(ridesOf);
  const others = peopleIn(event).filter((person) => !owners.includes(ridesOf(person)));
  const lists = [allRides, ...statusLists(ride.status), ...owners, ...others.map(namedIn)];
  return [
    ...lists.map((list) => ({ list, atMs: ride.requestedAt, rideId: ride.id })),
    ...laterEntriesOf(ride),
  ];
}

/** What tells an event from the others of its ride. `offerId` is empty for the ride's own. */
export function rowOf(event: TimelineEvent): { rideId: string; offerId: string; version: number } {
  return event.type === 'RideEvent'
    ? { rideId: event.ride.id, offerId: '', version: event.ride.version }
    : { rideId: event.offer.rideId, offerId: event.offer.id, version: event.offer.version };
}

/**
 * An offer is stored without what is the rider's, and shown with its ride's. It can arrive before the ride
 * and does not name the rider, so there would be no telling whether that is an erased person's.
 */
export function withRiderOf(ride: Ride | undefined, event: TimelineEvent): TimelineEvent {
  if (event.type === 'RideEvent') return event;
  return { ...event, offer: ride ? offerWithRiderOf(event.offer, ride) : offerWithout(event.offer, 'rider') };
}

export function parseEvent(json: string): TimelineEvent {
  const parsed = JSON.parse(json) as Partial<TimelineEvent> | null;
  const { rideEvent, offerEvent } = storedValues.history;
  return (parsed?.type === 'OfferEvent' ? offerEvent : rideEvent).read(parsed);
}

export function timelineOf(events: readonly TimelineEvent[]): TimelineEvent[] {
  const ofRide = events
    .filter((event) => event.type === 'RideEvent')
    .sort((a, b) => a.ride.version - b.ride.version);
  const ofOffers = events
    .filter((event) => event.type === 'OfferEvent')
    .sort((a, b) => a.offer.attempt - b.offer.attempt || a.at - b.at || a.offer.version - b.offer.version);
  // Two tasks' clocks stamp these, so each side keeps its own order and time only interleaves them.
  const merged: TimelineEvent[] = [];
  let next = 0;
  for (const event of ofRide) {
    for (let offer = ofOffers[next]; offer; offer = ofOffers[++next]) {
      const ledToIt = event.cause === 'matched' || event.cause === 'search-timed-out';
      if (event === ofRide[0] || offer.at > event.at || (offer.at === event.at && !ledToIt)) break;
      merged.push(offer);
    }
    merged.push(event);
  }
  // An offer had the places that its ride had when it opened.
  const rideBehind = (event: TimelineEvent): Ride | undefined =>
    (ofRide.findLast(({ at }) => event.type === 'OfferEvent' && at <= event.offer.offeredAt) ?? ofRide[0])
      ?.ride;
  return [...merged, ...ofOffers.slice(next)].map((event) => withRiderOf(rideBehind(event), event));
}
