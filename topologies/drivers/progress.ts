// What a ride is told of its car. A timer does the looking, so that a heartbeat costs nothing more.
import { worldMarketId } from '../../schemas/settings.js';
import type { Lock, Progress, Reporting } from '../../schemas/types.generated.js';
import type { DriverContext } from './state.js';
import { positionOf } from './transitions.js';

export const reportEveryMs = 30_000;
/** Reports fall due together, so that they share their commits. */
const gridMs = 5000;
/** A report that is only this late keeps its place on the grid. */
const timerSlackMs = 1000;
/** A timer that fires this late has waited for the task to come back. */
export const pauseMs = 10_000;

export function onReportGrid(atMs: number): number {
  return gridMs * Math.ceil((atMs - timerSlackMs) / gridMs);
}

export function progressOf(driverId: string, { reporting, odometer }: Lock, ctx: DriverContext): Progress {
  const position = positionOf(driverId, ctx);
  return {
    position,
    heardAt: Math.max(reporting?.heardAt ?? ctx.now, position?.at ?? 0),
    isAfterPause: reporting !== null && ctx.now - reporting.dueAt > pauseMs,
    meters: odometer && odometer.samples.length > 0 ? odometer.meters : null,
  };
}

/** The next report comes early if a silence could begin to matter before it. */
export function reportingAfter(driverId: string, lock: Lock, ctx: DriverContext): Reporting {
  const { heardAt } = progressOf(driverId, lock, ctx);
  const silentAt = heardAt + Math.ceil(ctx.settings.index.notableSilenceMs(lock.marketId ?? worldMarketId));
  const isSilent = silentAt <= ctx.now;
  const usualAt = onReportGrid(ctx.now + reportEveryMs);
  return { heardAt, isSilent, dueAt: Math.min(usualAt, isSilent ? Infinity : silentAt) };
}
