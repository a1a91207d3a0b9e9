import { hasEnded } from '../../schemas/entities.js';
import { rideWithout } from '../../schemas/fields.js';
import { topics } from '../../schemas/topics.js';
import type { DriverErased, EraseRider, RideRecord } from '../../schemas/types.generated.js';
import { Ledger } from '../ledger.js';
import { answer, refuse } from '../replies.js';
import { endRide } from './commands.js';
import { type RideContext, save } from './state.js';
import { forgetRide, personKey } from './transitions.js';

export function eraseRider(command: EraseRider, ctx: RideContext): void {
  const listed = [...new Ledger(ctx.ridesByPerson, personKey('rider', command.riderId)).entries()];
  const records = listed.flatMap(([, rideId]): RideRecord | [] => ctx.rides.get(rideId) ?? []);
  const live = records.find(({ ride }) => !hasEnded(ride) && ride.status !== 'scheduled');
  if (live) return refuse(command, 'ride-in-progress', `The rider has the live ride ${live.ride.id}.`, ctx);

  const { actor } = command;
  for (const record of records) {
    if (record.ride.status === 'scheduled') {
      const why = { cause: 'cancelled', actor, reason: 'rider-erased' } as const;
      endRide(record, { status: 'cancelled', cancelledBy: actor.role }, why, ctx);
    }
    for (const offerId of record.offerIds) ctx.send(topics.driversInbox, { type: 'ForgetOffer', offerId });
    forgetRide(record.ride.id, ctx);
  }
  ctx.send(topics.erasures, { type: 'Erasure', role: 'rider', id: command.riderId, erasedAt: ctx.now });
  answer(command, {}, ctx);
}

/** A live ride's barred list keeps the id until that ride ends. */
export function removeErasedDriver({ driverId }: DriverErased, ctx: RideContext): void {
  const person = personKey('driver', driverId);
  const ledger = new Ledger(ctx.ridesByPerson, person);
  for (const [entry, rideId] of ledger.entries()) {
    const record = ctx.rides.get(rideId);
    const wasDriver = record?.ride.driverId === driverId;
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
