// The steps of a ride's life. Each rule first recognises a repeat, which succeeds and changes nothing.
import { distanceMeters } from '../../geo/distance.js';
import { hasEnded } from '../../schemas/entities.js';
import { isoTime } from '../../schemas/presentation.js';
import type * as Avro from '../../schemas/types.generated.js';
import { retire } from '../retirement.js';
import { abandonAttempt, endRide, seekDriver } from './attempts.js';
import {
  cancellationCharge,
  completionCharge,
  correctedCharge,
  noShowCharge,
  waitingSecondsOf,
} from './charges.js';
import { because, handler, invalid, notFrom } from './command-handler.js';
import { refusalWhileCarIsBusy } from './next-rides.js';
import { type RideContext, save } from './state.js';
import { advance, listUnder, newRide, personKey } from './transitions.js';

/** Under a key that has not been seen, a step is no retry, and a cancelled ride takes none. */
function isRepeat(
  doneAt: number | null,
  { status }: Avro.Ride,
  { key }: Avro.MarkArrived | Avro.StartRide,
): boolean {
  return doneAt !== null && !(key && status === 'cancelled');
}

export const markArrived = handler<Avro.MarkArrived>((record, command, ctx) => {
  const { ride } = record;
  if (isRepeat(ride.arrivedAt, ride, command)) return record;
  if (ride.status !== 'matched') return notFrom(ride, 'matched');
  return (
    refusalWhileCarIsBusy(record, command) ??
    advance(record, { status: 'arrived', arrivedAt: ctx.now }, because('arrived', command), ctx)
  );
});

export const startRide = handler<Avro.StartRide>((record, command, ctx) => {
  const { ride } = record;
  if (isRepeat(ride.startedAt, ride, command)) return record;
  if (ride.status !== 'matched' && ride.status !== 'arrived') return notFrom(ride, 'matched or arrived');
  const change = {
    status: 'in_progress',
    startedAt: ctx.now,
    waitingSeconds: waitingSecondsOf(ride, ctx),
  } as const;
  return (
    refusalWhileCarIsBusy(record, command) ??
    advance({ ...record, meteredFrom: command.meters }, change, because('started', command), ctx)
  );
});

/** What the settings require of a driver's no-show, and this one lacks. */
function lackOfNoShow(ride: Avro.Ride, { position }: Avro.MarkNoShow, ctx: RideContext): string | null {
  const { noShow, silentDriverSeconds } = ctx.settings.index.market(ride.marketId);
  const { waitSeconds, withinMeters } = noShow;
  const leftMs = Math.max(ride.arrivedAt ?? 0, ride.pickupAt ?? 0) + waitSeconds * 1000 - ctx.now;
  if (leftMs > 0) return `noShow.waitSeconds asks for ${Math.ceil(leftMs / 1000)} s more of waiting.`;
  if (withinMeters === null || !ride.pickup) return null;
  const rule = `noShow.withinMeters asks for a car within ${withinMeters} m of the pickup`;
  if (!position || ctx.now - position.at > silentDriverSeconds * 1000)
    return `${rule}, and this one has no position.`;
  const meters = distanceMeters(position, ride.pickup);
  return meters > withinMeters ? `${rule}, and this one is ${Math.round(meters)} m away.` : null;
}

export const markNoShow = handler<Avro.MarkNoShow>((record, command, ctx) => {
  const { ride } = record;
  if (ride.status === 'no_show') return record;
  if (ride.status !== 'arrived') return notFrom(ride, 'arrived');
  if (ride.pickupAt !== null && ride.pickupAt > ctx.now)
    return invalid(`The rider is not due before pickupAt, ${isoTime(ride.pickupAt)}.`);
  const lack = command.actor.role === 'driver' ? lackOfNoShow(ride, command, ctx) : null;
  return lack === null
    ? endRide(record, { status: 'no_show', ...noShowCharge(ride, ctx) }, because('no-show', command), ctx)
    : invalid(lack);
});

export const completeRide = handler<Avro.CompleteRide>((record, command, ctx) => {
  const { ride } = record;
  if (ride.status === 'completed') {
    if (command.fare === null || command.fare === ride.fare) return record;
    return invalid(
      `The ride is complete, with the fare ${ride.fare ?? 'left open'}. An operator can correct it.`,
    );
  }
  if (ride.status !== 'in_progress') return notFrom(ride, 'in_progress');
  return endRide(
    record,
    { status: 'completed', ...completionCharge(record, command, ctx) },
    because('completed', command),
    ctx,
  );
});

export const cancelRide = handler<Avro.CancelRide>(
  (record, command, ctx) => {
    const { status } = record.ride;
    const { role } = command.actor;
    if (status === 'cancelled') return record;
    if (hasEnded(record.ride)) return invalid(`The ride has already ended as ${status}.`);
    if (status === 'in_progress' && role !== 'operator')
      return invalid('Only an operator can cancel a ride in progress.');
    if (role !== 'driver') {
      const owed = role === 'rider' ? cancellationCharge(record, ctx) : {};
      return endRide(
        record,
        { status: 'cancelled', cancelledBy: role, ...owed },
        because('cancelled', command),
        ctx,
      );
    }
    const why = because('driver-cancelled', command);
    return seekDriver(abandonAttempt(record, why, ctx), {}, why, ctx);
  },
  { isDoneByLoss: true },
);

const changeFare = handler<Avro.CorrectFare>((record, command, ctx) => {
  if (!hasEnded(record.ride)) return notFrom(record.ride, 'ended');
  if (command.fare === record.ride.fare) return record;
  return advance(record, correctedCharge(record.ride, command.fare), because('fare-corrected', command), ctx);
});

/** A task forgets a ride a day after its end. For a later correction it takes the ride back, for another day. */
export function correctFare(command: Avro.CorrectFare, ctx: RideContext): void {
  const { recalled } = command;
  if (recalled && hasEnded(recalled) && !ctx.rides.get(recalled.id)) {
    const { riderId, driverId, reservedDriverId } = recalled;
    let record = newRide(recalled, ctx);
    if (riderId !== null) record = listUnder(record, personKey('rider', riderId), ctx);
    for (const id of [driverId, reservedDriverId])
      if (id !== null) record = listUnder(record, personKey('driver', id), ctx);
    save(record, ctx);
    retire(recalled.id, ctx);
  }
  changeFare(command, ctx);
}
