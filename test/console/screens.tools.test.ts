// SCREENSHOTS=DIR keeps a picture of every screen.
import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { movePoint } from '../../geo/distance.js';
import { eventually } from '../api/callers.js';
import { disc } from '../support/areas.js';
import { runCli } from '../support/cli.js';
import { scratchFiles } from '../support/scratch-files.js';
import { testTown } from '../support/street-maps.js';
import { button, cuttableLine, input, shows, tabTo, watchedPage } from './browser.js';
import { firms, inMinutes, midtown, uptown } from './firm.js';

const startFirm = firms();
const file = scratchFiles();
const sizes = [
  { width: 1280, height: 800 },
  { width: 390, height: 800 },
];

async function expectSound(page: Page, name: string) {
  const width = page.viewportSize()?.width;
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${width}-${name}.png`) });
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}, ${id}: ${html}`))).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
}

test.each(sizes)(
  'at $width px every screen is reached by keyboard alone, fits, and has no serious fault of access',
  async (viewport) => {
    const zones = [{ id: 'station', area: disc(movePoint(midtown, 90, 700), 200), rank: {} }];
    const firm = await startFirm({ zones }, { maps: [file((await testTown(midtown)).bytes)] });
    const details = {
      passenger: { name: 'Room 12', phone: '+1 555 0100' },
      note: 'Side door',
      pickup: { ...midtown, label: 'Hotel, main entrance' },
    };
    await firm.ride('matched', 'car-1', details);
    for (const number of [2, 3])
      await firm.car(`car-${number}`, movePoint(midtown, 90, 450 + 100 * number), { features: ['pets'] });
    await firm.car('car-4', null);
    await firm.request({ riderId: 'account-3', pickupAt: inMinutes(4), vehicleClass: 'van' });
    await firm.request({
      riderId: 'account-8',
      pickupAt: inMinutes(24 * 60),
      pickup: uptown,
      dropoff: midtown,
    });
    await eventually(async () => expect(await firm.desk.getRank('station')).toHaveLength(2));

    const line = await cuttableLine(firm.url);
    const { page } = await watchedPage(firm.browser, line.url, { viewport });
    const { keyboard } = page;
    const side = page.locator('#side');
    const press = (name: string) => tabTo(page, button(page, name)).then(() => keyboard.press('Enter'));
    const look = async (name: string, locator, text: string | RegExp) => {
      await shows(locator, text);
      await expectSound(page, name);
    };
    const openFirst = async (tab: string, text: string) => {
      await keyboard.press(tab);
      await keyboard.insertText(text);
      await look(`list-${tab}`, page.locator('#lists .row').first(), text || /./);
      await keyboard.press('Enter');
      await keyboard.press('Enter');
    };

    await page.goto(line.url);
    await look('sign-in', page.locator('form:has(:focus)'), 'token');
    await keyboard.insertText(firm.token);
    await keyboard.press('Enter');
    await shows(page.locator('#legend'), 'Free 2');
    await look('start', page.locator('#attention'), 'No car yet');

    await openFirst('1', 'Room 12');
    await look('ride', side, 'Matched with car-1');
    await press('Reassign');
    await look('action', side, 'car-2');
    await keyboard.press('Escape');
    await press('Edit');
    await look('edit', side, 'The price stays');
    await keyboard.press('Escape');

    await openFirst('2', '');
    await look('booking', side, 'Booked for');
    await openFirst('3', '');
    await look('driver', side, /Busy.*Latest rides.*Room 12/);
    await press('Set car');
    await look('car', side, 'until you unlock it');
    await keyboard.press('Escape');
    await openFirst('4', '');
    await press('Move car-3');
    await look('rank', side, 'New place for car-3');
    await keyboard.press('Escape');
    await keyboard.press('a');
    await keyboard.press('Enter');
    await shows(side, /account-3.*No car yet/);

    await keyboard.press('b');
    await keyboard.insertText('10th Street');
    await look('address', page.getByRole('listbox'), '10th Street');
    await keyboard.press('ArrowDown');
    await keyboard.press('Enter');
    await tabTo(page, input(page, 'Drop-off'));
    await keyboard.insertText('40.77, 73.98');
    await keyboard.press('Enter');
    await look('question', page.getByRole('alertdialog'), 'minus sign');
    await keyboard.press('Enter');
    await page.locator('form[aria-busy=false]').waitFor();
    await keyboard.press('ControlOrMeta+a');
    await keyboard.insertText('40.77, -73.98');
    await look('book', page.locator('.summary'), /\d\.\d km/);
    line.cut();
    await shows(page.locator('#outage'), 'Connection lost');
    await keyboard.press('Enter');
    await look('outage', side, 'Nothing was done');
  },
);

test('the incident page shows its reasons whole, wide and on a phone', async () => {
  const firm = await startFirm();
  await firm.car('a-driver-with-a-long-id-from-the-identity-provider', midtown);
  await firm.car('van-1', movePoint(midtown, 0, 300), { class: 'van', features: ['wheelchair'] });
  const { id } = await firm.request({ vehicleClass: 'van', features: ['wheelchair'] });
  await firm.desk.accept((await firm.offerTo('van-1')).id);
  const path = `${file('')}.html`;
  expect(
    await runCli(['replay', 'ride', id, '--data-dir', firm.server.dataDir, '--html', path]),
  ).toMatchObject({ code: 0 });
  for (const viewport of sizes) {
    const page = await firm.browser.newPage({ viewport });
    await page.goto(`file://${path}`);
    await shows(page.locator('.why'), /./);
    const hidden = await page
      .locator('.scroll')
      .evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
    expect(Math.max(...hidden)).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: join(process.env.SCREENSHOTS, `${viewport.width}-incident.png`),
        fullPage: true,
      });
    await page.close();
  }
});

test("the reference's example books a ride, and says where tokens come from", async () => {
  const firm = await startFirm();
  const { page, faults } = await watchedPage(firm.browser, firm.url);
  await page.goto(`${firm.url}/docs`);
  await shows(page.locator('.info'), 'hailstream token --role rider');
  await button(page, 'Authorize').click();
  await page.locator('.auth-container input').fill(await firm.server.token('rider', 'rider-1'));
  await page.locator('.auth-container button.authorize').click();
  await button(page, 'Close').click();
  await page.getByText('Ask for a ride, now or at a booked time').click();
  await button(page, 'Try it out').click();
  await button(page, 'Execute').click();
  await shows(page.locator('.live-responses-table .response-col_status'), '201');
  expect(await firm.ridesOf('rider-1')).toMatchObject([{ pickup: { label: 'Times Square' } }]);
  expect(faults).toEqual([]);
});
