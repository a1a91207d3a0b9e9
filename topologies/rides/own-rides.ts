// Limits on the rides that a rider asks for. An operator's rides for that rider are not counted.
import { hasEnded, vanishedAfterMs } from '../../schemas/entities.js';
import type { Refusal, Ride, RideRecord } from '../../schemas/types.generated.js';
import { silenceMs } from './alerts.js';
import { isDue } from './bookings.js';
import type { RideContext } from './state.js';

const limits = { active: 3, booked: 100 } as const;
const wording = { active: 'rides searching or under way', booked: 'bookings' } as const;

type Phase = keyof typeof limits;

function phaseOf(ride: Ride): Phase | null {
  if (ride.version === 0 || hasEnded(ride)) return null;
  return ride.status === 'scheduled' ? 'booked' : 'active';
}

/** The lists only suggest, since an earlier release may have moved a ride on without them. */
function ridesIn(phase: Phase, ids: readonly string[], ctx: RideContext): RideRecord[] {
  return ids.flatMap((id) => ctx.rides.get(id) ?? []).filter(({ ride }) => phaseOf(ride) === phase);
}

function listed(phase: Phase, riderId: string, ctx: RideContext): readonly string[] {
  return ctx.ownRides.get(`${phase}:${riderId}`)?.ids ?? [];
}

const hasVanished = (record: RideRecord, ctx: RideContext): boolean =>
  silenceMs(record, ctx) >= vanishedAfterMs;

/** Why the rider cannot have this ride as it would now be, beside the others. */
export function limitBrokenBy(ride: Ride, ctx: RideContext): Refusal | null {
  const riderId = ride.riderId ?? '';
  const live = ride.pickupAt === null ? ctx.rides.get(ctx.liveRideByRider.get(riderId) ?? '') : undefined;
  if (live && live.ride.id !== ride.id && !hasVanished(live, ctx))
    return { code: 'ride-in-progress', detail: `The rider already has the live ride ${live.ride.id}.` };
  const phase = isDue(ride, ctx) ? 'active' : 'booked';
  const ids = listed(phase, riderId, ctx);
  if (ids.includes(ride.id) || ids.length < limits[phase]) return null;
  if (ridesIn(phase, ids, ctx).filter((record) => !hasVanished(record, ctx)).length < limits[phase])
    return null;
  return { code: 'ride-in-progress', detail: `A rider may have ${limits[phase]} ${wording[phase]} at once.` };
}

/** Keeps the lists in step with one change of a ride. */
export function countOwnRide(before: Ride, { ride, isOwn }: RideRecord, ctx: RideContext): void {
  const { id, riderId } = ride;
  if (riderId === null) return;
  const isLive = (each: Ride): boolean => phaseOf(each) !== null && each.pickupAt === null;
  if (isOwn && isLive(ride) && !isLive(before)) ctx.liveRideByRider.put(riderId, id);
  if (!isLive(ride) && ctx.liveRideByRider.get(riderId) === id) ctx.liveRideByRider.delete(riderId);

  const [from, to] = [phaseOf(before), phaseOf(ride)];
  if (!isOwn || from === to) return;
  if (from) {
    const ids = listed(from, riderId, ctx).filter((each) => each !== id);
    if (ids.length > 0) ctx.ownRides.put(`${from}:${riderId}`, { ids });
    else ctx.ownRides.delete(`${from}:${riderId}`);
  }
  if (to) ctx.ownRides.put(`${to}:${riderId}`, { ids: [...listed(to, riderId, ctx), id] });
}

export function forgetOwnRides(riderId: string, ctx: RideContext): void {
  for (const phase of Object.keys(limits)) ctx.ownRides.delete(`${phase}:${riderId}`);
}
