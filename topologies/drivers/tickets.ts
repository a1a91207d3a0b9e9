// A car's ticket is its claim on a rank's queue. A busy car keeps it out of sight, in case the ride falls through.
import { areaContains } from '../../geo/areas.js';
import { turnAt } from '../../schemas/turns.js';
import type { DriverRecord, RankPlace, Ticket, Track } from '../../schemas/types.generated.js';
import type { DriverContext } from './state.js';

/** A car whose track is lost, by silence or by an outage, has at least this long to be heard again. */
export const unheardGraceMs = 60_000;
const maxGridMs = 5000;

/** A little late, so that cars which leave at about one time share a tick and a commit. */
function endOfGrace(graceMs: number, ctx: DriverContext): number {
  const gridMs = Math.min(maxGridMs, Math.ceil(graceMs / 20) || 1);
  return gridMs * Math.ceil((ctx.now + graceMs) / gridMs);
}

/** The ticket that the driver's status and position call for. It is the same object if that is the one held. */
export function dueTicket(
  { id, status, ticket }: DriverRecord,
  track: Track | undefined,
  ctx: DriverContext,
): Ticket | null {
  const { ranks, longestPositionTtlMs } = ctx.settings.index;
  if (status === 'offline') return null;
  const held = ticket && ranks.get(ticket.zoneId);
  if (held) {
    const isAway = status !== 'busy' && !(track && areaContains(held.waitingArea, track));
    if (isAway === (ticket.leavesAt !== null)) return ticket;
    const graceMs = track ? held.graceMs : Math.max(held.graceMs, unheardGraceMs);
    return { ...ticket, leavesAt: isAway ? endOfGrace(graceMs, ctx) : null };
  }
  const mayJoin = status === 'available' && track && ctx.now - track.seenAtMs <= longestPositionTtlMs;
  const rank = mayJoin ? ranks.waitingAt(track) : undefined;
  if (!rank) return null;
  return {
    zoneId: rank.zoneId,
    since: ctx.now,
    turn: turnAt(ctx.now, ctx.digest(`${ctx.now}:${id}`)),
    leavesAt: null,
  };
}

/** Stores the driver, and keeps the timer in step with the ticket. */
export function storeDriver(driver: DriverRecord, ctx: DriverContext): void {
  const leavesAt = driver.ticket?.leavesAt ?? null;
  if (leavesAt !== null) ctx.schedule('leaveRank', driver.id, leavesAt);
  else if (ctx.drivers.get(driver.id)?.ticket) ctx.unschedule('leaveRank', driver.id);
  ctx.drivers.put(driver.id, driver);
}

/** A task knows only its own drivers, so the API counts the place. */
export function rankOf({ status, ticket }: DriverRecord): RankPlace | null {
  return ticket && status !== 'busy'
    ? { zoneId: ticket.zoneId, place: null, since: ticket.since, turn: ticket.turn }
    : null;
}
