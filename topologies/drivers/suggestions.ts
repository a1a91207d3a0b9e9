// A repositioning round only advises. This task knows whether the driver is still idle, and decides.
import { cellOf } from '../../geo/cells.js';
import { distanceMeters, type Point } from '../../geo/distance.js';
import { system } from '../../schemas/entities.js';
import type { DriverRecord, SuggestMove, Track } from '../../schemas/types.generated.js';
import { publishSuggestion, withSuggestionEnded } from './moves.js';
import type { DriverContext } from './state.js';
import { dueTicket } from './tickets.js';
import { advance } from './transitions.js';

/** A round's view is worth nothing once the next is due. */
const maxAgeMs = 60_000;
/** A suggestion lasts for the drive in slow traffic, and time to set out. */
const lifetime = { drives: 1.5, extraMs: 120_000 };
const reachedMeters = 100;

/** A car that is due a ticket is as good as queued. */
function isIdle(driver: DriverRecord, track: Track, ctx: DriverContext): boolean {
  const { status, suggestion, move } = driver;
  return (
    status === 'available' &&
    !dueTicket(driver, track, ctx) &&
    !suggestion &&
    (move?.restsUntil ?? 0) <= ctx.now
  );
}

export function suggestMove(
  { driverId, marketId, target, grounds, plannedAt }: SuggestMove,
  ctx: DriverContext,
): void {
  const driver = ctx.drivers.get(driverId);
  const track = ctx.positions.get(driverId)?.track;
  if (!driver || !track || !isIdle(driver, track, ctx) || ctx.now - plannedAt > maxAgeMs) return;
  const rulebook = ctx.settings.index;
  const isInMarket = [track, target].every((place) => rulebook.marketAt(place).id === marketId);
  if (!isInMarket || !rulebook.market(marketId).repositioning.enabled) return;

  const expiresAt = ctx.now + Math.round(lifetime.drives * 1000 * grounds.seconds) + lifetime.extraMs;
  const suggestion = { id: ctx.mintId(ctx.partition, 'suggestion'), target, expiresAt };
  const startMeters = distanceMeters(track, target);
  const move = {
    marketId,
    suggestedAt: ctx.now,
    startMeters,
    targetCell: cellOf(target),
    restsUntil: expiresAt,
  };
  const advised = advance(driver, { suggestion, move }, { actor: system, reason: 'suggested' }, ctx);
  ctx.schedule('suggestionExpiry', driverId, expiresAt);
  publishSuggestion(advised, 'suggested', grounds, ctx);
}

function endSuggestion(driver: DriverRecord, status: 'reached' | 'expired', ctx: DriverContext): void {
  advance(
    withSuggestionEnded(driver, status, ctx),
    {},
    { actor: system, reason: `suggestion-${status}` },
    ctx,
  );
}

export function expireSuggestion(driverId: string, ctx: DriverContext): void {
  const driver = ctx.drivers.get(driverId);
  if (driver?.suggestion) endSuggestion(driver, 'expired', ctx);
}

export function endSuggestionIfReached(driverId: string, place: Point, ctx: DriverContext): void {
  const driver = ctx.drivers.get(driverId);
  if (driver?.suggestion && distanceMeters(place, driver.suggestion.target) <= reachedMeters)
    endSuggestion(driver, 'reached', ctx);
}
