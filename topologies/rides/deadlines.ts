// What ends a search's waits. After an outage a task works through old records, and a deadline set from their time
// would be spent before anyone could answer. So the deadlines start from a note that the task sent to its own inbox.
import { system } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type { OfferNoted, SearchNoted } from '../../schemas/types.generated.js';
import { giveUp, isOutOfTime, openDemand, releaseDriver, scheduleRepeat, tryAgain } from './attempts.js';
import { graceEndsAt, isDue } from './bookings.js';
import { type RideContext, save } from './state.js';

/** Time for an accept made at the last moment to reach the ride. */
const reaperGraceMs = 3000;

/** A booking searches until its grace has passed. One that has lost a driver gets at least the usual time. */
export function startSearchDeadline(note: SearchNoted, ctx: RideContext): void {
  const record = ctx.rides.get(note.rideId);
  if (!record?.search || record.search.deadlineMs !== null || note.attempt < record.search.firstAttempt)
    return;
  const { ride, formerDrivers } = record;
  const timeoutMs = ctx.settings.index.market(ride.marketId).searchTimeoutSeconds * 1000;
  const getsTimeout = ride.pickupAt === null || formerDrivers.length > 0;
  const deadlineMs = Math.max(graceEndsAt(ride, ctx), ctx.now + (getsTimeout ? timeoutMs : 0));
  save({ ...record, search: { ...record.search, deadlineMs } }, ctx);
  ctx.schedule('searchDeadline', note.rideId, deadlineMs);
}

/** An offer that is already open may run to its end. */
export function timeOutSearch(rideId: string, ctx: RideContext): void {
  const record = ctx.rides.get(rideId);
  if (record && isOutOfTime(record, ctx)) giveUp(record, ctx);
}

export function startOfferDeadline(note: OfferNoted, ctx: RideContext): void {
  const record = ctx.rides.get(note.rideId);
  const offer = record?.search?.offer;
  if (!record?.search || !offer || record.attempt !== note.attempt) return;
  const reapAtMs = offer.reapAtMs ?? ctx.now + note.ttlMs + reaperGraceMs;
  save({ ...record, search: { ...record.search, offer: { ...offer, reapAtMs } } }, ctx);
  ctx.schedule('offerDeadline', note.rideId, reapAtMs);
}

/** The reaper: a wedged driver task cannot hold a rider. */
export function reapOffer(rideId: string, ctx: RideContext): void {
  const record = ctx.rides.get(rideId);
  if (!record?.search?.offer || (record.search.offer.reapAtMs ?? Infinity) > ctx.now) return;
  releaseDriver(record, { actor: system, reason: 'reaped' }, ctx);
  tryAgain(record, 'reaped', ctx);
}

/** Says again whatever a searching ride is waiting on, in case it was lost. */
export function repeatSearch(rideId: string, ctx: RideContext): void {
  const record = ctx.rides.get(rideId);
  if (!record?.search) return;
  const { attempt, search } = record;
  if (isOutOfTime(record, ctx)) return giveUp(record, ctx);
  // The lead time was shortened, or an earlier release began this search early.
  if (!search.offer && !isDue(record.ride, ctx)) return tryAgain(record, 'not-due', ctx);
  if (search.deadlineMs === null) ctx.send(topics.ridesInbox, { type: 'SearchNoted', rideId, attempt });
  if (!search.offer) openDemand(record, ctx);
  else if (ctx.deadline('offerDeadline', rideId) === undefined) {
    ctx.send(topics.ridesInbox, { type: 'OfferNoted', rideId, attempt, ttlMs: search.offer.ttlMs });
  }
  scheduleRepeat(record, ctx);
}
