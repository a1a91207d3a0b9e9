import { expect, onTestFinished, test } from 'vitest';
import { timesSquare } from '../support/city.js';
import { startEmbedded } from '../support/embedded.js';
import { scratchFiles } from '../support/scratch-files.js';
import { testTown } from '../support/street-maps.js';
import { watchedPage } from './browser.js';
import { launchChromium } from './chromium.js';

const file = scratchFiles();

test('the console draws the streets and the river of the map in force, credits it, and asks no other host', async () => {
  const server = await startEmbedded({ config: { maps: [file((await testTown(timesSquare)).bytes)] } });
  onTestFinished(server.stop);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const { page, faults } = await watchedPage(browser, server.url);
  await page.goto(`${server.url}/#token=${await server.token('operator', 'desk')}`);
  await page.getByText('© OpenStreetMap contributors').waitFor();

  const pixelsOf = async (name: string) =>
    page.evaluate(
      async ([png, variable]) => {
        const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
        const image = await createImageBitmap(new Blob([bytes]));
        const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
        canvas?.drawImage(image, 0, 0);
        const data = canvas?.getImageData(0, 0, image.width, image.height).data ?? new Uint8ClampedArray();
        const color = parseInt(
          getComputedStyle(document.documentElement).getPropertyValue(variable).trim().slice(1),
          16,
        );
        const view = new DataView(data.buffer);
        return data.filter((_value, at) => at % 4 === 0 && view.getUint32(at) >>> 8 === color).length;
      },
      [(await page.locator('#map').screenshot()).toString('base64'), `--${name}`] as const,
    );
  for (const name of ['street', 'river'])
    await expect.poll(() => pixelsOf(name), { timeout: 90_000 }).toBeGreaterThan(1000);
  expect(faults).toEqual([]);
});
