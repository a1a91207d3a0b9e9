import { expect, test } from 'vitest';
import { motionsOf } from '../../replay/driver/motion.js';
import { explainRide } from '../../replay/ride/explain-ride.js';
import { ridePage } from '../../replay/ride/page/page.js';
import { storyLines } from '../../replay/ride/story-text.js';
import { topics } from '../../schemas/topics.js';
import { north, pickup, recordedCity, rewritten } from './recorded-city.js';

/** Normal errors, the same in every run. */
function noise(sigmaMeters: number, seed = 1) {
  const uniform = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const error = () => sigmaMeters * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return (meters: number) => ({ lat: north(meters + error()).lat, lng: pickup.lng + error() / 84_200 });
}

/** Ana has accepted a ride from 2 km north of its pickup. */
async function anaOnHerWay(sigmaMeters = 0) {
  const city = await recordedCity();
  const seen = noise(sigmaMeters);
  let meters = 2000;
  await city.addDriver('ana', north(meters));
  const rideId = await city.request('rider');
  await city.answer('ana', 'AcceptOffer');
  async function move(toMeters: number, seconds: number, fix = {}) {
    const step = (toMeters - meters) / (seconds / 4);
    for (let beat = 0; beat < seconds / 4; beat++) {
      city.silence('ana');
      await city.wait(4);
      await city.report('ana', { ...seen((meters += step)), ...fix });
    }
  }
  return { city, rideId, move };
}

test('a car that stands for 8 minutes of a 14-minute wait, and reports its arrival from 1 km away, is told so', async () => {
  const { city, rideId, move } = await anaOnHerWay(10);
  await move(1500, 80);
  await move(1500, 480);
  await move(1000, 80);
  await city.drive('MarkArrived', rideId, 'ana');
  await move(0, 200);
  await city.drive('StartRide', rideId, 'ana');

  const story = await explainRide({ ...city.recording, withTrack: true }, rideId);
  const [{ standingMs, drivingMs, silentMs, ms, arrival }] = story.approaches;
  expect(Math.abs(standingMs - 480_000)).toBeLessThan(15_000);
  expect([drivingMs + standingMs, silentMs]).toEqual([ms, 0]);
  expect(arrival).toMatchObject({ verdict: 'away', pickupMeters: expect.closeTo(1000, -2) });
  for (const told of [storyLines(story, false).join('\n'), ridePage(story)]) {
    expect(told).toMatch(
      /waited 14 min 0 s: 5 min \d+ s driving to pickup, 8 min \d+ s standing, [\d.]+ s boarding/,
    );
    expect(told).toMatch(/ana stood for 8 min \d+ s from 08:01:\d\d, 1\.5 km from the pickup/);
    expect(told).toMatch(/reported with ana (1\.0 km|9\d\d m) from the pickup\. It took another 2 min/);
  }
  expect(story.phases.map(({ name }) => name)).toEqual(['searching', 'driving to pickup', 'boarding']);
});

test('silence is not standing, and an arrival reported during it has no distance put on it', async () => {
  const { city, rideId, move } = await anaOnHerWay();
  await move(1500, 60);
  city.silence('ana');
  await city.wait(180);
  await city.drive('MarkArrived', rideId, 'ana');
  await city.drive('StartRide', rideId, 'ana');
  const { approaches, summary } = await explainRide(city.recording, rideId);
  expect(approaches).toMatchObject([
    { drivingMs: 60_000, standingMs: 0, silentMs: 180_000, arrival: { verdict: 'unknown' } },
  ]);
  expect(summary[0]).toContain('1 min 0 s driving to pickup, 3 min 0 s with no position');
  expect(summary.at(-1)).toContain('at no known position: 3 min 0 s before, it was 1.5 km from the pickup');
});

test.each([
  ['stood, if it is next seen there', 2000, 'standingMs'],
  ['was silent, if it is next seen far away', 1000, 'silentMs'],
])('a car whose phone repeats one old fix %s', async (_, nextMeters, counted) => {
  const { city, rideId, move } = await anaOnHerWay();
  const ts = city.clock.now();
  await move(2000, 124, { ts });
  await move(nextMeters, 4, { ts: ts + 128_000 });
  const [approach] = (await explainRide(city.recording, rideId)).approaches;
  expect(approach[counted]).toBeGreaterThanOrEqual(120_000);
});

test('the arrival and the rounds are measured from the pickup that the ride had then', async () => {
  const { city, rideId, move } = await anaOnHerWay();
  await move(40, 120);
  await city.drive('MarkArrived', rideId, 'ana');
  await city.wait(4);
  await city.drive('StartRide', rideId, 'ana');
  const moved = rewritten(city.recording, topics.rideEvents, (event) =>
    event.cause === 'started' ? { ...event, ride: { ...event.ride, pickup: north(40_000) } } : event,
  );
  const { approaches, rounds } = await explainRide(moved, rideId);
  expect(approaches[0].arrival).toMatchObject({
    pickup,
    verdict: 'at-pickup',
    pickupMeters: expect.closeTo(40, 0),
  });
  expect(rounds).toMatchObject([{ pickup, driverId: 'ana' }]);
});

test.each([0, 5, 15, 30])('with %i m of GPS noise, parked is standing and 10 km/h is driving', (sigma) => {
  for (let seed = 1; seed <= 20; seed++) {
    const seen = noise(sigma, seed * 7919);
    const standingShare = (metersPerSecond: number) => {
      const fixes = Array.from({ length: 151 }, (_, beat) => ({
        ...seen(beat * 4 * metersPerSecond + (beat % 40 === 20 ? 200 : 0)),
        atMs: beat * 4000,
        accuracyMeters: 0,
      }));
      const stops = motionsOf(fixes, { fromMs: 0, toMs: 600_000 }, 30_000).filter(({ place }) => place);
      return stops.reduce((sum, { fromMs, toMs }) => sum + toMs - fromMs, 0) / 600_000;
    };
    expect(standingShare(0)).toBeGreaterThan(0.95);
    expect(standingShare(2.8)).toBe(0);
  }
});
