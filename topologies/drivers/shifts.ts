// What a driver and the desk say of a driver: the shift, the car, suspension and the phone.
import { isSameVehicle, suits } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { DriverRecord, Refusal, Vehicle } from '../../schemas/types.generated.js';
import { actOnce, type KeyedCommand } from '../once.js';
import { unansweredOffer } from './offers-and-hails.js';
import { failOffer } from './offers.js';
import { type DriverContext, driverRecord } from './state.js';
import { advance, type DriverCause, publicDriver } from './transitions.js';

export const suspendedRefusal: Refusal = {
  code: 'suspended',
  detail: 'An operator has suspended the driver.',
};

interface Shift {
  readonly isOn: boolean;
  readonly vehicle: Vehicle;
}

/** A busy driver stays busy whatever is asked: only the ride can free one. */
function onShift(
  driver: DriverRecord,
  { isOn, vehicle }: Shift,
  { actor }: DriverCause,
  ctx: DriverContext,
): DriverRecord {
  if (driver.status === 'busy') return { ...driver, vehicle, offlineAfterRide: !isOn };
  const offer = unansweredOffer(driver, ctx);
  const keepsOffer = offer && isOn && (suits(vehicle, offer) || isSameVehicle(vehicle, driver.vehicle));
  if (keepsOffer) return { ...driver, vehicle };
  const why = { actor, reason: isOn ? 'changed-vehicle' : 'went-offline' };
  const idleSince = driver.status === 'offline' ? ctx.now : driver.idleSince;
  return {
    ...failOffer(driver, 'declined', why, ctx),
    status: isOn ? 'available' : 'offline',
    vehicle,
    idleSince,
  };
}

function publishIfChanged(wanted: DriverRecord, why: DriverCause, ctx: DriverContext): void {
  const held = ctx.drivers.get(wanted.id);
  const hasSameCar = held && isSameVehicle(wanted.vehicle, held.vehicle);
  const flags = ['status', 'offlineAfterRide', 'suspended', 'vehicleLocked'] as const;
  if (hasSameCar && flags.every((flag) => wanted[flag] === held[flag])) return;
  advance(wanted, {}, why, ctx);
  // The ride names the car, and hears of another with the next report.
  if (!hasSameCar && wanted.lock) ctx.schedule('repeatClaim', wanted.id, ctx.now);
}

export function handler<C extends KeyedCommand & { readonly driverId: string }>(
  rule: (driver: DriverRecord, command: C, ctx: DriverContext) => Refusal | null,
): (command: C, ctx: DriverContext) => void {
  return (command, ctx) => {
    const current = (): DriverRecord => driverRecord(command.driverId, ctx);
    actOnce(
      command,
      () => rule(current(), command, ctx),
      () => ({ driver: publicDriver(current(), ctx) }),
      ctx,
    );
  };
}

export const setStatus = handler<Avro.SetDriverStatus>((driver, command, ctx) => {
  const isOn = command.status === 'available';
  if (isOn && driver.suspended) return suspendedRefusal;
  if (driver.lock && !isOn && !command.afterRide) {
    const detail = `The driver has the ride ${driver.lock.rideId}. Send afterRide to go offline when it ends.`;
    return { code: 'ride-in-progress', detail };
  }
  // Not a refusal, since apps name their car each time they go online. The answer shows the car that counts.
  const keepsCar = driver.vehicleLocked && command.actor.role === 'driver';
  const vehicle = (keepsCar ? null : command.vehicle) ?? driver.vehicle;
  publishIfChanged(onShift(driver, { isOn, vehicle }, command, ctx), command, ctx);
  return null;
});

/** A suspended driver finishes the ride in hand. Lifting a suspension starts no shift. */
export const setProfile = handler<Avro.SetDriverProfile>((driver, command, ctx) => {
  const suspended = command.suspended ?? driver.suspended;
  const vehicleLocked = command.vehicleLocked ?? driver.vehicleLocked;
  const isOn = !suspended && driver.status !== 'offline' && !driver.offlineAfterRide;
  const wanted = onShift(driver, { isOn, vehicle: command.vehicle ?? driver.vehicle }, command, ctx);
  publishIfChanged({ ...wanted, suspended, vehicleLocked }, command, ctx);
  return null;
});

export function setDevice(command: Avro.SetDevice, ctx: DriverContext): void {
  const { driverId, platform, token } = command;
  const register = (): null => {
    ctx.send(topics.deviceTokens, { type: 'DeviceToken', driverId, platform, token });
    return null;
  };
  actOnce(command, register, () => ({}), ctx);
}
