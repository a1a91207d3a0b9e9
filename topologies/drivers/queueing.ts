// Joining a rank's queue, leaving it, and being moved in it by the desk.
import { system } from '../../schemas/entities.js';
import type { DriverRecord, MoveInRank, SettingsChanged, Track } from '../../schemas/types.generated.js';
import { changeSettings } from '../settings.js';
import { pauseMs } from './progress.js';
import { handler } from './shifts.js';
import type { DriverContext } from './state.js';
import { dueTicket, rankOf, storeDriver, unheardGraceMs } from './tickets.js';
import { advance } from './transitions.js';

/** Only joining and leaving are published. Straying and coming back are not. */
export function reviewTicket(driver: DriverRecord, track: Track | undefined, ctx: DriverContext): void {
  const ticket = dueTicket(driver, track, ctx);
  if (ticket === driver.ticket) return;
  if (ticket?.turn === driver.ticket?.turn) storeDriver({ ...driver, ticket }, ctx);
  else advance(driver, { ticket }, { actor: system, reason: ticket ? 'joined-rank' : 'left-rank' }, ctx);
}

export function reviewAllTickets(ctx: DriverContext): void {
  for (const id of ctx.drivers.index.sorted())
    reviewTicket(ctx.drivers.get(id) as DriverRecord, ctx.positions.get(id)?.track, ctx);
}

export function changeRanks(message: SettingsChanged, ctx: DriverContext): void {
  changeSettings(message, ctx);
  reviewAllTickets(ctx);
}

export function leaveRank(driverId: string, ctx: DriverContext): void {
  const driver = ctx.drivers.get(driverId);
  if (!driver?.ticket || driver.ticket.leavesAt === null) return;
  // The car may have come back while the task was down.
  if (ctx.now - driver.ticket.leavesAt > pauseMs)
    storeDriver({ ...driver, ticket: { ...driver.ticket, leavesAt: ctx.now + unheardGraceMs } }, ctx);
  else advance(driver, { ticket: null }, { actor: system, reason: 'left-rank' }, ctx);
}

export const moveInRank = handler<MoveInRank>((driver, command, ctx) => {
  const { zoneId, turn, obstacle } = command;
  if (!driver.ticket || rankOf(driver)?.zoneId !== zoneId)
    return {
      code: 'invalid-transition',
      detail: `driverId names a driver who is not in the queue of ${zoneId}.`,
    };
  if (obstacle !== null) return { code: 'invalid-transition', detail: obstacle };
  if (turn !== null) advance(driver, { ticket: { ...driver.ticket, turn } }, command, ctx);
  return null;
});
