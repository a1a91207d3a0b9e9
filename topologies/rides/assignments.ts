// An operator's choice of driver, for now or for when a booking falls due. The driver's task has vetted it.
import { hasEnded, noAttempt, system } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type { AssignDriver, Refusal, ReserveRide } from '../../schemas/types.generated.js';
import { abandonAttempt, beginSearch, maxOffersPerRide, sendOffer } from './attempts.js';
import { because, handler, invalid, notFrom } from './command-handler.js';
import type { RideContext } from './state.js';
import { advance, listUnder, personKey } from './transitions.js';

const obstacles = {
  unknown: 'is not known',
  suspended: 'is suspended',
  offline: 'is offline',
  offered: 'has another offer',
  busy: 'has another ride',
} as const;

function unavailable(standing: keyof typeof obstacles): Refusal {
  return { code: 'driver-unavailable', detail: `driverId names a driver who ${obstacles[standing]}.` };
}

const offerToChosen = handler<AssignDriver>((record, command, ctx) => {
  const { driverId, standing } = command;
  const { ride } = record;
  if (ride.status === 'in_progress' || hasEnded(ride)) {
    const isRepeat = driverId === ride.driverId && !(command.key && hasEnded(ride));
    return isRepeat ? record : notFrom(ride, 'waiting for its pickup');
  }
  if (driverId === (ride.driverId ?? record.search?.offer?.driverId)) return record;
  if (standing !== null && standing !== 'free') return unavailable(standing);
  if (record.offerIds.length >= maxOffersPerRide)
    return invalid(`The ride has had its ${maxOffersPerRide} offers.`);
  const why = because('reassigned', command);
  const searching = beginSearch(abandonAttempt(record, why, ctx), { reservedDriverId: null }, why, ctx);
  sendOffer(searching, command, ctx);
  return searching;
});

export function reassignRide(command: AssignDriver, ctx: RideContext): void {
  const { rideId, driverId } = command;
  offerToChosen(command, ctx);
  if (command.standing !== 'free' || ctx.rides.get(rideId)?.search?.offer?.driverId === driverId) return;
  // The vetting earmarked the driver for an offer that is not coming.
  const release = {
    reply: null,
    rideId,
    attempt: noAttempt,
    driverId,
    wasAssigned: false,
    keepsTurn: true,
    ride: null,
  };
  ctx.send(topics.driversInbox, { type: 'ReleaseDriver', ...release, actor: system, reason: 'not-assigned' });
}

/** The driver need not be free, or even on duty, until the booking is due. */
export const reserveRide = handler<ReserveRide>((record, command, ctx) => {
  const { driverId, standing } = command;
  if (record.ride.status !== 'scheduled') return notFrom(record.ride, 'scheduled');
  if (standing === 'unknown' || standing === 'suspended') return unavailable(standing);
  if (driverId === record.ride.reservedDriverId) return record;
  if (driverId === null)
    return advance(record, { reservedDriverId: null }, because('reservation-lifted', command), ctx);
  const listed = listUnder(record, personKey('driver', driverId), ctx);
  return advance(listed, { reservedDriverId: driverId }, because('reserved', command), ctx);
});
