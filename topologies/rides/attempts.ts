// A search and its attempts: steps 1, 3, 4 and 7 of the offer protocol, and the deadlines that end them.
import { shardOf } from '../../geo/cells.js';
import { system } from '../../schemas/entities.js';
import { offeredPart } from '../../schemas/fields.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { topics } from '../../schemas/topics.js';
import type {
  DriverProposed,
  Offer,
  OfferFailed,
  OfferNoted,
  OpenOffer,
  RideRecord,
  SearchNoted,
} from '../../schemas/types.generated.js';
import { type RideContext, save } from './state.js';
import { advance, type RideCause } from './transitions.js';

const repeatMs = 10_000;
/** Keeps the barred list, and so the ride's record, bounded. */
export const maxOffersPerRide = 500;
/** Time for an accept made at the last moment to reach the ride. */
const reaperGraceMs = 3000;

export interface ProposalRefused {
  readonly kind: 'proposal-refused';
  readonly marketId: string;
  readonly reason: string | null;
}

type DriverChoice = Pick<OpenOffer, 'driverId' | 'actor' | 'reason' | 'choice' | 'runnersUp'>;

/** Starts a new attempt under a new deadline. The caller sends the demand, or an operator's offer. */
export function beginSearch(record: RideRecord, why: RideCause, ctx: RideContext): RideRecord {
  const { id, driverId } = record.ride;
  const attempt = record.attempt + 1;
  const search = { firstAttempt: attempt, deadlineMs: null, offer: null };
  const searching = advance(
    { ...record, attempt, search, waitingSince: record.waitingSince ?? ctx.now },
    { status: 'searching', searchStartedAt: ctx.now, driverId: null, matchedAt: null, arrivedAt: null },
    why,
    ctx,
  );
  ctx.send(topics.ridesInbox, { type: 'SearchNoted', rideId: id, attempt });
  ctx.unschedule('bookingDue', id);
  ctx.schedule('repeat', id, ctx.now + repeatMs);
  if (driverId === null) return searching;
  const former = { driverId, attempt: record.attempt, ride: searching.ride };
  return save({ ...searching, formerDrivers: [...record.formerDrivers, former] }, ctx);
}

export function openDemand(
  { ride, attempt, search, barred, waitingSince }: RideRecord,
  ctx: RideContext,
): void {
  if (!ride.pickup || !search) return;
  const rulebook = ctx.settings.index;
  const timeoutMs = rulebook.market(ride.marketId).searchTimeoutSeconds * 1000;
  ctx.send(topics.cellsInbox, {
    type: 'DemandOpened',
    shard: shardOf(ride.pickup, rulebook.shardResolution),
    rideId: ride.id,
    attempt,
    marketId: ride.marketId,
    pickup: ride.pickup,
    vehicleClass: ride.vehicleClass,
    seats: ride.seats,
    features: ride.features,
    barred,
    waitingSince: waitingSince ?? ctx.now,
    ttlMs: Math.ceil(search.deadlineMs === null ? timeoutMs : search.deadlineMs - ctx.now),
  });
}

export function offerToProposed(
  { rideId, attempt, choice, runnersUp }: DriverProposed,
  ctx: RideContext,
): void {
  const record = ctx.rides.get(rideId);
  if (!record?.search || record.attempt !== attempt || record.search.offer) return;
  sendOffer(record, { driverId: choice.driverId, actor: system, reason: null, choice, runnersUp }, ctx);
}

export function sendOffer(record: RideRecord, chosen: DriverChoice, ctx: RideContext): void {
  const { ride, attempt, search } = record;
  if (!search) return;
  const { driverId, choice } = chosen;
  const ttlMs = Math.round(ctx.settings.index.market(ride.marketId).offerTtlSeconds * 1000);
  const offer: Offer = {
    ...offeredPart(ride),
    id: ctx.mintId(partitionOfKey(driverId, ctx.partitions), ride.id),
    version: 0,
    rideId: ride.id,
    attempt,
    driverId,
    status: 'offered',
    pickupEtaSeconds: choice && Math.round(choice.pickupEtaSeconds),
    searchStartedAt: ride.searchStartedAt ?? ctx.now,
    offeredAt: ctx.now,
    expiresAt: ctx.now + ttlMs,
  };
  ctx.send(topics.driversInbox, { type: 'OpenOffer', offer, ...chosen });
  ctx.send(topics.ridesInbox, { type: 'OfferNoted', rideId: ride.id, attempt, ttlMs });
  const out = { driverId, ttlMs, reapAtMs: null };
  const lists = { barred: [...record.barred, driverId], offerIds: [...record.offerIds, offer.id] };
  save({ ...record, ...lists, search: { ...search, offer: out } }, ctx);
}

/** Whether the ride's present offer is the one that this message is about. */
export function isAwaiting(record: RideRecord, message: { attempt: number; driverId: string }): boolean {
  return record.attempt === message.attempt && record.search?.offer?.driverId === message.driverId;
}

