import { suits } from '../../schemas/entities.js';
import type { DriverRecord, SetDriverStatus, Vehicle } from '../../schemas/types.generated.js';
import { answer, refuse } from '../replies.js';
import { unansweredOffer } from './offers-and-hails.js';
import { failOffer } from './offers.js';
import { type DriverContext, driverRecord } from './state.js';
import { advance, publicDriver } from './transitions.js';

function isSameVehicle(a: Vehicle, b: Vehicle): boolean {
  return (
    a.class === b.class && a.seats === b.seats && JSON.stringify(a.features) === JSON.stringify(b.features)
  );
}

/** A busy driver stays busy whatever is asked: only the ride can free one. */
function afterCommand(driver: DriverRecord, command: SetDriverStatus, ctx: DriverContext): DriverRecord {
  const vehicle = command.vehicle ?? driver.vehicle;
  const goesOffline = command.status === 'offline';
  if (driver.status === 'busy') return { ...driver, vehicle, offlineAfterRide: goesOffline };
  const offer = unansweredOffer(driver, ctx);
  const keepsOffer =
    offer && !goesOffline && (suits(vehicle, offer) || isSameVehicle(vehicle, driver.vehicle));
  if (keepsOffer) return { ...driver, vehicle };
  const why = { actor: command.actor, reason: goesOffline ? 'went-offline' : 'changed-vehicle' };
  const idleSince = driver.status === 'offline' ? ctx.now : driver.idleSince;
  return { ...failOffer(driver, 'declined', why, ctx), status: command.status, vehicle, idleSince };
}

export function setStatus(command: SetDriverStatus, ctx: DriverContext): void {
  const driver = driverRecord(command.driverId, ctx);
  if (driver.lock && command.status === 'offline' && !command.afterRide) {
    const detail = `The driver has the ride ${driver.lock.rideId}. Send afterRide to go offline when it ends.`;
    return refuse(command, 'ride-in-progress', detail, ctx);
  }
  const wanted = afterCommand(driver, command, ctx);
  const isRepeat =
    driver === ctx.drivers.get(driver.id) &&
    wanted.status === driver.status &&
    wanted.offlineAfterRide === driver.offlineAfterRide &&
    isSameVehicle(wanted.vehicle, driver.vehicle);
  answer(command, { driver: publicDriver(isRepeat ? driver : advance(wanted, {}, command, ctx), ctx) }, ctx);
}
