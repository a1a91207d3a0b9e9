// A search and its attempts: steps 1, 3, 4 and 7 of the offer protocol.
import { shardOf } from '../../geo/cells.js';
import { system, unlabelled } from '../../schemas/entities.js';
import { offeredPart } from '../../schemas/fields.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { topics } from '../../schemas/topics.js';
import type {
  Demand,
  DriverProposed,
  Offer,
  OfferFailed,
  OpenOffer,
  Point,
  Ride,
  RideRecord,
} from '../../schemas/types.generated.js';
import { graceEndsAt, isDue, uncoveredAt } from './bookings.js';
import { type RideContext, save } from './state.js';
import { advance, type RideCause } from './transitions.js';

const repeatMs = 10_000;
/** Time to find and ask a second driver. */
const secondOfferSeconds = 2;
/** Keeps the barred list, and so the ride's record, bounded. */
export const maxOffersPerRide = 500;
/** Each holds a copy of the ride. */
const maxFormerDrivers = 10;

export interface ProposalRefused {
  readonly kind: 'proposal-refused';
  readonly marketId: string;
  readonly reason: string | null;
}

type DriverChoice = Pick<OpenOffer, 'driverId' | 'actor' | 'reason'> &
  Partial<Pick<OpenOffer, 'choice' | 'runnersUp'>>;

/** Publishes that the ride has no driver, and remembers the one that it had. */
function withoutDriver(
  record: RideRecord,
  change: Partial<Ride>,
  why: RideCause,
  ctx: RideContext,
): RideRecord {
  const { driverId } = record.ride;
  const after = advance(
    record,
    { ...change, driverId: null, vehicle: null, matchedAt: null, arrivedAt: null },
    why,
    ctx,
  );
  if (driverId === null) return after;
  const former = { driverId, attempt: record.attempt, ride: after.ride };
  return save({ ...after, formerDrivers: [...record.formerDrivers, former].slice(-maxFormerDrivers) }, ctx);
}

/** Starts a new attempt under a new deadline. The caller sends the demand, or a chosen driver's offer. */
export function beginSearch(
  record: RideRecord,
  change: Partial<Ride>,
  why: RideCause,
  ctx: RideContext,
): RideRecord {
  const { id } = record.ride;
  const attempt = record.attempt + 1;
  const search = { firstAttempt: attempt, deadlineMs: null, offer: null };
  const searching = withoutDriver(
    record,
    { ...change, status: 'searching', searchStartedAt: ctx.now },
    why,
    ctx,
  );
  ctx.send(topics.ridesInbox, { type: 'SearchNoted', rideId: id, attempt });
  ctx.schedule('repeat', id, ctx.now + repeatMs);
  return save({ ...searching, attempt, search, waitingSince: record.waitingSince ?? ctx.now }, ctx);
}

/** Looks for a driver now if the ride is due, and otherwise when it is. The ride must hold no attempt. */
export function seekDriver(
  record: RideRecord,
  change: Partial<Ride>,
  why: RideCause,
  ctx: RideContext,
): RideRecord {
  if (!isDue({ ...record.ride, ...change }, ctx)) {
    const booked = { ...change, status: 'scheduled', searchStartedAt: null } as const;
    return withoutDriver({ ...record, waitingSince: null }, booked, why, ctx);
  }
  const searching = beginSearch(record, change, why, ctx);
  const driverId = searching.ride.reservedDriverId;
  if (driverId === null) openDemand(searching, ctx);
  else sendOffer(searching, { driverId, actor: system, reason: 'reserved' }, ctx);
  return searching;
}

/** Each driver who missed the one offer that they saw, and from when they may have another. */
function secondChancesOf(
  { ride, missed, barred }: RideRecord,
  ctx: RideContext,
): { driverId: string; atMs: number }[] {
  const { reofferAfterSeconds } = ctx.settings.index.market(ride.marketId);
  if (reofferAfterSeconds === null) return [];
  return missed
    .filter(({ driverId }) => barred.indexOf(driverId) === barred.lastIndexOf(driverId))
    .map(({ driverId, at }) => ({ driverId, atMs: at + reofferAfterSeconds * 1000 }));
}

/** The repeat comes early if it has a second chance to tell of. */
export function scheduleRepeat(record: RideRecord, ctx: RideContext): void {
  const coming = secondChancesOf(record, ctx).flatMap(({ atMs }) => (atMs > ctx.now ? atMs : []));
  ctx.schedule('repeat', record.ride.id, Math.min(ctx.now + repeatMs, ...coming));
}

/** What the cell needs to know of the ride. */
export function demandOf(record: RideRecord, pickup: Point, ctx: RideContext): Demand {
  const { ride, attempt, barred, waitingSince } = record;
  return {
    rideId: ride.id,
    attempt,
    marketId: ride.marketId,
    pickup: unlabelled(pickup),
    vehicleClass: ride.vehicleClass,
    seats: ride.seats,
    features: ride.features,
    barred,
    waitingSince: waitingSince ?? ctx.now,
    precedence: (ride.priority ? 2 : 0) + (ride.pickupAt === null ? 0 : 1),
    secondChances: secondChancesOf(record, ctx).flatMap(({ driverId, atMs }) =>
      atMs <= ctx.now ? driverId : [],
    ),
    commitAt: null,
    heldSince: null,
  };
}

/** Late enough for a free car to have its chance, and early enough to ask another if the busy one does not answer. */
function commitAt(ride: Ride, endsAt: number, ctx: RideContext): number | null {
  const { matching, offerTtlSeconds, searchTimeoutSeconds } = ctx.settings.index.market(ride.marketId);
  if (matching.nextRideSeconds === 0) return null;
  const leadMs = 1000 * Math.min(offerTtlSeconds + secondOfferSeconds, searchTimeoutSeconds / 2);
  return Math.round(Math.min(endsAt, uncoveredAt(ride, ctx)) - leadMs);
}

