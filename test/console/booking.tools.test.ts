import { DateTime } from 'luxon';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { OperatorClient } from '../../api/client/index.js';
import { movePoint } from '../../geo/distance.js';
import { money } from '../../schemas/money.js';
import { eventually } from '../api/callers.js';
import { disc } from '../support/areas.js';
import { scratchFiles } from '../support/scratch-files.js';
import { testTown } from '../support/street-maps.js';
import { button, failingCalls, input, problemOf, shows } from './browser.js';
import { type Firm, firms, inMinutes, midtown, openFound, phone, typed, uptown } from './firm.js';

const startFirm = firms();
const file = scratchFiles();
const zone = 'America/New_York';
const inField = (time: DateTime) => time.setZone(zone).toFormat("yyyy-MM-dd'T'HH:mm");

async function begin(page: Page, dropoff = typed(uptown)) {
  await button(page, 'Book a ride').click();
  await input(page, 'Pickup').fill(typed(midtown));
  await input(page, 'Drop-off').fill(dropoff);
}

async function bookedRide(page: Page, firm: Firm) {
  await button(page, 'Book').click();
  await page.getByRole('list', { name: 'Timeline' }).waitFor({ state: 'attached' });
  return firm.desk.getRide(await page.locator('#side dd code').innerText());
}

test("a time is entered and shown on the clock of the pickup's market, wherever the browser is", async () => {
  const markets = [
    { id: 'lisbon', area: disc({ lat: 38.72, lng: -9.14 }, 30_000), timeZone: 'Europe/Lisbon' },
    { id: 'new-york', area: disc(midtown, 30_000), timeZone: zone },
  ];
  const firm = await startFirm({ timeZone: 'UTC', markets });
  const page = await firm.console({ timezoneId: 'America/Los_Angeles' });
  const morning = DateTime.now()
    .setZone(zone)
    .plus({ days: 3 })
    .set({ hour: 6, minute: 30 })
    .startOf('minute');
  await begin(page);
  await page.getByLabel(`When, on the clock in ${zone}`).fill(inField(morning));
  await shows(page.locator('.summary'), /06:30 E[SD]T, in \d days/);
  expect((await bookedRide(page, firm)).pickupAt).toBe(morning.toUTC().toISO());
  await shows(page.locator('#side dl'), /06:30 E[SD]T/);
  await shows(page.locator('#lists .row'), /06:30 E[SD]T/);
});

test('a time that the clocks skip is refused, and one that comes twice is asked about', async () => {
  const firm = await startFirm();
  const page = await firm.console();
  const days = Array.from({ length: 380 }, (_, ahead) =>
    DateTime.now()
      .setZone(zone)
      .plus({ days: ahead + 1 })
      .startOf('day'),
  );
  const [short, long] = [23, 25].map(
    (hours) => days.find((day) => day.plus({ days: 1 }).diff(day).as('hours') === hours) as DateTime,
  );
  await begin(page);
  await page.getByLabel('When').fill(`${short.toISODate()}T02:30`);
  await button(page, 'Book').click();
  await shows(problemOf(page), 'The clocks skip that time');
  await page.getByLabel('When').fill(`${long.toISODate()}T01:30`);
  await page
    .getByLabel('comes twice')
    .selectOption({ label: `The second: ${long.toFormat('MMM d', { locale: 'en-US' })}, 01:30 EST` });
  expect((await bookedRide(page, firm)).pickupAt).toBe(`${long.toISODate()}T06:30:00.000Z`);
});

test('a booking for nine minutes ahead during a surge costs what was shown', async () => {
  const firm = await startFirm({ surge: { slideSeconds: 1, windowSeconds: 60 } });
  const page = await firm.console();
  await eventually(async () => {
    await firm.request({ riderId: 'crowd' });
    expect((await firm.desk.estimate({ pickup: midtown, dropoff: uptown })).surgeMultiplier).toBe(3);
  });
  await begin(page);
  await page.getByLabel('When').fill(inField(DateTime.now().plus({ minutes: 9 })));
  await shows(page.locator('.summary'), /3× surge.*For .*Base.*Surge/);
  const shown = await page.locator('.summary strong').innerText();
  const ride = await bookedRide(page, firm);
  expect(shown).toBe(`${money(Number(ride.price), 'USD')}, at 3× surge`);
});

test('a price that is no longer the one shown is not booked until it has been seen', async () => {
  const firm = await startFirm();
  const page = await firm.console();
  await begin(page);
  await shows(page.locator('.summary'), 'USD');
  const { desk } = firm;
  const admin = new OperatorClient({
    url: firm.url,
    token: await firm.server.token('operator', 'owner', 'admin'),
  });
  await admin.replaceSettings({ tariffs: { standard: { minimum: 9900 } } });
  await eventually(async () =>
    expect((await desk.estimate({ pickup: midtown, dropoff: uptown })).price).toBe(9900),
  );
  // Holds the page's clock to this, by which the quote is nearly spent.
  await page.route('**/v1/clock', (route) => route.abort());
  await page.clock.setSystemTime(Date.now() + 100_000);
  await button(page, 'Book').click();
  await shows(problemOf(page), 'The price is now 99.00 USD');
  expect(await firm.ridesOf()).toEqual([]);
  expect((await bookedRide(page, firm)).price).toBe(9900);
});

test('a booking whose answer was lost is found, and a change made since becomes an edit', async () => {
  const firm = await startFirm();
  const page = await firm.console();
  const calls = await failingCalls(page);
  await begin(page);
  calls.failing = 'answers';
  await button(page, 'Book').click();
  await shows(problemOf(page), 'It is not known yet');
  await input(page, 'Seats').fill('3');
  await button(page, 'Book').click();
  await shows(problemOf(page), 'It is not known yet');
  calls.failing = 'none';
  await shows(problemOf(page), 'booked as it was first sent');
  expect(await input(page, 'Seats').inputValue()).toBe('3');
  await button(page, 'Save').click();
  await shows(page.locator('#side dl'), '3 seats');
  await eventually(async () => expect(await firm.ridesOf()).toMatchObject([{ seats: 3 }]));
});

