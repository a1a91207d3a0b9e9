import { expect, test } from 'vitest';
import { driverLines } from '../../replay/driver/driver-report.js';
import { explainDriver } from '../../replay/driver/explain-driver.js';
import { explainRide } from '../../replay/ride/explain-ride.js';
import { ridePage } from '../../replay/ride/page/page.js';
import { storyLines } from '../../replay/ride/story-text.js';
import { verifyLog } from '../../replay/verify/verify.js';
import { whatIf } from '../../replay/what-if/what-if.js';
import { unlabelled } from '../../schemas/entities.js';
import { parseSettings } from '../../schemas/settings-validation.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { Topology } from '../../streams/types.js';
import type { DriverContext } from '../../topologies/drivers/state.js';
import type { RideContext } from '../../topologies/rides/state.js';
import { setStatus } from '../support/messages.js';
import { overriding } from '../support/overriding.js';
import { cityWithRide, north, pickup, recordedCity, withHandler } from './recorded-city.js';

const clean = { divergences: 0, violations: 0 };
const nextRides = { matching: { nextRideSeconds: 120 } };

/** `busy` is 200 m from a drop-off that is 200 m from the pickup. The ride is held for it, and then taken by it. */
async function chainedCity(topologies?: Topology[]) {
  const city = await recordedCity(nextRides, topologies);
  await city.addDriver('busy', north(400));
  await city.send(topics.driversInbox, setStatus('busy', 'available', { acceptsNextRide: true }));
  const first = await city.request('first', north(400), { dropoff: unlabelled(north(200)) });
  await city.wait(4);
  await city.answer('busy', 'AcceptOffer');
  await city.drive('StartRide', first, 'busy');
  await city.addDriver('far', north(2000));
  const next = await city.request('second');
  await city.wait(45);
  await city.answer('busy', 'AcceptOffer');
  return { city, first, next };
}

test('a story says why a rider was held for a busy car', async () => {
  const { city, first, next } = await chainedCity();
  await city.wait(10);
  await city.drive('CompleteRide', first, 'busy');
  await city.wait(15);
  const story = await explainRide(city.recording, next);
  const text = storyLines(story, false).join('\n');
  expect(text).toMatch(
    /matching rounds held it for a busy car\. The first did so for busy, which was to drop off in 5.*200 m from the pickup/,
  );
  expect(text).toMatch(/The quickest free car, far, needed 8 ?m/);
  expect(text).toContain('could hold the ride no longer');
  expect(text).toMatch(/busy took it while finishing another ride, and was free 10/);
  expect(text).not.toContain('found it no car');
  expect(ridePage(story)).toContain('awaited');
  expect(story.notes).toEqual([]);
  expect(await verifyLog(city.recording)).toMatchObject(clean);
});

test('a story tells of a late car that lost its next ride', async () => {
  const { city, next } = await chainedCity();
  await city.addDriver('near', north(20));
  await city.wait(34);
  await city.answer('near', 'AcceptOffer');
  const story = await explainRide(city.recording, next);
  expect(storyLines(story, false).join('\n')).toMatch(
    /Taken from busy, who was running late.*\(5 s away, against \d+ s\)/,
  );
  expect([story.assignment?.driverId, story.notes]).toEqual(['near', []]);
});

test('the audit finds a next ride that was not asked for', async () => {
  const topologies = withHandler<Avro.OpenOffer, DriverContext>('OpenOffer', (offer, real, ctx) => {
    real(offer);
    const driver = ctx.drivers.get(offer.driverId);
    if (driver?.lock) ctx.drivers.put(driver.id, { ...driver, acceptsNextRide: false });
  });
  const { city } = await chainedCity(topologies);
  const { firstViolations } = await verifyLog({ ...city.recording, topologies });
  expect(firstViolations.map(({ detail }) => detail)).toEqual([expect.stringContaining('had not agreed')]);
});

test('the audit finds two rides under way', async () => {
  const topologies = withHandler<Avro.StartRide, RideContext>('StartRide', (start, real) =>
    real({ ...start, attemptInHand: 1 }),
  );
  const { city, first, next } = await chainedCity(topologies);
  await city.drive('StartRide', next, 'busy');
  const { firstViolations } = await verifyLog({ ...city.recording, topologies });
  expect(firstViolations).toContainEqual(
    expect.objectContaining({ driverId: 'busy', rideIds: [first, next] }),
  );
});

test("a driver's story says why the car was sent somewhere, and replay sends it there too", async () => {
  const city = await recordedCity({ repositioning: { enabled: true } });
  await city.addDriver('idle', north(2500));
  await city.request('rider', pickup, { pickupAt: city.clock.now() + 1_400_000 });
  await city.wait(61);
  await city.restart();
  await city.wait(130);
  await city.send(topics.driversInbox, setStatus('idle', 'offline'));
  const text = driverLines(await explainDriver(city.recording, 'idle'), false).join('\n');
  expect(text).toMatch(
    /Suggestions\n.* away: withdrawn after .*\n +That district had 0 cars and wanted 1.0, with 0.0 rides expected and 1 booked/,
  );
  expect(await verifyLog(city.recording)).toMatchObject(clean);
});

test('data from before there were suggestions is still told', async () => {
  const { recording } = await cityWithRide();
  const isKnown = (topic: string) => topic !== topics.suggestions.name;
  const log = overriding(recording.log, {
    partitionCount: async (topic) => (isKnown(topic) ? recording.log.partitionCount(topic) : 0),
    bounds: (topic, partition) => recording.log.bounds(isKnown(topic) ? topic : 'missing', partition),
  });
  expect((await explainDriver({ ...recording, log }, 'far')).suggestions).toEqual([]);
  expect((await whatIf({ ...recording, log, seed: '1' })).baseline.completed).toBe(1);
});

test('what-if counts the rides that were chained, and shows what would be lost without', async () => {
  const { city, first } = await chainedCity();
  await city.wait(30);
  await city.drive('CompleteRide', first, 'busy');
  const {
    happened,
    baseline,
    whatIf: without,
  } = await whatIf({ ...city.recording, seed: '1', settings: parseSettings({}) });
  expect(happened).toMatchObject({ chained: 1, emptyMetersPerRide: null });
  expect(without.chained).toBe(0);
  expect(without.emptyMetersPerRide).toBeGreaterThan(baseline.emptyMetersPerRide ?? NaN);
});
