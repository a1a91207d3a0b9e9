// Commands on a ride that call here first, for what only the driver's task knows. The ride decides and answers.
import { noAttempt } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type {
  AssignDriver,
  DriverRecord,
  ReadMeter,
  ReportNoShow,
  VetDriver,
} from '../../schemas/types.generated.js';
import { startedMeter, withMeterRead } from './meter.js';
import { progressOf } from './progress.js';
import type { DriverContext } from './state.js';
import { positionOf } from './transitions.js';

/** Long enough for the ride to send its offer, or its release. */
const earmarkMs = 3000;

export function isEarmarkedForAnother(
  { earmark }: DriverRecord,
  rideId: string,
  ctx: DriverContext,
): boolean {
  return earmark !== null && earmark.rideId !== rideId && earmark.untilMs > ctx.now;
}

function standingOf(
  driver: DriverRecord | undefined,
  rideId: string,
  ctx: DriverContext,
): AssignDriver['standing'] {
  if (!driver) return 'unknown';
  if (driver.suspended) return 'suspended';
  if (driver.status !== 'available') return driver.status;
  return isEarmarkedForAnother(driver, rideId, ctx) ? 'offered' : 'free';
}

/** A free driver is kept free, so that the ride does not give up its car for one that has just gone. */
export function vetDriver({ reserve, ...command }: VetDriver, ctx: DriverContext): void {
  const { driverId, rideId } = command;
  const driver = ctx.drivers.get(driverId);
  const standing = standingOf(driver, rideId, ctx);
  if (driver && standing === 'free' && !reserve)
    ctx.drivers.put(driverId, { ...driver, earmark: { rideId, untilMs: ctx.now + earmarkMs } });
  ctx.send(topics.ridesInbox, { ...command, type: reserve ? 'ReserveRide' : 'AssignDriver', standing });
}

export function forwardNoShow({ driverId, ...command }: ReportNoShow, ctx: DriverContext): void {
  ctx.send(topics.ridesInbox, { ...command, type: 'MarkNoShow', position: positionOf(driverId, ctx) });
}

/** The meter runs from the first attempt to start. The ride counts from the reading of the one that it takes. */
export function readMeter({ driverId, step, fare, ...command }: ReadMeter, ctx: DriverContext): void {
  const driver = ctx.drivers.get(driverId);
  let lock = driver?.lock?.rideId === command.rideId ? withMeterRead(driverId, driver.lock, ctx) : null;
  const attemptInHand = lock?.attempt ?? noAttempt;
  if (step === 'arrive')
    return ctx.send(topics.ridesInbox, { ...command, type: 'MarkArrived', attemptInHand });
  if (step === 'complete') {
    const progress = lock && progressOf(driverId, lock, ctx);
    return ctx.send(topics.ridesInbox, { ...command, type: 'CompleteRide', fare, progress });
  }
  if (driver && lock && !lock.odometer) {
    lock = { ...lock, odometer: startedMeter(driverId, ctx) };
    ctx.drivers.put(driverId, { ...driver, lock });
  }
  ctx.send(topics.ridesInbox, {
    ...command,
    type: 'StartRide',
    meters: lock?.odometer?.meters ?? null,
    attemptInHand,
  });
}
