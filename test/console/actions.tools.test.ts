import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import type { Driver, Ride } from '../../api/client/index.js';
import { eventually } from '../api/callers.js';
import { disc } from '../support/areas.js';
import { button, failingCalls, input, problemOf, shows } from './browser.js';
import { type Firm, firms, inMinutes, midtown, openFound } from './firm.js';

const startFirm = firms();

type Case<T> = readonly [
  label: string,
  confirm: string,
  prepare: (firm: Firm) => Promise<T>,
  typing: Record<string, string>,
  outcome: object,
];

/** Confirms after another dispatcher's change, then with no connection, and then with the answer lost. */
async function confirmThroughTrouble(
  page: Page,
  confirm: string,
  interfere: () => Promise<unknown>,
  read: () => Promise<unknown>,
  change: string | RegExp,
) {
  const calls = await failingCalls(page);
  await interfere();
  const before = await read();
  await button(page, confirm).click();
  await shows(problemOf(page), change);
  calls.failing = 'all';
  await button(page, confirm).click();
  await shows(problemOf(page), 'Nothing was done. The server cannot be reached.');
  expect(await read()).toEqual(before);
  calls.failing = 'answers';
  await button(page, confirm).click();
  await shows(problemOf(page), 'It is not known yet');
  expect(await page.locator('#notice').innerText()).toBe('');
  calls.failing = 'none';
  await button(page, confirm).waitFor({ state: 'detached' });
  expect(await page.locator('#notice').innerText()).toMatch(/^The /);
}

async function fillIn(page: Page, label: string, typing: Record<string, string>) {
  await button(page, label).click();
  for (const [name, text] of Object.entries(typing)) await input(page, name).fill(text);
}

const booking = (firm: Firm) => firm.car('car-2').then(() => firm.request({ pickupAt: inMinutes(90) }));
const toCar2 = { Driver: 'car-2', Reason: 'asked for by name' };

const rideCases: Case<Ride>[] = [
  ['Assign', 'Offer the ride', booking, toCar2, { cause: 'reassigned', reason: toCar2.Reason }],
  [
    'Reassign',
    'Offer the ride',
    (firm) => firm.car('car-2').then(() => firm.ride('matched')),
    toCar2,
    { releasedDriverId: 'car-1' },
  ],
  ['Reserve', 'Reserve the car', booking, { Driver: 'car-2' }, { ride: { reservedDriverId: 'car-2' } }],
  [
    'Lift reservation',
    'Lift the reservation',
    async (firm) => firm.desk.reserve((await booking(firm)).id, 'car-2'),
    {},
    { cause: 'reservation-lifted' },
  ],
  ['Arrived', 'Mark as arrived', (firm) => firm.ride('matched'), {}, { status: 'arrived' }],
  ['Start', 'Start the ride', (firm) => firm.ride('arrived'), {}, { status: 'in_progress' }],
  ['No-show', 'End as a no-show', (firm) => firm.ride('arrived'), {}, { status: 'no_show' }],
  [
    'Complete',
    'Complete the ride',
    (firm) => firm.ride('in_progress'),
    { 'Fare in USD': '12,50' },
    { ride: { fare: 1250 } },
  ],
  ['Cancel', 'Cancel the ride', (firm) => firm.ride('matched'), {}, { status: 'cancelled' }],
  [
    'Correct fare',
    'Correct the fare',
    (firm) => firm.ride('completed'),
    { 'Fare in USD': '9', Reason: 'a detour' },
    { ride: { fare: 900 } },
  ],
  ['Edit', 'Save', booking, { Seats: '3' }, { ride: { seats: 3, passenger: { name: 'Room 12' } } }],
  [
    'Expire offer',
    'Expire the offer',
    (firm) => firm.car('car-1').then(() => firm.request()),
    {},
    { status: 'expired' },
  ],
];

test.each(rideCases)(
  '%s on a ride is done once, through a second dispatcher and a cut connection',
  async (label, confirm, prepare, typing, outcome) => {
    const firm = await startFirm();
    const { desk } = firm;
    const { id, endedAt } = await prepare(firm);
    const page = await firm.console();
    await openFound(page, id);
    await fillIn(page, label, typing);
    const interfere = () =>
      endedAt ? desk.correctFare(id, 100, 'a slip') : desk.amend(id, { passenger: { name: 'Room 12' } });
    const byThisDesk = async () => (await desk.timeline(id)).filter(({ actor }) => actor.id === 'desk-1');
    await confirmThroughTrouble(
      page,
      confirm,
      interfere,
      byThisDesk,
      /the ride has changed\. (Passenger is now Room 12|Fare was .* now 1\.00 USD)/,
    );
    const type = label === 'Expire offer' ? 'offer' : 'ride';
    await eventually(async () =>
      expect((await byThisDesk()).filter((item) => item.type === type)).toMatchObject([outcome]),
    );
  },
);

const free = (firm: Firm) => firm.car('car-1');
const offered = (firm: Firm) =>
  free(firm)
    .then(() => firm.request())
    .then(() => firm.offerTo('car-1'));
const withProfile = (change: object) => (firm: Firm) => firm.desk.setDriverProfile('car-1', change);
const van = { class: 'van', seats: 7, features: ['wheelchair', 'pets'] };

