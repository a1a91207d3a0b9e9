import { expect, test } from 'vitest';
import { explainRide } from '../../replay/ride/explain-ride.js';
import { ridePage } from '../../replay/ride/page/page.js';
import { storyLines } from '../../replay/ride/story-text.js';
import { verifyLog } from '../../replay/verify/verify.js';
import { defaultVehicle } from '../../schemas/entities.js';
import { disc } from '../support/areas.js';
import { north, pickup, recordedCity } from './recorded-city.js';

test("a rank's pickup is told with the queue as it stood, its zones and its lines", async () => {
  const zones = [{ id: 'airport', area: disc(pickup, 300), rank: { waitingArea: disc(north(2000), 200) } }];
  const city = await recordedCity({ zones });
  for (const [id, seats] of [
    ['small', 2],
    ['<head>', 4],
    ['tail', 4],
  ] as const) {
    await city.addDriver(id, north(2000), { ...defaultVehicle, seats });
    await city.wait(1);
  }
  await city.addDriver('passing', north(50));
  const priceLines = [
    { name: 'base', amount: 900 },
    { name: 'airport-fee', amount: 300 },
  ];
  const pricing = { price: 1200, priceLines, currency: 'USD', surgeMultiplier: 1, quoteExpiresAt: null };
  const rideId = await city.request('rider', pickup, { seats: 3, pricing });
  await city.wait(4);
  await city.answer('<head>', 'AcceptOffer');
  await city.wait(15);

  const story = await explainRide(city.recording, rideId);
  expect(
    story.rounds[0].queue.cars.map(({ place, driverId, outcome }) => [place, driverId, outcome]),
  ).toEqual([
    [1, 'small', 'unsuitable'],
    [2, '<head>', 'chosen'],
    [3, 'tail', 'behind-in-queue'],
  ]);
  const text = storyLines(story, false).join('\n');
  expect(text).toContain(
    'It had place 2 of 3 in the queue at airport. The nearer cars were: 1 not in the queue',
  );
  expect(text).toContain('The pickup is in airport.\nThe price was 12.00 USD: base 9.00, airport-fee 3.00.');
  expect(text).toMatch(/3 +tail +08:00:02\.000 +further back in the queue/);
  expect(ridePage(story)).toContain('The queue at airport, as it stood: 3 cars');
  expect(ridePage(story).match(/<head>/g)).toHaveLength(1);
  expect(await verifyLog(city.recording)).toMatchObject({ divergences: 0, violations: 0 });
});
