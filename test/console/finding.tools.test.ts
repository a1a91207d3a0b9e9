import { DateTime } from 'luxon';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { DriverClient } from '../../api/client/index.js';
import { movePoint } from '../../geo/distance.js';
import { mapBounded } from '../../state/views/batches.js';
import { eventually } from '../api/callers.js';
import { disc } from '../support/areas.js';
import { button, shows } from './browser.js';
import { firms, inMinutes, midtown, openFound } from './firm.js';

const startFirm = firms();
const rows = (page: Page) => page.locator('#lists .row');
const titles = (page: Page, within = '#lists') => page.locator(`${within} .row strong`).allInnerTexts();
const farAway = movePoint(midtown, 90, 40_000);

test('a search finds a free car, the exact rider among 500, a phone number, and a ride that a driver gave up', async () => {
  const firm = await startFirm();
  const givenUp = await firm.ride('matched', 'car-9', { riderId: 'left-waiting' });
  const driver = new DriverClient({ url: firm.url, token: await firm.server.token('driver', 'car-9') });
  onTestFinished(() => driver.close());
  await driver.cancel(givenUp.id);
  await firm.desk.cancel(givenUp.id);
  const book = (number: number) =>
    firm.request({
      riderId: `rider-${number}`,
      pickupAt: inMinutes(600),
      passenger: { phone: `+1 555 ${1000 + number}` },
    });
  await mapBounded(
    Array.from({ length: 500 }, (_, number) => number),
    10,
    book,
  );
  const page = await firm.console();
  const search = page.getByRole('searchbox');

  await search.fill('rider-4');
  await eventually(async () =>
    expect((await titles(page)).slice(0, 2)).toEqual(['rider-4', expect.stringMatching(/^rider-4\d/)]),
  );
  await search.fill('5551007');
  await eventually(async () => expect(await titles(page)).toEqual(['rider-7']));
  await search.fill('car-9');
  await eventually(async () => expect(await titles(page)).toEqual(['car-9', 'left-waiting']));
  await rows(page).filter({ hasText: 'Free' }).click();
  await shows(page.locator('#side'), /Free.*standard, 4 seats.*40\.75500, -73\.98500.*left-waiting/);
});

test('a filtered list loses a ride that changes outside the view', async () => {
  const firm = await startFirm();
  await firm.car('car-1');
  const sent: string[] = [];
  const listen = async (page: Page) =>
    page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => sent.push(String(payload))));
  const page = await firm.console({ withMap: true, before: listen });
  await eventually(() => expect(sent).toContainEqual(expect.stringContaining('"south":40.')));
  const { id } = await firm.ride('matched', 'car-2', { pickup: farAway, dropoff: null });
  // No other poll may bring the news.
  await page.route(/requests\?from=/, (route) => route.abort());
  await page.getByRole('combobox', { name: 'Status' }).selectOption('Matched');
  await shows(rows(page), 'Matched');
  const cancelled = page.waitForResponse(`**/v1/requests/${id}`);
  await firm.desk.cancel(id);
  await cancelled;
  await shows(page.locator('#lists .empty'), 'No ride matches');
});

test('a car that goes silent on a trip stays at its last place, marked as old, until its ride ends', async () => {
  const firm = await startFirm({ positionTtlSeconds: 3, silentDriverSeconds: 5 });
  const { id } = await firm.ride('in_progress');
  const beating = setInterval(() => void firm.desk.sendHeartbeats([{ driverId: 'car-1', ...midtown }]), 500);
  onTestFinished(() => clearInterval(beating));
  const page = await firm.console({ withMap: true });
  await shows(page.locator('#legend'), 'Busy 1');
  clearInterval(beating);
  const isMarked = async () => {
    await shows(page.locator('.old-label'), /car-1 · .* ago/);
    await shows(page.locator('#legend'), /Busy 1.*Silent 1/);
    await shows(page.locator('#attention'), 'Car silent');
  };
  await isMarked();
  await page.reload();
  await isMarked();
  await firm.desk.complete(id);
  await shows(page.locator('#legend'), /Free 0.*Busy 0.*Silent 0/);
  await shows(page.locator('#attention'), 'Nothing');
});

test('the whole fleet has the car at the airport, and the rider far from any car', async () => {
  const firm = await startFirm();
  const places = Array.from({ length: 120 }, (_, at) => movePoint(midtown, 3 * at, 500));
  await mapBounded([...places.entries()], 20, ([at, place]) => firm.car(`car-${at}`, place));
  await firm.car('at-the-airport', movePoint(midtown, 200, 25_000));
  await firm.request({ pickup: farAway, dropoff: null });
  const page = await firm.console({ withMap: true });
  await shows(page.locator('#legend'), /Free 120.*Searching 0/);
  await button(page, 'Whole fleet').click();
  await shows(page.locator('#legend'), /Free 121.*Searching 1/);
});

