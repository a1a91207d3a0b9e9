import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { DriverClient, hasEnded, OperatorClient } from '../../api/client/index.js';
import { mountConsole } from '../../api/console/mount.js';
import { sharedServer, startReplica } from '../api/servers.js';
import { eventually } from '../client/stand-in.js';
import { button, cuttableLine, shows, tabTo, tileServer, watchedPage } from './browser.js';
import { launchChromium } from './chromium.js';

const markup = {
  rider: '<img src=x onerror=alert(1)>',
  driver: '<b>bo</b>',
  operator: '<i>desk</i>',
  reason: '<script>alert("asked for a van")</script>',
};
// The map opens on the middle of the fleet, where ana is.
const cars = {
  ana: { lat: 40.755, lng: -73.985 },
  [markup.driver]: { lat: 40.765, lng: -73.975 },
  cy: { lat: 40.745, lng: -73.995 },
};

const server = sharedServer();
const drivers: DriverClient[] = [];
let browser: Browser;
let desk: OperatorClient;
let token: string;

beforeAll(async () => {
  token = await server.token('operator', markup.operator);
  desk = new OperatorClient({ url: server.url, token });
  for (const [id, place] of Object.entries(cars)) {
    const driver = new DriverClient({ url: server.url, token: await server.token('driver', id) });
    drivers.push(driver);
    driver.on('offer', (offer) => offer.status === 'offered' && driver.accept(offer.id));
    driver.startHeartbeats(() => place);
    await Promise.all([driver.connect(), driver.goOnline()]);
  }
  await eventually(async () => expect(await desk.listDrivers({ near: cars.ana })).toHaveLength(3));
  browser = await launchChromium();
});
afterEach(async () => {
  for (const ride of (await desk.listRides()).items) if (!hasEnded(ride)) await desk.cancel(ride.id);
});
afterAll(async () => {
  for (const client of [desk, ...drivers]) client.close();
  await browser?.close();
});

async function untilOnTheCity(page: Page) {
  await shows(page.locator('#legend'), 'Free 3');
  await shows(page.locator('.maplibregl-ctrl-scale'), /^(\d+\sm|1\skm)$/);
}

test('the desk books on the map, sees the match, reassigns, reads the timeline and outlasts an outage', async () => {
  const line = await cuttableLine(server.url);
  const { page, faults } = await watchedPage(browser, line.url);
  await page.goto(`${line.url}/#token=${token}`);
  await untilOnTheCity(page);
  expect(page.url()).toBe(`${line.url}/`);

  await button(page, 'Book a ride').click();
  await page.getByLabel('Rider id').fill(markup.rider);
  const map = page.locator('#map canvas');
  await eventually(async () => expect((await map.boundingBox())?.width).toBeLessThan(600));
  await map.click();
  await map.click({ position: { x: 100, y: 150 } });
  await shows(page.locator('.summary'), 'USD');
  const quoted = await page.locator('.summary strong').innerText();
  await button(page, 'Book').click();

  const timeline = page.getByRole('list', { name: 'Timeline' });
  await shows(timeline, 'Matched with ana');
  const [ride] = (await desk.listRides({ riderId: markup.rider })).items;
  expect(ride.pickup?.lat).toBeCloseTo(cars.ana.lat, 3);
  expect(ride.pickup?.lng).toBeCloseTo(cars.ana.lng, 3);
  expect(quoted).toContain(`${(Number(ride.price) / 100).toFixed(2)} USD`);
  await shows(page.locator('#legend'), /Free 2.*Busy 1.*Awaiting car 1/);

  await button(page, 'Reassign').click();
  await page.getByRole('group', { name: 'Nearest free cars' }).getByText(markup.driver).click();
  await page.getByLabel('Reason').fill(markup.reason);
  await button(page, 'Offer the ride').click();
  await shows(timeline, `Matched with ${markup.driver}`);
  const reassignment = timeline.getByRole('listitem').filter({ hasText: 'Assigned by the desk' });
  expect(await reassignment.locator('p, blockquote').allInnerTexts()).toEqual([
    `by operator ${markup.operator}`,
    'released ana',
    markup.reason,
  ]);
  const [chosen, ...runnersUp] = await timeline.getByRole('rowheader').allInnerTexts();
  expect([chosen, runnersUp.sort()]).toEqual(['ana', [markup.driver, 'cy']]);
  expect(await page.locator('#side h2').innerText()).toBe(markup.rider);
  expect(await page.locator('#operator').innerText()).toBe(markup.operator);
  expect(await page.locator(':is(#lists, #side, #operator) :is(img, script, b, i)').count()).toBe(0);
  expect(faults).toEqual([]);

  line.cut();
  await shows(page.getByRole('alert'), 'Connection lost');
  await desk.cancel(ride.id, 'while the line was down');
  line.mend();
  await shows(timeline, 'while the line was down');
  await shows(page.locator('#legend'), /Free 3.*Awaiting car 0/);
  await page.locator('#outage:empty').waitFor({ state: 'attached' });
  // The browser itself logs each connection that fails.
  expect(faults.filter((fault) => !/net::ERR_|^WebSocket connection/.test(fault))).toEqual([]);
});

