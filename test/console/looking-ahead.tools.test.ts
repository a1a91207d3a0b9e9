import { expect, onTestFinished, test } from 'vitest';
import { movePoint } from '../../geo/distance.js';
import { eventually, matchedRide, signIn } from '../api/callers.js';
import { patientRules } from '../api/servers.js';
import { startEmbedded } from '../support/embedded.js';
import { advise, lookingAhead, shortly } from '../support/looking-ahead.js';
import { watchedPage } from './browser.js';
import { launchChromium } from './chromium.js';

test('the console shows who is advised to move, and who has a next ride', async () => {
  const limits = { userCallsPerSecond: 1e6, addressCallsPerSecond: 1e6 };
  const server = await startEmbedded({ settings: { ...patientRules, ...lookingAhead }, config: { limits } });
  onTestFinished(server.stop);
  const { driver, operator, ride, place } = await matchedRide(server);
  await driver.put('/v1/driver/status', { status: 'available', acceptsNextRide: true });
  await driver.act(ride, 'start');
  await operator.request({ riderId: 'next', pickup: movePoint(place, 90, 300), pickupAt: shortly() });
  await driver.post(`/v1/offers/${(await driver.awaitOffer()).id}/accept`);
  const idle = await (await signIn(server, 'driver')).startShift(movePoint(place, 0, 200));
  await eventually(async () => expect((await idle.get('/v1/driver')).body.position).not.toBeNull());

  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const { page, faults } = await watchedPage(browser, server.url);
  await page.goto(`${server.url}/#token=${operator.token}`);
  await page.getByText('Next ride 1').waitFor();
  expect(await page.getByText('Advised to move').isVisible()).toBe(false);
  await advise(server, idle.id, movePoint(place, 270, 600));
  await page.getByText('Advised to move 1').waitFor();
  await idle.put('/v1/driver/status', { status: 'offline' });
  await page.getByText('Advised to move 0').waitFor();
  expect(faults).toEqual([]);
});
