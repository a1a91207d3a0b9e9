// A driver's plan is the ride in hand and at most one next. A timer keeps it up to date, so a heartbeat costs no more.
import { system } from '../../schemas/entities.js';
import { estimatedFinish } from './finish.js';
import { advertise } from './halo.js';
import { claim } from './locks.js';
import { unansweredOffer } from './offers-and-hails.js';
import { endOffer } from './offers.js';
import { onReportGrid, reportingAfter } from './progress.js';
import type { DriverContext } from './state.js';

const reviewLimitsMs = { least: 10_000, most: 60_000 };
/** An open offer ends once the drop-off is this far beyond what a next ride allows. */
const offerOverrunMs = 60_000;

/** Estimates the drop-off again, and tells the cells or the next ride. */
export function reviewPlan(driverId: string, ctx: DriverContext): void {
  const before = ctx.drivers.get(driverId);
  const { longestNextRideMs } = ctx.settings.index;
  if (!before?.lock?.finish) return;
  if (!before.nextLock && !(before.acceptsNextRide && longestNextRideMs > 0)) return;
  const finish = estimatedFinish(driverId, before.lock, ctx);
  const slackMs = before.nextLock ? 0 : (finish?.freeAt ?? Infinity) - longestNextRideMs - ctx.now;
  const dueAt = onReportGrid(
    ctx.now + Math.min(Math.max(slackMs / 2, reviewLimitsMs.least), reviewLimitsMs.most),
  );
  const driver = { ...before, lock: { ...before.lock, finish } };
  if (driver.nextLock) claim(driver, driver.nextLock, { reply: null }, ctx);
  const nextLock = driver.nextLock && {
    ...driver.nextLock,
    reporting: { ...reportingAfter(driverId, driver.nextLock, ctx), dueAt },
  };
  ctx.drivers.put(driverId, { ...driver, nextLock });
  ctx.schedule('reviewPlan', driverId, dueAt);
  const position = ctx.positions.get(driverId);
  if (position) advertise(driverId, driver, position, position, ctx);
  const offer = unansweredOffer(driver, ctx);
  if (offer && slackMs > offerOverrunMs)
    endOffer(offer.id, 'expired', { actor: system, reason: 'ride-overran' }, ctx);
}
