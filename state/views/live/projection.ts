import { hasEnded, newDriver } from '../../../schemas/entities.js';
import type { Driver, DriverPosition, HeartbeatEvent, Ride } from '../../../schemas/types.generated.js';
import { driverOfRide } from '../erasure.js';
import type { Person } from '../views.js';

/** How long an ended ride stays in the live view, and a silent driver in a Redis cell. */
export const liveForMs = 3_600_000;

/**
 * Orders a driver's or a cell's events. Time comes first: it never falls as the version rises, and
 * versions start again when an erased driver's id is used afresh.
 */
export interface Revision {
  readonly at: number;
  readonly version: number;
}

export function supersedes(next: Revision, held: Revision | undefined): boolean {
  return !held || next.at > held.at || (next.at === held.at && next.version >= held.version);
}

/** Among positions of one millisecond, a heartbeat beats a status change's copy, and an erasure both. */
export const positionSources = { statusChange: 0, heartbeat: 1, erasure: 2 } as const;

/** The greater rank wins, and of two equal ones the later to arrive. */
export function positionRank(atMs: number, source: number): number {
  return atMs * 4 + source;
}

export function positionOf({ filtered, seenAt, heading }: HeartbeatEvent): DriverPosition | null {
  return filtered && seenAt !== null ? { lat: filtered.lat, lng: filtered.lng, at: seenAt, heading } : null;
}

export function driverWith(id: string, state: Driver | null, position: DriverPosition | null): Driver | null {
  return state || position ? { ...(state ?? newDriver(id)), position } : null;
}

export function idsAfter(ids: Iterable<string>, afterId: string): string[] {
  return [...ids].filter((id) => id > afterId).sort();
}

export function isLive(ride: Ride, nowMs: number): boolean {
  return !hasEnded(ride) || endOf(ride) >= nowMs - liveForMs;
}

export function endOf(ride: Ride): number {
  return ride.endedAt ?? ride.requestedAt;
}

export function belongsTo(ride: Ride, { role, id }: Person): boolean {
  return (role === 'rider' ? ride.riderId : driverOfRide(ride)) === id;
}

/** Of these rides, the person's last ended one, and then the unfinished ones, oldest first. */
export function currentRides(rides: readonly Ride[], person: Person): Ride[] {
  const own = rides.filter((ride) => belongsTo(ride, person));
  const ended = own.filter(hasEnded).sort((a, b) => endOf(a) - endOf(b) || a.requestedAt - b.requestedAt);
  return [
    ...ended.slice(-1),
    ...own.filter((ride) => !hasEnded(ride)).sort((a, b) => a.requestedAt - b.requestedAt),
  ];
}
