// What the desk can do to a ride, and when.
import { minorUnits } from '../../../../schemas/money.js';
import type { OperatorClient, Ride, RideStatus } from '../../../client/index.js';
import { carStatusNames } from '../format.js';

export interface Answers {
  readonly reason: string | undefined;
  readonly driverId: string;
  readonly fare: string;
}

export interface DeskAction {
  readonly label: string;
  readonly confirm: string;
  readonly done: string;
  readonly appliesTo: (ride: Ride, openOfferId: string | null) => boolean;
  readonly asks?: 'driver' | 'fare';
  readonly needsReason?: boolean;
  readonly isDrastic?: boolean;
  readonly run: (desk: OperatorClient, ride: Ride, answers: Answers, offerId: string) => Promise<unknown>;
}

function during(...statuses: RideStatus[]): DeskAction['appliesTo'] {
  return ({ status }) => statuses.includes(status);
}

/** The engine releases the present driver before it asks the new one, so a slip would cost the rider a car. */
async function assign(desk: OperatorClient, { id }: Ride, { driverId, reason }: Answers): Promise<Ride> {
  const { status, rideId, offer } = await desk.getDriver(driverId);
  if ((rideId ?? offer?.rideId) === id) throw new Error(`${driverId} already has this ride.`);
  if (status !== 'available')
    throw new Error(
      `${driverId} is ${carStatusNames[status].toLowerCase()}, and only a free car can take a ride.`,
    );
  return desk.assign(id, driverId, reason);
}

function complete(desk: OperatorClient, { id, currency }: Ride, { fare, reason }: Answers): Promise<Ride> {
  const minor = fare.trim() === '' ? undefined : minorUnits(fare, currency);
  if (minor === null)
    throw new Error(`The fare must be an amount in ${currency}, with no thousands separator.`);
  return desk.complete(id, { fare: minor, reason });
}

const assigning = {
  confirm: 'Offer the ride',
  done: 'The ride was offered.',
  asks: 'driver',
  run: assign,
} as const;

export const actions: readonly DeskAction[] = [
  { ...assigning, label: 'Assign', appliesTo: during('scheduled', 'searching'), needsReason: true },
  { ...assigning, label: 'Reassign', appliesTo: during('matched', 'arrived'), needsReason: true },
  {
    label: 'Expire offer',
    confirm: 'Expire the offer',
    done: 'The offer has expired.',
    appliesTo: ({ status }, openOfferId) => status === 'searching' && openOfferId !== null,
    run: (desk, _ride, { reason }, offerId) => desk.expireOffer(offerId, reason),
  },
  {
    label: 'Arrived',
    confirm: 'Mark as arrived',
    done: 'The car is at the pickup.',
    appliesTo: during('matched'),
    run: (desk, { id }, { reason }) => desk.arrive(id, reason),
  },
  {
    label: 'Start',
    confirm: 'Start the ride',
    done: 'The ride has started.',
    appliesTo: during('matched', 'arrived'),
    run: (desk, { id }, { reason }) => desk.start(id, reason),
  },
  {
    label: 'No-show',
    confirm: 'End as a no-show',
    done: 'The ride has ended as a no-show.',
    appliesTo: during('arrived'),
    isDrastic: true,
    run: (desk, { id }, { reason }) => desk.noShow(id, reason),
  },
  {
    label: 'Complete',
    confirm: 'Complete the ride',
    done: 'The ride is complete.',
    appliesTo: during('in_progress'),
    asks: 'fare',
    run: complete,
  },
  {
    label: 'Cancel',
    confirm: 'Cancel the ride',
    done: 'The ride was cancelled.',
    appliesTo: ({ endedAt }) => endedAt === null,
    isDrastic: true,
    run: (desk, { id }, { reason }) => desk.cancel(id, reason),
  },
];