const driverCases: Case<unknown>[] = [
  ['Accept offer', 'Accept for the driver', offered, {}, { status: 'busy' }],
  ['Decline offer', 'Decline for the driver', offered, {}, { status: 'available', offer: null }],
  ['On duty', 'Put on duty', withProfile({ suspended: false }), {}, { status: 'available' }],
  ['Off duty', 'Take off duty', free, {}, { status: 'offline' }],
  [
    'Off duty',
    'Take off duty',
    (firm) => firm.ride('in_progress'),
    {},
    { status: 'busy', offlineAfterRide: true },
  ],
  [
    'Set car',
    'Set the car',
    free,
    { Class: 'van', Seats: '7', 'Features, with commas': 'wheelchair, pets,' },
    { vehicle: van, vehicleLocked: true },
  ],
  ['Unlock car', 'Let the driver change it', withProfile({ vehicle: van }), {}, { vehicleLocked: false }],
  [
    'Suspend',
    'Suspend the driver',
    free,
    { Reason: 'licence expired' },
    { suspended: true, status: 'offline' },
  ],
  ['Lift suspension', 'Lift the suspension', withProfile({ suspended: true }), {}, { suspended: false }],
];

test.each(driverCases)(
  '%s on a driver is done once, through a second dispatcher and a cut connection',
  async (label, confirm, prepare, typing, outcome) => {
    const firm = await startFirm();
    await prepare(firm);
    const page = await firm.console();
    await openFound(page, 'car-1', 'driver');
    await fillIn(page, label, typing);
    const read = (): Promise<Driver> => firm.desk.getDriver('car-1');
    // Locking the car as it is leaves an offer open.
    const interfere = async () =>
      withProfile({ vehicle: label === 'Unlock car' ? { seats: 2 } : (await read()).vehicle })(firm);
    await confirmThroughTrouble(
      page,
      confirm,
      interfere,
      async () => (await read()).version,
      'car-1 has changed. Car was',
    );
    expect(await read()).toMatchObject(outcome);
  },
);

test('a car is moved in its queue once, through a second dispatcher and a cut connection', async () => {
  const firm = await startFirm({ zones: [{ id: 'station', area: disc(midtown, 300), rank: {} }] });
  const order = async () => (await firm.desk.getRank('station')).map(({ id }) => id);
  for (const id of ['car-1', 'car-2', 'car-3']) {
    await firm.car(id);
    await eventually(async () => expect(await order()).toContain(id));
  }
  const page = await firm.console();
  await openFound(page, 'station', 'rank');
  await fillIn(page, 'Move car-3', { 'New place for car-3': '1', Reason: 'back from an errand' });
  const interfere = () => firm.desk.moveInRank('station', 'car-2', 1, 'first to come');
  await confirmThroughTrouble(
    page,
    'Move the car',
    interfere,
    order,
    'the queue has changed. car-1 is now at place 2.',
  );
  expect(await order()).toEqual(['car-3', 'car-2', 'car-1']);
  await shows(page.getByRole('list', { name: 'Queue' }), /car-3.*car-2.*car-1/);
});

test('a form that was opened on a ride that has since changed does nothing, and says why', async () => {
  const firm = await startFirm();
  const { desk } = firm;
  const { id } = await firm.ride('matched');
  await firm.car('car-2');
  const page = await firm.console();
  await openFound(page, id);

  await button(page, 'Arrived').click();
  await desk.assign(id, 'car-2');
  await desk.accept((await firm.offerTo('car-2')).id);
  await button(page, 'Mark as arrived').click();
  await shows(problemOf(page), 'Driver was car-1, and is now car-2.');
  expect((await desk.getRide(id)).status).toBe('matched');
  await button(page, 'Back').click();

  await button(page, 'Start').click();
  // Between the page's last look and its command.
  await page.route('**/start', (route) => desk.cancel(id).then(() => route.continue()));
  await button(page, 'Start the ride').click();
  await shows(problemOf(page), 'Status was Matched, and is now Cancelled.');
  expect(await button(page, 'Start the ride').isDisabled()).toBe(true);
  expect(await page.locator('#notice').innerText()).toBe('');
});

test('the second of two who complete a ride is told, and may correct the fare', async () => {
  const firm = await startFirm();
  const { id } = await firm.ride('in_progress');
  const page = await firm.console();
  await openFound(page, id);
  await fillIn(page, 'Complete', { 'Fare in USD': '20' });
  await firm.desk.complete(id, { fare: 1500 });
  await button(page, 'Complete the ride').click();
  await shows(problemOf(page), 'Fare is now 15.00 USD.');
  await input(page, 'Reason').fill(' ');
  await button(page, 'Correct the fare').click();
  await shows(problemOf(page), 'Give a reason.');
  await input(page, 'Reason').fill('the meter said so');
  await button(page, 'Correct the fare').click();
  await shows(page.locator('#notice'), 'corrected');
  expect((await firm.desk.getRide(id)).fare).toBe(2000);
});

test('an unsuitable or silent car is assigned only after a question, and Esc asks before it loses text', async () => {
  const firm = await startFirm();
  await firm.car('car-1', null);
  const { id } = await firm.request({ vehicleClass: 'van' });
  const page = await firm.console();
  await openFound(page, id);
  await fillIn(page, 'Assign', { Driver: 'car-1', Reason: 'nobody else' });
  await page.keyboard.press('Escape');
  await shows(page.getByRole('alertdialog'), 'Throw away');
  await page.keyboard.press('Escape');
  await button(page, 'Offer the ride').click();
  await shows(
    page.getByRole('alertdialog'),
    'The ride needs van, and car-1 has standard, 4 seats. car-1 is silent',
  );
  await button(page, 'Go back').click();
  expect((await firm.desk.getDriver('car-1')).offer).toBeNull();
  await page.locator('form[aria-busy=false]').waitFor();
  await button(page, 'Offer the ride').click();
  await button(page, 'Choose it').click();
  expect((await firm.offerTo('car-1')).rideId).toBe(id);
});