export function openDemand(record: RideRecord, ctx: RideContext): void {
  const { ride, search } = record;
  if (!ride.pickup || !search || record.offerIds.length >= maxOffersPerRide) return;
  const rulebook = ctx.settings.index;
  const timeoutMs = rulebook.market(ride.marketId).searchTimeoutSeconds * 1000;
  const endsAt = Math.max(search.deadlineMs ?? ctx.now + timeoutMs, graceEndsAt(ride, ctx));
  ctx.send(topics.cellsInbox, {
    type: 'DemandOpened',
    shard: shardOf(ride.pickup, rulebook.shardResolution),
    ...demandOf(record, ride.pickup, ctx),
    ttlMs: Math.ceil(endsAt - ctx.now),
    commitAt: commitAt(ride, endsAt, ctx),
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
  const { driverId, actor, reason, choice = null, runnersUp = [] } = chosen;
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
  ctx.send(topics.driversInbox, { type: 'OpenOffer', offer, driverId, actor, reason, choice, runnersUp });
  ctx.send(topics.ridesInbox, { type: 'OfferNoted', rideId: ride.id, attempt, ttlMs });
  const out = { driverId, ttlMs, reapAtMs: null };
  const lists = { barred: [...record.barred, driverId], offerIds: [...record.offerIds, offer.id] };
  save({ ...record, ...lists, search: { ...search, offer: out } }, ctx);
}

/** Whether the ride's present offer is the one that this message is about. */
export function isAwaiting(record: RideRecord, message: { attempt: number; driverId: string }): boolean {
  return record.attempt === message.attempt && record.search?.offer?.driverId === message.driverId;
}

/** Lifts the bar of the latest offer, and not one from an earlier attempt. */
export function unbarred(record: RideRecord): RideRecord {
  return { ...record, barred: record.barred.slice(0, -1) };
}

export function recoverFromFailedOffer(failure: OfferFailed, ctx: RideContext): void {
  const { driverId, outcome, reason } = failure;
  const record = ctx.rides.get(failure.rideId);
  if (!record || !isAwaiting(record, failure)) return;
  if (outcome !== 'refused') {
    // An offer that an operator ended was not missed.
    const isMissed = outcome === 'expired' && (reason === 'timed-out' || reason === 'connection-lost');
    return tryAgain(isMissed ? withMiss(record, driverId, ctx) : record, outcome, ctx);
  }
  ctx.observe<ProposalRefused>({ kind: 'proposal-refused', marketId: record.ride.marketId, reason });
  // The driver never saw it.
  tryAgain({ ...unbarred(record), offerIds: record.offerIds.slice(0, -1) }, reason, ctx);
}

function withMiss(record: RideRecord, driverId: string, ctx: RideContext): RideRecord {
  return { ...record, missed: [...record.missed, { driverId, at: ctx.now }] };
}

/** Whether a search with no offer out is over. A booking's is not, before its grace has passed. */
export function isOutOfTime({ ride, search, offerIds }: RideRecord, ctx: RideContext): boolean {
  if (!search || search.offer || graceEndsAt(ride, ctx) > ctx.now) return false;
  return (search.deadlineMs ?? Infinity) <= ctx.now || offerIds.length >= maxOffersPerRide;
}

/** After an offer has failed: the next attempt, if it is time for one. */
export function tryAgain(failed: RideRecord, reason: string | null, ctx: RideContext): void {
  if (!failed.search) return;
  ctx.unschedule('offerDeadline', failed.ride.id);
  let record: RideRecord = { ...failed, search: { ...failed.search, offer: null } };
  if (!isDue(record.ride, ctx)) {
    const why = { cause: 'assignment-failed', actor: system, reason } as const;
    return void seekDriver(abandonAttempt(record, why, ctx), {}, why, ctx);
  }
  if (record.ride.reservedDriverId !== null)
    record = advance(
      record,
      { reservedDriverId: null },
      { cause: 'reservation-lifted', actor: system, reason },
      ctx,
    );
  if (isOutOfTime(record, ctx)) return giveUp(record, ctx);
  openDemand(save({ ...record, attempt: record.attempt + 1 }, ctx), ctx);
  if (record.missed.length > 0) scheduleRepeat(record, ctx);
}

export function endRide(
  record: RideRecord,
  change: Partial<Ride>,
  why: RideCause,
  ctx: RideContext,
): RideRecord {
  return advance(abandonAttempt(record, why, ctx), { ...change, endedAt: ctx.now }, why, ctx);
}

export function giveUp(record: RideRecord, ctx: RideContext): void {
  endRide(record, { status: 'no_driver' }, { cause: 'search-timed-out', actor: system }, ctx);
}

/** Releases the driver and withdraws the demand, both under the old attempt. */
export function abandonAttempt(record: RideRecord, why: RideCause, ctx: RideContext): RideRecord {
  releaseDriver(record, { actor: why.actor, reason: why.cause }, ctx);
  if (record.search) withdrawDemand(record, ctx);
  return stopSearching(record, ctx);
}

/** A car that never got its rider keeps its turn at the rank, unless that was its own doing. */
export function isOwedItsTurn({ startedAt }: Ride, reason?: string | null): boolean {
  return startedAt === null && reason !== 'driver-cancelled' && reason !== 'driver-silent';
}

/** Frees whichever driver this attempt holds, by assignment or by an offer. */
export function releaseDriver(
  record: RideRecord,
  why: Pick<RideCause, 'actor' | 'reason'>,
  ctx: RideContext,
): void {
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
    keepsTurn: isOwedItsTurn(ride, why.reason),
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
