// A booking's times. A ride that is wanted now is always due, and has no grace.
import { horizonMs } from '../../schemas/matching-settings.js';
import type { Ride } from '../../schemas/types.generated.js';
import type { RideContext } from './state.js';

type Timed = Pick<Ride, 'pickupAt' | 'marketId'>;

/** How often a due booking looks again for room within its rider's limit. */
const waitForRoomMs = 10_000;

function leadMs({ marketId }: Timed, ctx: RideContext): number {
  return ctx.settings.index.market(marketId).scheduleLeadSeconds * 1000;
}

/** When its search begins. */
export function dueAt(ride: Timed, ctx: RideContext): number {
  return (ride.pickupAt ?? -Infinity) - leadMs(ride, ctx);
}

/** From when repositioning counts it. */
export function foreseenAt(ride: Timed, ctx: RideContext): number {
  return dueAt(ride, ctx) - horizonMs;
}

export function isDue(ride: Timed, ctx: RideContext): boolean {
  return dueAt(ride, ctx) <= ctx.now;
}

/** From when the lack of a driver needs a dispatcher. */
export function uncoveredAt(ride: Timed, ctx: RideContext): number {
  return (ride.pickupAt ?? Infinity) - leadMs(ride, ctx) / 2;
}

/** Until then no failure ends it. */
export function graceEndsAt({ pickupAt, marketId }: Timed, ctx: RideContext): number {
  return (pickupAt ?? -Infinity) + ctx.settings.index.market(marketId).bookingGraceSeconds * 1000;
}

/** Sets the one timer for the next moment at which time alone changes a booking. */
export function scheduleBooking(ride: Ride, ctx: RideContext): void {
  const moments = [uncoveredAt(ride, ctx), ride.pickupAt ?? Infinity];
  if (ride.status === 'scheduled')
    moments.push(isDue(ride, ctx) ? ctx.now + waitForRoomMs : dueAt(ride, ctx), graceEndsAt(ride, ctx));
  if (ride.status === 'scheduled' && ctx.settings.index.market(ride.marketId).repositioning.enabled)
    moments.push(foreseenAt(ride, ctx));
  const nextAt = Math.min(...moments.filter((atMs) => atMs > ctx.now));
  if (nextAt === Infinity || ride.endedAt !== null) ctx.unschedule('bookingDue', ride.id);
  else ctx.schedule('bookingDue', ride.id, nextAt);
}
