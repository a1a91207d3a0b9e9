// What the desk can do for a driver, and when.
import type { Driver, ProfileChange, StatusChange } from '../../../client/index.js';
import { h } from '../dom.js';
import type { Action, Details } from '../forms/action-form.js';
import { countInput, field, pair, textInput } from '../forms/controls.js';
import type { Host } from '../host.js';

type DriverAction = Action<Driver>;

const namesIn = ({ value }: HTMLInputElement): string[] =>
  value.split(',').flatMap((name) => name.trim() || []);

function vehicleDetails({ desk }: Host, { id, vehicle }: Driver): Details<Driver> {
  const vehicleClass = textInput(64, { required: true, value: vehicle.class });
  const seats = countInput(vehicle.seats, 100);
  const features = textInput(2000, { value: vehicle.features.join(', '), placeholder: 'wheelchair, pets' });
  const alsoServes = textInput(2000, { value: vehicle.alsoServes?.join(', ') ?? '' });
  return {
    elements: [
      h('p', {}, 'The driver cannot change it until you unlock it.'),
      pair(field('Class', vehicleClass), field('Seats', seats)),
      field('Features, with commas', features),
      field('Other classes that it serves', alsoServes),
    ],
    prepare({ reason }) {
      const car = {
        class: vehicleClass.value.trim(),
        seats: seats.valueAsNumber,
        features: namesIn(features),
        alsoServes: namesIn(alsoServes),
      };
      if (car.class === '') throw new Error('Give a class.');
      return (idempotencyKey) => desk.setDriverProfile(id, { vehicle: car, reason }, { idempotencyKey });
    },
  };
}

export function driverActions(host: Host): DriverAction[] {
  const { desk } = host;
  const answer =
    (how: 'accept' | 'decline'): DriverAction['details'] =>
    () => ({
      prepare({ subject: { offer }, reason }) {
        return () => desk[how](offer?.id ?? '', reason);
      },
    });
  const profile =
    (change: ProfileChange): DriverAction['details'] =>
    ({ id }) => ({
      prepare({ reason }) {
        return (idempotencyKey) => desk.setDriverProfile(id, { ...change, reason }, { idempotencyKey });
      },
    });
  const duty =
    (change: StatusChange): DriverAction['details'] =>
    ({ id }) => ({
      prepare({ reason }) {
        return (idempotencyKey) => desk.setDriverStatus(id, { ...change, reason }, { idempotencyKey });
      },
    });
  return [
    {
      label: 'Accept offer',
      confirm: 'Accept for the driver',
      done: 'The driver has the ride.',
      appliesTo: ({ offer }) => offer !== null,
      details: answer('accept'),
    },
    {
      label: 'Decline offer',
      confirm: 'Decline for the driver',
      done: 'The offer was declined.',
      appliesTo: ({ offer }) => offer !== null,
      details: answer('decline'),
    },
    {
      label: 'On duty',
      confirm: 'Put on duty',
      done: 'The driver is on duty.',
      appliesTo: ({ status, offlineAfterRide, suspended }) =>
        (status === 'offline' || offlineAfterRide) && !suspended,
      details: duty({ status: 'available' }),
    },
    {
      label: 'Off duty',
      confirm: 'Take off duty',
      done: 'The shift ends, after any ride in hand.',
      appliesTo: ({ status, offlineAfterRide }) => status !== 'offline' && !offlineAfterRide,
      details: duty({ status: 'offline', afterRide: true }),
    },
    {
      label: 'Set car',
      confirm: 'Set the car',
      done: 'The car is set.',
      appliesTo: () => true,
      details: (driver) => vehicleDetails(host, driver),
    },
    {
      label: 'Unlock car',
      confirm: 'Let the driver change it',
      done: 'The driver may change the car.',
      appliesTo: ({ vehicleLocked }) => vehicleLocked,
      details: profile({ vehicle: null }),
    },
    {
      label: 'Suspend',
      confirm: 'Suspend the driver',
      done: 'The driver is suspended.',
      needsReason: true,
      isDrastic: true,
      appliesTo: ({ suspended }) => !suspended,
      details: profile({ suspended: true }),
    },
    {
      label: 'Lift suspension',
      confirm: 'Lift the suspension',
      done: 'The driver may work again.',
      appliesTo: ({ suspended }) => suspended,
      details: profile({ suspended: false }),
    },
  ];
}