test('29 of 50 is 58%, in a browser whose clock is six minutes fast too', async () => {
  const firm = await startFirm();
  const { desk } = firm;
  await firm.car('car-1');
  for (let count = 0; count < 50; count++) {
    const { id } = await firm.request({ pickup: count < 29 ? midtown : farAway });
    if (count < 29) await desk.accept((await firm.offerTo('car-1')).id);
    await desk.cancel(id);
  }
  for (const minutes of [0, 6]) {
    const page = await firm.console({ before: (page) => page.clock.setSystemTime(inMinutes(minutes)) });
    await eventually(async () => expect(await page.locator('figure strong').first().innerText()).toBe('58%'));
  }
});

test('rides with alerts stay in view in order of urgency, and bookings are listed by day and time', async () => {
  const firm = await startFirm();
  const tomorrow = DateTime.now().setZone('America/New_York').plus({ days: 1 }).set({ minute: 0 });
  const book = (riderId: string, pickupAt: Date) => firm.request({ riderId, pickupAt });
  await book('evening', tomorrow.set({ hour: 20 }).toJSDate());
  await book('next-week', tomorrow.plus({ days: 6 }).toJSDate());
  await book('morning', tomorrow.set({ hour: 6 }).toJSDate());
  await book('uncovered-later', inMinutes(4.9));
  await book('uncovered-sooner', inMinutes(4.5));
  const page = await firm.console({ viewport: { width: 1000, height: 700 } });
  // The server may take longer than this to get it, and then takes it as a ride for now.
  const late = await eventually(async () => {
    const ride = await book('late', new Date(Date.now() + 1000));
    return ride.pickupAt ? ride : firm.desk.cancel(ride.id).then(() => expect.fail('Too slow.'));
  });
  await eventually(async () =>
    expect(await titles(page, '#attention')).toEqual(['late', 'uncovered-sooner', 'uncovered-later']),
  );
  await shows(page.locator('#attention .row'), 'Late');
  expect(await page.title()).toBe('(3) Hailstream');

  await button(page, 'Bookings').click();
  await eventually(async () =>
    expect((await titles(page)).slice(2)).toEqual(['uncovered-later', 'morning', 'evening', 'next-week']),
  );
  const day = page.getByRole('combobox', { name: 'Day' });
  await eventually(async () => {
    // Midnight may pass during the test.
    const name = DateTime.now().setZone(tomorrow.zone).hasSame(tomorrow, 'day') ? 'Today' : 'Tomorrow';
    await day.selectOption(name);
    expect((await titles(page)).slice(-2)).toEqual(['morning', 'evening']);
    expect(await page.locator('#lists h3:visible').allTextContents()).toEqual([
      expect.stringContaining(name),
    ]);
  });

  await page.locator('#attention .row').first().click();
  await shows(page.locator('#side dl'), late.id);
  await shows(page.locator('#attention'), 'uncovered-later');
});

test('zones and queues are on the map, and a rank opens from its label', async () => {
  const zones = [
    { id: 'station', area: disc(midtown, 200), rank: {} },
    { id: 'old-town', area: disc(movePoint(midtown, 90, 600), 200) },
  ];
  const firm = await startFirm({ zones });
  for (const [at, id] of ['car-1', 'car-2'].entries()) await firm.car(id, movePoint(midtown, 90, 100 * at));
  const page = await firm.console({ withMap: true });
  await shows(page.locator('.zone-label'), 'old-town');
  await button(page, 'station · 2 queued').click();
  await page.getByLabel('Place 2 in the queue').waitFor();
  await page.getByRole('list', { name: 'Queue' }).getByRole('button', { name: 'car-2', exact: true }).click();
  await shows(page.locator('#side dl'), /station, place [12]/);
});

test("an older timeline keeps its seconds, and gives the engine's reasons in words", async () => {
  const firm = await startFirm({ offerTtlSeconds: 1 });
  await firm.car('car-1');
  const { id } = await firm.request();
  const page = await firm.console({
    before: (page) => page.route('**/v1/clock', (route) => route.fulfill({ json: { now: inMinutes(3000) } })),
  });
  await openFound(page, id);
  const timeline = page.getByRole('list', { name: 'Timeline' });
  await shows(timeline, 'No answer in time');
  expect(await timeline.locator('time').first().innerText()).toMatch(/^\w{3} \d+, \d\d:\d\d:\d\d$/);
  expect(await timeline.innerText()).not.toContain('timed-out');
});
