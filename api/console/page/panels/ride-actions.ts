// What the desk can do to a ride, and when.
import { majorUnits } from '../../../../schemas/money.js';
import { hasEnded, type Offer, type Ride, type RideCall, type RideStatus } from '../../../client/index.js';
import { h } from '../dom.js';
import type { Action, Details } from '../forms/action-form.js';
import { amountInput, field } from '../forms/controls.js';
import { confirmDriver, DriverField } from '../forms/driver-field.js';
import type { Host } from '../host.js';
import { parseAmount } from '../words/format.js';
import { carStatusNames } from '../words/names.js';

type RideAction = Action<Ride>;

function during(...statuses: RideStatus[]): RideAction['appliesTo'] {
  return ({ status }) => statuses.includes(status);
}

const callOn = ({ version }: Ride, idempotencyKey: string): RideCall => ({
  ifVersion: version,
  idempotencyKey,
});

/** For an action that asks only for a reason. */
function plain(
  send: (rideId: string, reason: string | undefined, call: RideCall) => Promise<Ride>,
): RideAction['details'] {
  return () => ({
    prepare:
      ({ subject, reason }) =>
      (key) =>
        send(subject.id, reason, callOn(subject, key)),
  });
}

function assignment(host: Host, seen: Ride): Details<Ride> {
  const chosen = new DriverField(host, seen);
  const warning = h('p', {}, 'This sends the car now. To keep it for the booked time, use Reserve.');
  return {
    elements: [...(seen.status === 'scheduled' ? [warning] : []), ...chosen.elements],
    chooseDriver: chosen.choose,
    async prepare({ subject: ride, reason }) {
      const driver = await chosen.read();
      const { id, status, rideId, offer, position } = driver;
      if ((rideId ?? offer?.rideId) === ride.id) throw new Error(`${id} already has this ride.`);
      if (status !== 'available')
        throw new Error(
          `${id} is ${carStatusNames[status].toLowerCase()}, and only a free car can take a ride.`,
        );
      if (!(await confirmDriver(driver, ride, !position || host.rulebook.isOld(position)))) return null;
      return (key) => host.desk.assign(ride.id, id, reason, callOn(ride, key));
    },
  };
}

function reservation(host: Host, seen: Ride): Details<Ride> {
  const chosen = new DriverField(host, seen);
  return {
    elements: [
      h('p', {}, 'The car stays free, and gets the first offer when the booking falls due.'),
      ...chosen.elements,
    ],
    chooseDriver: chosen.choose,
    async prepare({ subject: ride, reason }) {
      const driver = await chosen.read();
      if (!(await confirmDriver(driver, ride, false))) return null;
      return (key) => host.desk.reserve(ride.id, driver.id, reason, callOn(ride, key));
    },
  };
}

function fareCorrection({ desk }: Host, typed?: string): RideAction {
  return {
    label: 'Correct fare',
    confirm: 'Correct the fare',
    done: 'The fare was corrected.',
    needsReason: true,
    appliesTo: hasEnded,
    details({ fare, currency }) {
      const value = typed ?? (fare === null ? '' : majorUnits(fare, currency));
      const input = amountInput('', { required: true, value });
      return {
        elements: [field(`Fare in ${currency}`, input)],
        prepare({ subject: ride, reason = '' }) {
          const amount = parseAmount(input.value, currency, 'The fare');
          if (amount === null || amount === ride.fare) throw new Error('Give the new fare.');
          return (key) => desk.correctFare(ride.id, amount, reason, callOn(ride, key));
        },
      };
    },
  };
}

function completion(host: Host, { currency }: Ride): Details<Ride> {
  const input = amountInput('As the price and the tariff say');
  return {
    elements: [field(`Fare in ${currency}`, input)],
    instead: () => fareCorrection(host, input.value.trim() || undefined),
    prepare({ subject: ride, reason }) {
      const fare = parseAmount(input.value, currency, 'The fare') ?? undefined;
      return (key) => host.desk.complete(ride.id, { fare, reason }, callOn(ride, key));
    },
  };
}

export function rideActions(host: Host, openOffer: () => Offer | null): RideAction[] {
  const { desk } = host;
  const assigning = {
    confirm: 'Offer the ride',
    done: 'The ride was offered.',
    needsReason: true,
    details: (ride: Ride) => assignment(host, ride),
  };
  return [
    { ...assigning, label: 'Assign', appliesTo: during('scheduled', 'searching') },
    { ...assigning, label: 'Reassign', appliesTo: during('matched', 'arrived') },
    {
      label: 'Reserve',
      confirm: 'Reserve the car',
      done: 'The car is reserved.',
      appliesTo: during('scheduled'),
      details: (ride) => reservation(host, ride),
    },
    {
      label: 'Lift reservation',
      confirm: 'Lift the reservation',
      done: 'The reservation was lifted.',
      appliesTo: ({ status, reservedDriverId }) => status === 'scheduled' && reservedDriverId !== null,
      details: plain((id, reason, call) => desk.reserve(id, null, reason, call)),
    },
    {
      label: 'Expire offer',
      confirm: 'Expire the offer',
      done: 'The offer has expired.',
      appliesTo: ({ status }) => status === 'searching' && openOffer() !== null,
      details() {
        const offerId = openOffer()?.id ?? '';
        return {
          prepare:
            ({ reason }) =>
            () =>
              desk.expireOffer(offerId, reason),
        };
      },
    },
    {
      label: 'Arrived',
      confirm: 'Mark as arrived',
      done: 'The car is at the pickup.',
      appliesTo: during('matched'),
      details: plain((...call) => desk.arrive(...call)),
    },
    {
      label: 'Start',
      confirm: 'Start the ride',
      done: 'The ride has started.',
      appliesTo: during('matched', 'arrived'),
      details: plain((...call) => desk.start(...call)),
    },
    {
      label: 'No-show',
      confirm: 'End as a no-show',
      done: 'The ride has ended as a no-show.',
      isDrastic: true,
      appliesTo: during('arrived'),
      details: plain((...call) => desk.noShow(...call)),
    },
    {
      label: 'Complete',
      confirm: 'Complete the ride',
      done: 'The ride is complete.',
      appliesTo: during('in_progress'),
      details: (ride) => completion(host, ride),
    },
    {
      label: 'Cancel',
      confirm: 'Cancel the ride',
      done: 'The ride was cancelled.',
      isDrastic: true,
      appliesTo: (ride) => !hasEnded(ride),
      details: plain((...call) => desk.cancel(...call)),
    },
    fareCorrection(host),
  ];
}