test('a narrow window can be worked from sign-in to sign-out by keyboard alone', async () => {
  const { page, faults } = await watchedPage(browser, server.url, { viewport: { width: 390, height: 800 } });
  const { keyboard } = page;
  const enter = async (text: string) => {
    await keyboard.insertText(text);
    await keyboard.press('Enter');
  };
  await page.goto(server.url);
  await page.locator('input:focus').waitFor();
  await enter(await server.token('rider', 'not staff'));
  await shows(page.getByRole('alert'), 'This needs the role operator');
  expect(faults.splice(0)).toEqual([expect.stringContaining('403')]);
  await keyboard.press('ControlOrMeta+a');
  await enter(token);
  await untilOnTheCity(page);

  await keyboard.press('b');
  await tabTo(page, button(page, 'Pickup on the map'));
  await keyboard.press('Enter');
  await keyboard.press('Enter');
  await shows(page.locator('.summary'), 'On the meter');
  await tabTo(page, page.getByLabel('Rider id'));
  await keyboard.insertText('caller-7');
  await tabTo(page, button(page, 'Book'));
  await keyboard.press('Enter');
  const timeline = page.getByRole('list', { name: 'Timeline' });
  await shows(timeline, 'Matched with ana');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await keyboard.press('/');
  await enter('ller-7');
  await shows(page.locator('.ride:focus'), 'caller-7');
  expect(await page.locator('.ride').count()).toBe(1);
  await keyboard.press('Enter');
  const act = async (name: string, answer: string) => {
    await tabTo(page, button(page, name));
    await keyboard.press('Enter');
    await enter(answer);
  };
  await act('Reassign', 'nobody');
  await enter('a slip of the hand');
  await shows(page.getByRole('alert'), 'There is no driver “nobody”.');
  expect(faults.splice(0)).toEqual([expect.stringContaining('404')]);
  await keyboard.press('Escape');
  await tabTo(page, button(page, 'Throw it away'));
  await keyboard.press('Enter');
  await act('Start', 'by radio');
  await act('Complete', '12.50');
  await page.getByRole('form').waitFor({ state: 'detached' });
  await shows(page.locator('#side dl'), /Completed.*ana.*12\.50 USD/);
  expect((await desk.listRides({ riderId: 'caller-7' })).items).toMatchObject([
    { fare: 1250, driverId: 'ana' },
  ]);

  await keyboard.press('Escape');
  await shows(page.locator('.ride:focus'), 'Completed');
  await tabTo(page, button(page, 'Sign out'));
  await keyboard.press('Enter');
  await page.getByLabel("Operator's token").waitFor();
  expect(await page.evaluate(() => JSON.stringify({ ...sessionStorage, ...localStorage }))).not.toContain(
    token,
  );
  expect(faults).toEqual([]);
});

test('without WebGL the desk still books ahead, cancels, and sees a street hail', async () => {
  const { page, faults } = await watchedPage(browser, server.url, { timezoneId: 'Asia/Kolkata' });
  await page.addInitScript('HTMLCanvasElement.prototype.getContext = () => null');
  await page.goto(`${server.url}/#token=${token}`);
  await shows(page.locator('#stage'), 'needs WebGL');
  const day = new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 10);
  await button(page, 'Book a ride').click();
  await page.getByLabel('Rider id').fill('early-bird');
  await page.getByLabel('Pickup', { exact: true }).fill('40.75, -73.98');
  await page.getByLabel('When').fill('2020-01-01T08:00');
  await button(page, 'Book').click();
  await shows(page.getByRole('alert'), 'has passed');
  await page.getByLabel('When').fill(`${day}T08:00`);
  await button(page, 'Book').click();
  await button(page, 'Cancel').click();
  await button(page, 'Cancel the ride').click();
  await shows(page.locator('#side dl'), 'Cancelled');
  const { items } = await desk.listRides({ riderId: 'early-bird' });
  expect(items).toMatchObject([{ pickupAt: `${day}T08:00:00.000Z`, cancelledBy: 'operator' }]);
  await drivers[2].hail();
  await shows(page.locator('.ride'), /Street hail.*On trip.*cy/);
  expect(faults).toEqual([]);
});

test('a base map is asked for tiles, and its credit is text', async () => {
  const tiles = await tileServer();
  const baseMap = { tiles: `${tiles.url}/{z}/{x}/{y}.png`, attribution: '© <b>Mappers</b>' };
  const replica = await startReplica(server, { extend: mountConsole({ baseMap }) });
  const { page, faults } = await watchedPage(browser, replica.url, { viewport: { width: 500, height: 600 } });
  await page.goto(`${replica.url}/#token=${token}`);
  await shows(page.locator('.maplibregl-ctrl-attrib'), baseMap.attribution);
  await eventually(() => expect(tiles.asked).toContainEqual(expect.stringMatching(/^\/\d+\/\d+\/\d+\.png$/)));
  expect(faults.filter((fault) => !fault.startsWith(`asked ${tiles.url}/`))).toEqual([]);
});
