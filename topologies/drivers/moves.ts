// What becomes of a suggestion once it is made. None of it touches a driver's standing with the matcher.
import { distanceMeters, type Point } from '../../geo/distance.js';
import { topics } from '../../schemas/topics.js';
import type { CarCourse, DriverRecord, Grounds, SuggestionEvent } from '../../schemas/types.generated.js';
import type { DriverContext } from './state.js';

/** So long a car has to set out, before it counts where it stands. */
const settingOutMs = 90_000;
const followedMeters = 100;
/** Between one suggestion's end and the next, unless a ride comes between. */
const restMs = { followed: 30 * 60_000, ignored: 5 * 60_000 };

export function publishSuggestion(
  { id: driverId, suggestion, move }: DriverRecord,
  status: SuggestionEvent['status'],
  grounds: Grounds | null,
  ctx: DriverContext,
): void {
  if (!suggestion || !move) return;
  const about = { id: `${suggestion.id}.${status}`, at: ctx.now, driverId, marketId: move.marketId };
  ctx.send(topics.suggestions, { type: 'SuggestionEvent', ...about, suggestion, status, grounds });
}

function hasSetOut({ suggestion, move }: DriverRecord, place: Point | undefined): boolean {
  return (
    !!suggestion &&
    !!move &&
    !!place &&
    distanceMeters(place, suggestion.target) < move.startMeters - followedMeters
  );
}

export function withSuggestionEnded(
  driver: DriverRecord,
  status: Exclude<SuggestionEvent['status'], 'suggested'>,
  ctx: DriverContext,
): DriverRecord {
  publishSuggestion(driver, status, null, ctx);
  ctx.unschedule('suggestionExpiry', driver.id);
  const isFollowed = hasSetOut(driver, ctx.positions.get(driver.id)?.track);
  const restsUntil = ctx.now + (isFollowed ? restMs.followed : restMs.ignored);
  return { ...driver, suggestion: null, move: driver.move && { ...driver.move, restsUntil } };
}

/** It outlasts an offer that is not taken. A ride also ends the rest. */
export function withoutVoidSuggestion(driver: DriverRecord, ctx: DriverContext): DriverRecord {
  const { status, ticket, suggestion, move } = driver;
  if (!move || (status !== 'busy' && status !== 'offline' && !ticket)) return driver;
  const ended = suggestion ? withSuggestionEnded(driver, 'withdrawn', ctx) : driver;
  return status === 'busy' ? { ...ended, move: null } : ended;
}

export function courseOf(driver: DriverRecord, place: Point, ctx: DriverContext): CarCourse | null {
  const { suggestion, move } = driver;
  if (!move || move.restsUntil <= ctx.now) return null;
  const isOnItsWay = suggestion && (ctx.now - move.suggestedAt < settingOutMs || hasSetOut(driver, place));
  return { boundFor: isOnItsWay ? move.targetCell : null, restsUntil: move.restsUntil };
}
