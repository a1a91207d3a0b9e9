import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { money } from '../../schemas/money.js';
import { patientRules } from '../api/servers.js';
import { Deployment } from '../cluster/deployment.js';
import { sharedCluster } from '../support/cluster.js';
import { writeOsmFile } from '../support/osm-files.js';
import { startOsrm } from '../support/osrm.js';
import { scratchFiles } from '../support/scratch-files.js';
import { testTown } from '../support/street-maps.js';
import { button, input, problemOf, shows } from './browser.js';
import { Firm, midtown, sharedBrowser, typed } from './firm.js';

const shared = sharedBrowser();
const file = scratchFiles();

async function identityProvider() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'only' }];
  const server = createServer((_, response) => response.end(JSON.stringify({ keys }))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const names = { issuer: 'accounts', audience: 'dispatch' };
  return {
    auth: { ...names, jwksUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/keys` },
    tokenFor: (sub: string) =>
      new SignJWT({ role: 'operator', sub, iss: names.issuer, aud: names.audience })
        .setProtectedHeader({ alg: 'ES256', kid: 'only' })
        .setExpirationTime('1h')
        .sign(privateKey),
  };
}

test('a job goes from the call to its corrected fare on a cluster, priced by OSRM, with sign-in through a key set', async () => {
  const osrm = await startOsrm(
    await writeOsmFile(`${file('')}.osm.pbf`, (await testTown(midtown)).town.source),
  );
  onTestFinished(osrm.stop);
  const { auth, tokenFor } = await identityProvider();
  const config = file(
    JSON.stringify({
      auth,
      routing: { osrmUrl: osrm.url },
      quoteSecret: 'a secret for quotes that only this test uses',
    }),
  );
  const nodes = new Deployment(await sharedCluster(), { ...patientRules, silentDriverSeconds: 600 });
  onTestFinished(() => nodes.close());
  onTestFailed(() => console.error(nodes.logs));
  await Promise.all([
    nodes.launch('api', ['--roles', 'api', '--config', config], { HAILSTREAM_JWT_SECRET: '' }),
    nodes.start('worker'),
  ]);
  const firm = new Firm(
    shared.browser,
    nodes.get('api').url,
    await tokenFor('desk-1'),
    await tokenFor('desk-2'),
  );
  await firm.car('car-1');
  const page = await firm.console();
  const side = page.locator('#side');
  const act = async (label: string, confirm: string, typing = {}) => {
    await button(page, label).click();
    for (const [name, text] of Object.entries<string>(typing)) await input(page, name).fill(text);
    await button(page, confirm).click();
    await button(page, confirm).waitFor({ state: 'detached' });
  };

  await button(page, 'Book a ride').click();
  await input(page, 'Pickup').fill(typed(midtown));
  await page.getByLabel('When').fill(new Date(Date.now() + 86_400_000).toISOString().slice(0, 16));
  // A quote falls back if OSRM is slow to answer, as on a busy machine.
  let estimate = { routing: '', price: 0 };
  for (let tries = 0; estimate.routing !== 'osrm'; tries++) {
    const answer = page.waitForResponse('**/v1/eta?*');
    await input(page, 'Drop-off').fill(typed({ ...midtown, lat: 40.765 + tries / 10_000 }));
    estimate = await (await answer).json();
  }
  await shows(page.locator('.summary'), money(estimate.price, 'USD'));
  await button(page, 'Book').click();
  await shows(side.locator('dl'), new RegExp(`Booked.*${money(estimate.price, 'USD')}`));
  const id = await side.locator('dd code').innerText();

  await act('Edit', 'Save', { Passenger: 'Room 12' });
  await act('Reserve', 'Reserve the car', { Driver: 'car-1' });
  await act('Assign', 'Offer the ride', { Driver: 'car-1', Reason: 'an earlier train' });
  await shows(side.locator('dl'), 'Offered to car-1');
  await button(page, 'car-1').first().click();
  await act('Accept offer', 'Accept for the driver');
  await button(page, 'Room 12').click();
  await shows(side.locator('dl'), 'Matched');
  await act('Arrived', 'Mark as arrived');
  await shows(side.locator('dl'), 'Arrived');
  await act('Start', 'Start the ride');
  await button(page, 'Complete').click();
  await input(page, 'Fare in USD').fill('26.50');
  await firm.desk.complete(id, { fare: 26_500 });
  await button(page, 'Complete the ride').click();
  await shows(problemOf(page), 'Fare is now 265.00 USD');
  await input(page, 'Reason').fill('a zero too many');
  await button(page, 'Correct the fare').click();
  await shows(page.getByRole('list', { name: 'Timeline' }), /Fare corrected.*desk-1.*a zero too many/);
  expect(await firm.desk.getRide(id)).toMatchObject({ price: estimate.price, fare: 2650, driverId: 'car-1' });
});
