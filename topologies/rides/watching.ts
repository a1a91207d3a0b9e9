// What a ride makes of its car's reports.
import { distanceMeters } from '../../geo/distance.js';
import { isSameVehicle, system } from '../../schemas/entities.js';
import { changedFields } from '../../schemas/fields.js';
import type { CarWatch, DriverClaimed, Progress, RideRecord } from '../../schemas/types.generated.js';
import { travelToPickup } from '../maps.js';
import { alertsOf } from './alerts.js';
import { abandonAttempt, seekDriver } from './attempts.js';
import { type RideContext, save } from './state.js';
import { advance, publishAlerts } from './transitions.js';

/** Less than this could be a parked car's GPS wandering. */
const minGainMeters = 25;

export function watchAfter(
  { ride, watch, wait }: RideRecord,
  { position, heardAt }: Progress,
  ctx: RideContext,
): CarWatch {
  const silentSince =
    ctx.now - heardAt >= ctx.settings.index.notableSilenceMs(ride.marketId) ? heardAt : null;
  const { nearestMeters = null, nearerAt = ctx.now, expectedAt = null } = watch ?? {};
  const watched = { nearestMeters, nearerAt, expectedAt, silentSince };
  // A car with a rider aboard may well be going away.
  if (wait?.isCarBusy) return { ...watched, nearerAt: ctx.now, expectedAt: wait.promisedAt };
  const { pickup, marketId } = ride;
  if (ride.arrivedAt !== null || ride.startedAt !== null || !position || !pickup) return watched;
  const awayMeters = distanceMeters(position, pickup);
  if (awayMeters >= (nearestMeters ?? Infinity) - minGainMeters) return watched;
  const etaMs = (): number =>
    Math.round(1000 * travelToPickup(pickup, marketId, ctx).time(position, pickup).seconds);
  return {
    ...watched,
    nearestMeters: awayMeters,
    nearerAt: ctx.now,
    expectedAt: expectedAt ?? ctx.now + etaMs(),
  };
}

/** For a report from the driver who holds the ride. */
export function watchCar(held: RideRecord, { progress, vehicle }: DriverClaimed, ctx: RideContext): void {
  if (!progress) return;
  const { ride } = held;
  const watch = watchAfter(held, progress, ctx);
  const isNews = !held.watch || changedFields(held.watch, watch).length > 0;
  const record = isNews ? save({ ...held, watch }, ctx) : held;
  const mayLoseRide =
    ride.status === 'matched' &&
    !progress.isAfterPause &&
    ctx.settings.index.market(ride.marketId).redispatchSilentDrivers;
  if (mayLoseRide && alertsOf(record, ctx).includes('driver-silent')) {
    const why = { cause: 'driver-silent', actor: system } as const;
    seekDriver(abandonAttempt(record, why, ctx), {}, why, ctx);
  } else if (vehicle && ride.vehicle && !isSameVehicle(vehicle, ride.vehicle)) {
    advance(record, { vehicle }, { cause: 'vehicle-changed', actor: system }, ctx);
  } else publishAlerts(record, ctx);
}