test('a double click on the map, or a missing minus sign, gets a question', async () => {
  const firm = await startFirm();
  await firm.car('car-1');
  const page = await firm.console({ withMap: true });
  const asks = async (question: RegExp) => {
    await button(page, 'Book').click();
    await shows(page.getByRole('alertdialog'), question);
    await page.keyboard.press('Enter');
    await page.locator('form[aria-busy=false]').waitFor();
  };
  await shows(page.locator('.maplibregl-ctrl-scale'), /^\d+\sm$/);
  await button(page, 'Book a ride').click();
  await eventually(async () =>
    expect((await page.locator('#map canvas').boundingBox())?.width).toBeLessThan(600),
  );
  await page.locator('#map canvas').dblclick();
  await asks(/only 0 m long/);
  await input(page, 'Drop-off').fill('40.77, 73.98');
  await asks(/10,\d{3} km long. Is a minus sign missing/);
  await input(page, 'Pickup').fill('40.75, 73.98');
  await asks(/The nearest car is 10,\d{3} km from the pickup/);
  expect(await firm.ridesOf()).toEqual([]);
});

test("a ride is booked by address with all its details and the fleet's own classes, and booked again", async () => {
  const firm = await startFirm({}, { maps: [file((await testTown(midtown)).bytes)] });
  await firm.car('van-1', null, { class: 'van', seats: 7, features: ['wheelchair'] });
  const page = await firm.console();
  const choose = async (label: string, text: string) => {
    await input(page, label).fill(text);
    await page.getByRole('option', { name: text }).first().click();
  };
  await button(page, 'Book a ride').click();
  await input(page, 'Pickup').fill('no such street');
  await button(page, 'Book').click();
  await shows(problemOf(page), 'Pickup: choose one of the places found');
  await choose('Pickup', '25 10th Street');
  await choose('Drop-off', '105 30th Street');
  for (const stop of [`${typed(uptown)} Dropped`, `${typed(midtown)} Pharmacy`]) {
    await button(page, 'Add a stop').click();
    await page.keyboard.insertText(stop);
  }
  await button(page, 'Remove stop 1').click();
  const typing = {
    Passenger: 'Room 12',
    Phone: '+1 555 0100',
    'Note for the driver': 'Side door\nRing twice',
    'Agreed price in USD': '24',
  };
  for (const [label, text] of Object.entries(typing)) await input(page, label).fill(text);
  await input(page, 'wheelchair').check();
  await page.getByRole('combobox', { name: 'Class' }).selectOption('van');
  await input(page, 'Priority').check();
  await page.keyboard.press('Escape');
  await button(page, 'Resume booking').click();
  await shows(page.locator('.summary'), '24.00 USD, as agreed');
  const wanted = {
    pickup: { label: expect.stringContaining('25 10th Street') },
    stops: [{ ...midtown, label: 'Pharmacy' }],
    dropoff: { label: expect.stringContaining('105 30th Street') },
    passenger: { name: 'Room 12', phone: '+1 555 0100' },
    note: 'Side door\nRing twice',
    vehicleClass: 'van',
    features: ['wheelchair'],
    priority: true,
    price: 2400,
  };
  const first = await bookedRide(page, firm);
  expect(first).toMatchObject(wanted);

  await firm.desk.cancel(first.id);
  await button(page, 'Book again').click();
  const second = await bookedRide(page, firm);
  expect(second).toMatchObject({ ...wanted, riderId: first.riderId, status: 'searching' });
  expect(second.id).not.toBe(first.id);
});

test("an edit keeps an agreed price, or charges the tariff's that it shows", async () => {
  const firm = await startFirm();
  const pickupAt = inMinutes(90).toISOString();
  const { id } = await firm.request({ pickupAt, price: 2400 });
  const page = await firm.console();
  const edit = async (label: string, text: string, summary: string) => {
    await button(page, 'Edit').click();
    await input(page, label).fill(text);
    await shows(page.locator('.summary'), summary);
    const shown = await page.locator('.summary strong').innerText();
    await button(page, 'Save').click();
    await button(page, 'Edit').waitFor();
    const ride = await firm.desk.getRide(id);
    expect(shown).toContain(money(Number(ride.price), 'USD'));
    return ride;
  };
  await openFound(page, id);
  const further = movePoint(midtown, 0, 6000);
  expect(await edit('Drop-off', typed(further), 'as agreed')).toMatchObject({ price: 2400, pickupAt });
  expect((await edit('Agreed price in USD', '', 'Distance')).price).not.toBe(2400);
  await shows(page.getByRole('list', { name: 'Timeline' }), 'Changed: drop-off');
});

test('on a phone the price and the reason for a refusal are in view', async () => {
  const firm = await startFirm({ markets: [{ id: 'town', area: disc(uptown, 1000) }] });
  const page = await firm.console(phone);
  await begin(page);
  await input(page, 'Agreed price in USD').fill('20');
  await input(page, 'Pickup').press('Enter');
  await shows(problemOf(page), 'The pickup is outside the area that you serve.');
  await shows(page.locator('.summary'), '20.00 USD');
  for (const part of [problemOf(page), page.locator('.summary'), button(page, 'Book')]) {
    const { y, height } = (await part.boundingBox()) ?? expect.fail();
    expect([y > 0, y + height <= phone.viewport.height]).toEqual([true, true]);
  }
});
