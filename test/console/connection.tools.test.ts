import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { signToken } from '../../api/auth/tokens.js';
import { testSecret } from '../support/embedded.js';
import { cuttableLine, shows } from './browser.js';
import { firms } from './firm.js';

const startFirm = firms();
const lastData = /The last data came at \d\d:\d\d:\d\d\./;
const withOwnClock = (page: Page) => page.clock.install();

test('with WebSockets blocked the fleet is there without a touch of the map', async () => {
  const firm = await startFirm();
  await firm.car('car-1');
  const line = await cuttableLine(firm.url, 'refused');
  const page = await firm.console({ url: line.url, withMap: true });
  await shows(page.locator('#legend'), 'Free 1');
  await shows(page.locator('.maplibregl-ctrl-scale'), /^\d+\sm$/);
  await firm.car('car-2');
  await shows(page.locator('#legend'), 'Free 2');
});

test("a frozen server is told of within five of the page's seconds, with the time of the last data", async () => {
  const firm = await startFirm();
  const line = await cuttableLine(firm.url);
  const page = await firm.console({ url: line.url, before: withOwnClock });
  line.freeze();
  // What had already passed the line must arrive first.
  await sleep(500);
  await page.clock.runFor(4500);
  expect(await page.locator('#outage').innerText()).toMatch(lastData);
  line.mend();
  await shows(page.locator('#connection'), 'Live');
  expect(await page.locator('#outage').innerText()).toBe('');
});

test('a handshake that hangs gives a warning and the fleet, and a start that hangs says so', async () => {
  const firm = await startFirm();
  await firm.car('car-1');
  const line = await cuttableLine(firm.url, 'hung');
  const { page } = await firm.page({ url: line.url, before: withOwnClock });
  await page.locator('#workspace').waitFor();
  await page.clock.runFor(4500);
  expect((await page.locator('#outage, #polling').allInnerTexts()).join('')).toMatch(/last data|No data/);
  await shows(page.locator('#polling'), lastData);
  await shows(page.locator('#legend'), 'Free 1');

  await page.route('**/v1/settings', (route) => route.abort());
  await page.reload();
  await shows(page.getByRole('alert'), 'no data has come yet');
  await page.unroute('**/v1/settings');
  await shows(page.locator('#legend'), 'Free 1');
});

test('an expired link leaves a good tab signed in', async () => {
  const firm = await startFirm();
  const expired = await signToken(testSecret, { role: 'operator', sub: 'yesterday', ttlSeconds: -3600 });
  const page = await firm.console();
  // The first changes only the fragment, and the second loads the page afresh.
  for (const path of ['/', '/?again']) {
    await page.goto(`${firm.url}${path}#token=${expired}`);
    await shows(page.locator('#notice'), 'That link does not work');
    await shows(page.locator('#operator'), 'desk-1');
    await shows(page.locator('#connection'), 'Live');
    expect(page.url()).toBe(firm.url + path);
  }
});
