// Alerts are worked out afresh at each change and each look, so none outlives its cause.
import { hasEnded } from '../../schemas/entities.js';
import type { Ride, RideRecord } from '../../schemas/types.generated.js';
import { dueAt, uncoveredAt } from './bookings.js';
import type { RideContext } from './state.js';

const stoppedAfterMs = 5 * 60_000;

export function silenceMs({ watch }: RideRecord, ctx: RideContext): number {
  return ctx.now - (watch?.silentSince ?? ctx.now);
}

export function alertsOf(record: RideRecord, ctx: RideContext): Ride['alerts'] {
  const { ride, watch } = record;
  if (hasEnded(ride)) return [];
  const alerts: Ride['alerts'][number][] = [];
  const isAwaited = ride.arrivedAt === null && ride.startedAt === null;
  if (ride.driverId === null && uncoveredAt(ride, ctx) <= ctx.now) alerts.push('uncovered');
  if (isAwaited && (ride.pickupAt ?? Infinity) <= ctx.now) alerts.push('late');
  if (!watch) return alerts;
  // A car that was assigned early need not set out before the booking is due.
  const stillMs = ctx.now - Math.max(watch.nearerAt, dueAt(ride, ctx));
  if (silenceMs(record, ctx) >= ctx.settings.index.market(ride.marketId).silentDriverSeconds * 1000)
    alerts.push('driver-silent');
  else if (isAwaited && stillMs >= stoppedAfterMs) alerts.push('driver-stopped');
  return alerts;
}
