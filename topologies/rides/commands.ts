// What people may do to a ride. Each rule first recognises a repeat, which succeeds and changes nothing.
import { hasEnded, type RideStatus } from '../../schemas/entities.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { RideRecord } from '../../schemas/types.generated.js';
import { answer, refuse } from '../replies.js';
import { abandonAttempt, beginSearch, maxOffersPerRide, openDemand, sendOffer } from './attempts.js';
import type { RideContext } from './state.js';
import { advance, type RideCause } from './transitions.js';

type CommandOnRide = Pick<Avro.CancelRide, 'reply' | 'actor' | 'rideId' | 'reason'>;

/** Gives the ride as it now is, or the reason why the command does not apply. */
type Rule<C> = (record: RideRecord, command: C, ctx: RideContext) => RideRecord | string;

function mayCommand({ role, id }: Avro.Actor, ride: Avro.Ride): boolean {
  if (role === 'rider') return id === ride.riderId;
  return role === 'driver' ? id === ride.driverId : true;
}

function handler<C extends CommandOnRide>(rule: Rule<C>): (command: C, ctx: RideContext) => void {
  return (command, ctx) => {
    const record = ctx.rides.get(command.rideId);
    if (!record || !mayCommand(command.actor, record.ride)) {
      return refuse(command, 'not-found', `There is no ride ${command.rideId}.`, ctx);
    }
    const outcome = rule(record, command, ctx);
    if (typeof outcome === 'string') refuse(command, 'invalid-transition', outcome, ctx);
    else answer(command, { ride: outcome.ride }, ctx);
  };
}

function because(
  cause: RideCause['cause'],
  { actor, reason }: Pick<CommandOnRide, 'actor' | 'reason'>,
): RideCause {
  return { cause, actor, reason };
}

function notFrom(status: RideStatus, needed: string): string {
  return `The ride is ${status}, and must be ${needed} for this.`;
}

export function endRide(
  record: RideRecord,
  change: Partial<Avro.Ride>,
  why: RideCause,
  ctx: RideContext,
): RideRecord {
  return advance(abandonAttempt(record, why, ctx), { ...change, endedAt: ctx.now }, why, ctx);
}

export const markArrived = handler<Avro.MarkArrived>((record, command, ctx) => {
  const { status, arrivedAt } = record.ride;
  if (arrivedAt !== null) return record;
  if (status !== 'matched') return notFrom(status, 'matched');
  return advance(record, { status: 'arrived', arrivedAt: ctx.now }, because('arrived', command), ctx);
});

export const startRide = handler<Avro.StartRide>((record, command, ctx) => {
  const { status, startedAt } = record.ride;
  if (startedAt !== null) return record;
  if (status !== 'matched' && status !== 'arrived') return notFrom(status, 'matched or arrived');
  return advance(record, { status: 'in_progress', startedAt: ctx.now }, because('started', command), ctx);
});

export const markNoShow = handler<Avro.MarkNoShow>((record, command, ctx) => {
  const { status } = record.ride;
  if (status === 'no_show') return record;
  if (status !== 'arrived') return notFrom(status, 'arrived');
  return endRide(record, { status: 'no_show' }, because('no-show', command), ctx);
});

export const completeRide = handler<Avro.CompleteRide>((record, command, ctx) => {
  const { status, price } = record.ride;
  if (status === 'completed') return record;
  if (status !== 'in_progress') return notFrom(status, 'in_progress');
  return endRide(
    record,
    { status: 'completed', fare: command.fare ?? price },
    because('completed', command),
    ctx,
  );
});

const cancelAsParty = handler<Avro.CancelRide>((record, command, ctx) => {
  const { status } = record.ride;
  const { role } = command.actor;
  if (status === 'cancelled') return record;
  if (hasEnded(record.ride)) return `The ride has already ended as ${status}.`;
  if (status === 'in_progress' && role !== 'operator')
    return 'Only an operator can cancel a ride in progress.';
  if (role !== 'driver') {
    return endRide(record, { status: 'cancelled', cancelledBy: role }, because('cancelled', command), ctx);
  }
  const why = because('driver-cancelled', command);
  const searching = beginSearch(abandonAttempt(record, why, ctx), why, ctx);
  openDemand(searching, ctx);
  return searching;
});

/** A driver who has lost the ride sees it as it was then, and so learns nothing of the next driver. */
export function cancelRide(command: Avro.CancelRide, ctx: RideContext): void {
  const { role, id } = command.actor;
  const record = role === 'driver' ? ctx.rides.get(command.rideId) : undefined;
  const former = record?.formerDrivers.findLast((each) => each.driverId === id);
  if (former && record?.ride.driverId !== id) answer(command, { ride: former.ride }, ctx);
  else cancelAsParty(command, ctx);
}

export const reassignRide = handler<Avro.AssignDriver>((record, command, ctx) => {
  const { driverId, actor, reason } = command;
  const { status } = record.ride;
  if (driverId === (record.ride.driverId ?? record.search?.offer?.driverId)) return record;
  if (status === 'in_progress' || hasEnded(record.ride)) return notFrom(status, 'waiting for its pickup');
  if (record.offerIds.length >= maxOffersPerRide) return `The ride has had its ${maxOffersPerRide} offers.`;
  const why = because('reassigned', command);
  const searching = beginSearch(abandonAttempt(record, why, ctx), why, ctx);
  sendOffer(searching, { driverId, actor, reason, choice: null, runnersUp: [] }, ctx);
  return searching;
});
