import type { RideStatus } from '../../../schemas/entities.js';
import { offerWithout, offerWithRiderOf } from '../../../schemas/fields.js';
import { storedValues } from '../../../schemas/stored.js';
import type { Ride } from '../../../schemas/types.generated.js';
import { peopleIn, peopleOfRide, personKey, type TimelineEvent } from '../erasure.js';
import type { Person, RideQuery } from '../views.js';
import type { ListEntry } from './store.js';

/*
 * The lists:
 *   all                     every ride, by request time
 *   all:<status>            rides that reached a rare status
 *   rides:<role>:<id>       a person's rides
 *   named:<role>:<id>       other rides whose timeline names the person, which erasure has to find
 */
const allRides = 'all';
/** The others are quickly found in the whole list, being either recent or most of it. */
const rareStatuses: readonly RideStatus[] = ['scheduled', 'cancelled', 'no_driver', 'no_show'];

const ridesOf = (person: Person): string => `rides:${personKey(person)}`;
const namedIn = (person: Person): string => `named:${personKey(person)}`;
const statusLists = (status?: RideStatus): string[] =>
  status && rareStatuses.includes(status) ? [`${allRides}:${status}`] : [];

export const listsNaming = (person: Person): string[] => [ridesOf(person), namedIn(person)];
export const isFleetWide = (list: string): boolean => list.startsWith(allRides);

/** The shortest list that holds every answer. */
export function listFor({ riderId, driverId, status }: RideQuery): string {
  if (riderId !== undefined) return ridesOf({ role: 'rider', id: riderId });
  if (driverId !== undefined) return ridesOf({ role: 'driver', id: driverId });
  return statusLists(status)[0] ?? allRides;
}

export function matches(ride: Ride, query: RideQuery): boolean {
  const { riderId = ride.riderId, driverId = ride.driverId, status = ride.status } = query;
  return ride.riderId === riderId && ride.driverId === driverId && ride.status === status;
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
  return lists.map((list) => ({ list, atMs: ride.requestedAt, rideId: ride.id }));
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
  const ride = ofRide.at(-1)?.ride;
  return [...merged, ...ofOffers.slice(next)].map((event) => withRiderOf(ride, event));
}
