// A ride whose driver took it while finishing another: its wait, and when it gives that driver up.
import { shardOf } from '../../geo/cells.js';
import { noAttempt, system } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { DriverClaimed, RideRecord, Wait } from '../../schemas/types.generated.js';
import { secondsThrough } from '../maps.js';
import {
  abandonAttempt,
  beginSearch,
  demandOf,
  maxOffersPerRide,
  offerToProposed,
  seekDriver,
  sendOffer,
  unbarred,
} from './attempts.js';
import { invalid } from './command-handler.js';
import { type RideContext, save } from './state.js';

/** A car that is later than promised by this much has the ride judged again. */
const slipMs = 30_000;
/** Another car must save the greater of these, since its driver may yet decline. */
const clearGain = { seconds: 60, share: 0.25 };
/** For a car whose ride has lost its drop-off, or whose position is gone. */
const unknownWaitMs = 3_600_000;

type Step = Avro.MarkArrived | Avro.StartRide;

function expectedAt(
  { pickup, marketId }: Avro.Ride,
  { isNext, handover, progress }: DriverClaimed,
  ctx: RideContext,
): number {
  const from = isNext ? handover?.place : progress?.position;
  if (!from || !pickup) return ctx.now + unknownWaitMs;
  return Math.round(
    Math.max(ctx.now, handover?.at ?? 0) + 1000 * secondsThrough([from, pickup], marketId, ctx),
  );
}

/** For the claim that wins the ride. */
export function firstWait(ride: Avro.Ride, claim: DriverClaimed, ctx: RideContext): Wait | null {
  if (!claim.isNext) return null;
  const at = expectedAt(ride, claim, ctx);
  return { promisedAt: at, expectedAt: at, isCarBusy: true };
}

function worthwhileSeconds(wait: Wait, ctx: RideContext): number {
  const seconds = (wait.expectedAt - ctx.now) / 1000;
  return seconds - Math.max(clearGain.seconds, clearGain.share * seconds);
}

/** For each later report. The one that finds the car free is the last to be judged. */
export function judgeWait(held: RideRecord, claim: DriverClaimed, ctx: RideContext): RideRecord {
  const { ride, attempt, offerIds } = held;
  if (!held.wait) return held;
  if (!held.wait.isCarBusy) return claim.isNext ? held : save({ ...held, wait: null }, ctx);
  const wait = { ...held.wait, expectedAt: expectedAt(ride, claim, ctx), isCarBusy: claim.isNext };
  const isLate = wait.expectedAt > Math.max(wait.promisedAt, ride.pickupAt ?? 0) + slipMs;
  const withinSeconds = worthwhileSeconds(wait, ctx);
  if (isLate && withinSeconds > 0 && ride.pickup && offerIds.length < maxOffersPerRide) {
    const shard = shardOf(ride.pickup, ctx.settings.index.shardResolution);
    const demand = { ...demandOf(held, ride.pickup, ctx), attempt: attempt + 1, secondChances: [] };
    ctx.send(topics.cellsInbox, { type: 'SoonerCarWanted', shard, demand, withinSeconds });
  }
  return save({ ...held, wait }, ctx);
}

/** The late car is not barred, so the ride can come back to it if the sooner one declines. */
export function takeProposal(proposal: Avro.DriverProposed, ctx: RideContext): void {
  const { rideId, attempt, choice, runnersUp } = proposal;
  const record = ctx.rides.get(rideId);
  if (!record?.wait || record.ride.status !== 'matched') return offerToProposed(proposal, ctx);
  if (attempt !== record.attempt + 1 || choice.pickupEtaSeconds > worthwhileSeconds(record.wait, ctx)) return;
  const lateSeconds = Math.round((record.wait.expectedAt - ctx.now) / 1000);
  const reason = `${Math.round(choice.pickupEtaSeconds)} s away, against ${lateSeconds} s`;
  const why = { cause: 'sooner-car-found', actor: system, reason } as const;
  const searching = beginSearch(abandonAttempt(unbarred(record), why, ctx), {}, why, ctx);
  sendOffer(searching, { driverId: choice.driverId, actor: system, reason: null, choice, runnersUp }, ctx);
}

export function takeBack(record: RideRecord, ctx: RideContext): void {
  const why = { cause: 'handed-back', actor: system } as const;
  seekDriver(abandonAttempt(unbarred(record), why, ctx), {}, why, ctx);
}

/** The news that the car is free may still be on its way here, so the step first calls at the driver's task. */
export function onceCarIsAsked<S extends Step>(handle: (step: S, ctx: RideContext) => void): typeof handle {
  return (command, ctx) => {
    const { reply, actor, rideId, reason, key, ifVersion } = command;
    const record = ctx.rides.get(rideId);
    const driverId = record?.wait?.isCarBusy ? record.ride.driverId : null;
    if (driverId === null || command.attemptInHand !== null) return handle(command, ctx);
    const step = command.type === 'StartRide' ? 'start' : 'arrive';
    const about = { reply, actor, rideId, reason, key, ifVersion };
    ctx.send(topics.driversInbox, { type: 'ReadMeter', ...about, driverId, step, fare: null });
  };
}

/** One ride is under way at a time. */
export function refusalWhileCarIsBusy(
  { wait, attempt }: RideRecord,
  { attemptInHand }: Step,
): Avro.Refusal | null {
  if (!wait?.isCarBusy || (attemptInHand ?? noAttempt) === attempt) return null;
  return invalid('The driver must first finish the ride that is under way.');
}
