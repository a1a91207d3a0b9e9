// A trip's meter. It runs in memory, and each report to the ride stores it with the lock. After a crash the
// refill takes it on from there.
import type { Heartbeat, Lock, Odometer, Track } from '../../schemas/types.generated.js';
import type { FixVerdict } from './gps-filter.js';
import { beforeJump, newOdometer, settled, withPosition } from './odometer.js';
import type { DriverContext } from './state.js';

/** From where the car is, if that is known. */
export function startedMeter(driverId: string, ctx: DriverContext): Odometer {
  const track = ctx.positions.get(driverId)?.track;
  const isFresh = track && ctx.now - track.seenAtMs <= ctx.settings.index.longestPositionTtlMs;
  return isFresh ? withPosition(newOdometer, track, null) : { ...newOdometer, receivedAtMs: ctx.now - 1 };
}

export function runMeter(
  stored: Odometer,
  { driverId, accuracy }: Heartbeat,
  track: Track,
  verdict: FixVerdict,
  ctx: DriverContext,
): void {
  if (verdict !== 'accepted' && verdict !== 'relocated') return;
  const running = ctx.odometers.get(driverId);
  // A refill also goes over positions that the stored reading has counted.
  if (!running && ctx.now <= stored.receivedAtMs) return;
  const odometer = running ?? stored;
  ctx.odometers.put(
    driverId,
    withPosition(verdict === 'relocated' ? beforeJump(odometer) : odometer, track, accuracy),
  );
}

/** The lock with its meter as it stands now. */
export function withMeterRead(driverId: string, lock: Lock, ctx: DriverContext): Lock {
  const odometer = ctx.odometers.get(driverId);
  return lock.odometer && odometer ? { ...lock, odometer: settled(odometer) } : lock;
}
