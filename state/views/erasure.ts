import { offerWithout, rideWithout } from '../../schemas/fields.js';
import type { Actor, Erasure, OfferEvent, Ride, RideEvent } from '../../schemas/types.generated.js';
import type { Person } from './views.js';

export type TimelineEvent = RideEvent | OfferEvent;

/** When each erased person was last erased, by `personKey`. */
export type Markers = ReadonlyMap<string, number>;

export function personKey({ role, id }: Person): string {
  return `${role}:${id}`;
}

function isErased(markers: Markers, role: string, id: string | null, beganAtMs: number): boolean {
  return id !== null && beganAtMs <= (markers.get(`${role}:${id}`) ?? -Infinity);
}

/** A ride never has both a driver and a reserved one. */
export function driverOfRide({ driverId, reservedDriverId }: Ride): string | null {
  return driverId ?? reservedDriverId;
}

export function peopleOfRide(ride: Ride): Person[] {
  return [...named('rider', ride.riderId), ...named('driver', driverOfRide(ride))];
}

/** Everyone whom the event names, once for each time that it does. */
export function peopleIn(event: TimelineEvent): Person[] {
  const { role, id } = event.actor;
  const actor = role === 'rider' || role === 'driver' ? named(role, id) : [];
  if (event.type === 'RideEvent') {
    return [...actor, ...peopleOfRide(event.ride), ...named('driver', event.releasedDriverId)];
  }
  const weighed = [event.offer, event.choice, ...event.runnersUp];
  return [...actor, ...weighed.flatMap((each) => named('driver', each?.driverId ?? null))];
}

function named(role: Person['role'], id: string | null): Person[] {
  return id === null ? [] : [{ role, id }];
}

/** Removes what is personal to erased people. An untouched ride is returned as it is. */
export function eraseFromRide(ride: Ride, markers: Markers): Ride {
  const riderGoes = isErased(markers, 'rider', ride.riderId, ride.requestedAt);
  const driverGoes = isErased(markers, 'driver', driverOfRide(ride), ride.matchedAt ?? ride.requestedAt);
  const rest = riderGoes ? rideWithout(ride, 'rider') : ride;
  return driverGoes ? rideWithout(rest, 'driver') : rest;
}

/** What an offer tells of its rider is left alone, since it is never stored with it. */
export function eraseFromEvent(event: TimelineEvent, markers: Markers): TimelineEvent {
  if (markers.size === 0) return event;
  const driverGoes = (id: string | null, atMs = event.at): boolean => isErased(markers, 'driver', id, atMs);
  if (event.type === 'OfferEvent') {
    const { offer, choice } = event;
    return {
      ...event,
      ...eraseFromCause(event, markers, offer.offeredAt, false),
      offer: driverGoes(offer.driverId, offer.offeredAt) ? offerWithout(offer, 'driver') : offer,
      choice: choice && driverGoes(choice.driverId) ? null : choice,
      runnersUp: event.runnersUp.filter(({ driverId }) => !driverGoes(driverId)),
    };
  }
  const ride = eraseFromRide(event.ride, markers);
  const actorBeganAtMs = event.actor.role === 'rider' ? ride.requestedAt : (ride.matchedAt ?? event.at);
  return {
    ...event,
    ...eraseFromCause(event, markers, actorBeganAtMs, ride.riderId !== event.ride.riderId),
    ride,
    releasedDriverId: driverGoes(event.releasedDriverId) ? null : event.releasedDriverId,
  };
}

/** A reason in somebody's own words can name a person or a place, so it goes too. The engine's codes stay. */
function eraseFromCause(
  { actor, reason }: TimelineEvent,
  markers: Markers,
  beganAtMs: number,
  riderGoes: boolean,
): { actor: Actor; reason: string | null } {
  if (isErased(markers, actor.role, actor.id, beganAtMs))
    return { actor: { ...actor, id: null }, reason: null };
  const isCode = actor.role === 'system' || reason === 'rider-erased';
  return { actor, reason: riderGoes && !isCode ? null : reason };
}

export interface ErasureAwareStore {
  markers(people: readonly Person[]): Promise<Markers>;
  /** Removes the person from everything that is already stored. */
  sweep(erasure: Omit<Erasure, 'type'>): Promise<void>;
}

/**
 * Runs `write` with the markers of these people, for a store that several processes write. An erasure
 * stores its marker and then sweeps; a write lands and then looks again. So one of them sees the other.
 */
export async function writeObeyingMarkers(
  store: ErasureAwareStore,
  people: readonly Person[],
  write: (markers: Markers) => Promise<void>,
): Promise<void> {
  const distinct = [...new Map(people.map((person) => [personKey(person), person])).values()];
  const before = await store.markers(distinct);
  await write(before);
  const after = await store.markers(distinct);
  for (const person of distinct) {
    const erasedAt = after.get(personKey(person));
    if (erasedAt !== undefined && erasedAt !== before.get(personKey(person)))
      await store.sweep({ ...person, erasedAt });
  }
}

/** Pairs people with the times read for them, leaving out those who have none. */
export function markersFrom(
  people: readonly Person[],
  times: readonly (string | null | undefined)[],
): Markers {
  return new Map(
    people.flatMap((person, index) => (times[index] ? [[personKey(person), Number(times[index])]] : [])),
  );
}