export function recoverFromFailedOffer(failure: OfferFailed, ctx: RideContext): void {
  const record = ctx.rides.get(failure.rideId);
  if (!record || !isAwaiting(record, failure)) return;
  if (failure.outcome !== 'refused') return tryAgain(record, ctx);
  const { marketId } = record.ride;
  ctx.observe<ProposalRefused>({ kind: 'proposal-refused', marketId, reason: failure.reason });
  // The driver never saw it. Only this offer's bar is lifted, not one from an earlier attempt.
  tryAgain({ ...record, barred: record.barred.slice(0, -1), offerIds: record.offerIds.slice(0, -1) }, ctx);
}

/** After an offer has failed: the next attempt, if there is time for one. */
function tryAgain(record: RideRecord, ctx: RideContext): void {
  if (!record.search) return;
  ctx.unschedule('offerDeadline', record.ride.id);
  const search = { ...record.search, offer: null };
  const isLate = search.deadlineMs !== null && search.deadlineMs <= ctx.now;
  if (isLate || record.offerIds.length >= maxOffersPerRide) return giveUp({ ...record, search }, ctx);
  openDemand(save({ ...record, search, attempt: record.attempt + 1 }, ctx), ctx);
}

function giveUp(record: RideRecord, ctx: RideContext): void {
  const why = { cause: 'search-timed-out', actor: system } as const;
  advance(abandonAttempt(record, why, ctx), { status: 'no_driver', endedAt: ctx.now }, why, ctx);
}

/** Releases the driver and withdraws the demand, both under the old attempt. */
export function abandonAttempt(record: RideRecord, why: RideCause, ctx: RideContext): RideRecord {
  releaseDriver(record, { actor: why.actor, reason: why.cause }, ctx);
  if (record.search) withdrawDemand(record, ctx);
  return stopSearching(record, ctx);
}

/** Frees whichever driver this attempt holds, by assignment or by an offer. */
function releaseDriver(record: RideRecord, why: Pick<RideCause, 'actor' | 'reason'>, ctx: RideContext): void {
  const { ride, attempt, search } = record;
  const driverId = ride.driverId ?? search?.offer?.driverId;
  if (driverId === undefined) return;
  ctx.send(topics.driversInbox, {
    type: 'ReleaseDriver',
    reply: null,
    rideId: ride.id,
    attempt,
    driverId,
    wasAssigned: ride.driverId !== null,
    ride: null,
    actor: why.actor,
    reason: why.reason ?? null,
  });
}

function withdrawDemand({ ride, attempt }: RideRecord, ctx: RideContext): void {
  if (!ride.pickup) return;
  const shard = shardOf(ride.pickup, ctx.settings.index.shardResolution);
  ctx.send(topics.cellsInbox, { type: 'DemandWithdrawn', shard, rideId: ride.id, attempt });
}

export function stopSearching(record: RideRecord, ctx: RideContext): RideRecord {
  for (const timer of ['searchDeadline', 'offerDeadline', 'repeat'] as const)
    ctx.unschedule(timer, record.ride.id);
  return { ...record, search: null };
}

// After an outage a task works through old records, and a deadline set from their time would be spent
// before anyone could answer. So the deadlines start from a note that the task sent to its own inbox.

export function startSearchDeadline(note: SearchNoted, ctx: RideContext): void {
  const record = ctx.rides.get(note.rideId);
  if (!record?.search || record.search.deadlineMs !== null || note.attempt < record.search.firstAttempt)
    return;
  const deadlineMs = ctx.now + ctx.settings.index.market(record.ride.marketId).searchTimeoutSeconds * 1000;
  save({ ...record, search: { ...record.search, deadlineMs } }, ctx);
  ctx.schedule('searchDeadline', note.rideId, deadlineMs);
}

/** An offer that is already open may run to its end. */
export function timeOutSearch(rideId: string, ctx: RideContext): void {
  const record = ctx.rides.get(rideId);
  if (record?.search && !record.search.offer && (record.search.deadlineMs ?? Infinity) <= ctx.now)
    giveUp(record, ctx);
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
  if (!record || (record.search?.offer?.reapAtMs ?? Infinity) > ctx.now) return;
  releaseDriver(record, { actor: system, reason: 'reaped' }, ctx);
  tryAgain(record, ctx);
}

/** Says again whatever a searching ride is waiting on, in case it was lost. */
export function repeatSearch(rideId: string, ctx: RideContext): void {
  const record = ctx.rides.get(rideId);
  if (!record?.search) return;
  const { attempt, search } = record;
  if (!search.offer && search.deadlineMs !== null && search.deadlineMs <= ctx.now) return giveUp(record, ctx);
  if (search.deadlineMs === null) ctx.send(topics.ridesInbox, { type: 'SearchNoted', rideId, attempt });
  if (!search.offer) openDemand(record, ctx);
  else if (ctx.deadline('offerDeadline', rideId) === undefined) {
    ctx.send(topics.ridesInbox, { type: 'OfferNoted', rideId, attempt, ttlMs: search.offer.ttlMs });
  }
  ctx.schedule('repeat', rideId, ctx.now + repeatMs);
}
