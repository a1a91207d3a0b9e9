import { hasEnded, system } from '../../schemas/entities.js';
import { rideWithout } from '../../schemas/fields.js';
import { topics } from '../../schemas/topics.js';
import type { DriverErased, EraseRider, Refusal, RideRecord } from '../../schemas/types.generated.js';
import { Ledger } from '../ledger.js';
import { actOnce } from '../once.js';
import { endRide } from './attempts.js';
import { forgetOwnRides } from './own-rides.js';
import { type RideContext, save } from './state.js';
import { advance, forgetRide, personKey } from './transitions.js';

export function eraseRider(command: EraseRider, ctx: RideContext): void {
  actOnce(
    command,
    () => erase(command, ctx),
    (isRepeat) => ({ erasedAt: isRepeat ? null : ctx.now }),
    ctx,
  );
}

function erase(command: EraseRider, ctx: RideContext): Refusal | null {
  const listed = [...new Ledger(ctx.ridesByPerson, personKey('rider', command.riderId)).entries()];
  const records = listed.flatMap(([, rideId]): RideRecord | [] => ctx.rides.get(rideId) ?? []);
  const live = records.find(({ ride }) => !hasEnded(ride) && ride.status !== 'scheduled');
  if (live) return { code: 'ride-in-progress', detail: `The rider has the live ride ${live.ride.id}.` };

  const { actor } = command;
  for (const record of records) {
    if (record.ride.status === 'scheduled') {
      const why = { cause: 'cancelled', actor, reason: 'rider-erased' } as const;
      // This event is delivered after the erasure, so of the rider it holds only the id.
      const ride = { ...rideWithout(record.ride, 'rider'), riderId: command.riderId };
      endRide({ ...record, ride }, { status: 'cancelled', cancelledBy: actor.role }, why, ctx);
    }
    for (const offerId of record.offerIds) ctx.send(topics.driversInbox, { type: 'ForgetOffer', offerId });
    forgetRide(record.ride.id, ctx);
  }
  forgetOwnRides(command.riderId, ctx);
  ctx.send(topics.erasures, { type: 'Erasure', role: 'rider', id: command.riderId, erasedAt: ctx.now });
  return null;
}

/** A live ride's barred list keeps the id until that ride ends. */
export function removeErasedDriver({ driverId }: DriverErased, ctx: RideContext): void {
  const person = personKey('driver', driverId);
  const ledger = new Ledger(ctx.ridesByPerson, person);
  for (const [entry, rideId] of ledger.entries()) {
    let record = ctx.rides.get(rideId);
    if (record?.ride.reservedDriverId === driverId && !hasEnded(record.ride)) {
      const why = { cause: 'reservation-lifted', actor: system, reason: 'driver-erased' } as const;
      // The event must not name the driver as the one who lost it.
      record = advance({ ...record, ride: rideWithout(record.ride, 'driver') }, {}, why, ctx);
    }
    const wasDriver = (record?.ride.driverId ?? record?.ride.reservedDriverId) === driverId;
    // A late copy of this message must not touch a ride that the id has taken since.
    if (!record || (wasDriver && !hasEnded(record.ride))) continue;
    ledger.remove(entry);
    save(
      {
        ...record,
        ride: wasDriver ? rideWithout(record.ride, 'driver') : record.ride,
        formerDrivers: record.formerDrivers.filter((each) => each.driverId !== driverId),
        listings: record.listings.filter((listing) => listing.person !== person),
      },
      ctx,
    );
  }
}
