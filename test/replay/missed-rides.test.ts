import { expect, test } from 'vitest';
import { driverLines } from '../../replay/driver/driver-report.js';
import { explainDriver } from '../../replay/driver/explain-driver.js';
import { topics } from '../../schemas/topics.js';
import { requestRide, setStatus } from '../support/messages.js';
import { cityWithRide, north, pickup, recordedCity } from './recorded-city.js';

const rules = { searchTimeoutSeconds: 10, matching: { maxPickupMeters: 1000 } };

test('a car that got nothing is told which rides went by, and why each went elsewhere or nowhere', async () => {
  const city = await recordedCity(rules);
  const goesBy = async (riderId: string, at = pickup, needs = {}) => {
    await city.request(riderId, at, needs);
    await city.wait(12);
  };
  await city.send(topics.driversInbox, setStatus('ana', 'available'));
  await goesBy('before-her-first-fix');
  await city.report('ana', north(600));
  await goesBy('large-party', pickup, { seats: 6 });
  await goesBy('out-of-reach', north(-900));
  await goesBy('across-town', north(9000));
  await city.addDriver('bo', north(100));
  const taken = await city.request('next-to-bo');
  await city.answer('bo', 'AcceptOffer');
  await city.addDriver('cy', north(-1400));
  await city.assign(await city.request('regular', north(-500), { seats: 6 }), 'cy');
  await city.answer('cy', 'AcceptOffer');
  city.silence('ana');
  await city.wait(40);
  await goesBy('while-silent');
  await city.send(topics.driversInbox, setStatus('ana', 'offline'));
  await city.report('ana', north(600));
  await goesBy('after-her-shift');

  const story = await explainDriver(city.recording, 'ana');
  expect(story.offers).toEqual([]);
  expect(story.missed.rides.map(({ reason, wentTo }) => [reason, wentTo])).toEqual([
    ['no-position', null],
    ['unsuitable', null],
    ['too-far', null],
    ['costlier', 'bo'],
    ['desk', 'cy'],
    ['stale', null],
    ['offline', null],
  ]);
  const text = driverLines(story, false).join('\n');
  expect(text).toMatch(new RegExp(`${taken} +600 m +bo +bo was nearer, at 100 m`));
  expect(text).toMatch(/1\.5 km +\(no driver\) +too far \(the reach is 1\.0 km\)/);
  expect(text).toContain('the desk chose cy; earlier: too far');
});

test('a ride that it declined is barred, one that came while it drove is busy, and its own is not listed', async () => {
  const { city, recording, rideId } = await cityWithRide();
  expect((await explainDriver(recording, 'near')).missed.rides).toMatchObject([
    { rideId, reason: 'barred', wentTo: 'far' },
  ]);
  expect((await explainDriver(recording, 'far')).missed.total).toBe(0);
  const own = await city.request('second');
  await city.answer('near', 'AcceptOffer');
  await city.request('third');
  await city.wait(4);
  expect((await explainDriver(recording, 'near')).missed.rides[1]).toMatchObject({
    reason: 'busy',
    otherRideId: own,
    status: 'searching',
  });
});

test('a car that was nearer, and lost to one that had idled longer, is given both costs', async () => {
  const city = await recordedCity({ matching: { fairnessSeconds: 600 } });
  await city.addDriver('patient', north(400));
  await city.wait(120);
  await city.addDriver('ana', north(300));
  await city.request('rider');
  await city.answer('patient', 'AcceptOffer');
  expect(driverLines(await explainDriver(city.recording, 'ana'), false).join('\n')).toMatch(
    /patient was cheaper, at 400 m \(cost -?[\d.]+ against [\d.]+\)/,
  );
});

test('a car with more than twenty nearer ones still gets its reason', async () => {
  const city = await recordedCity();
  for (let n = 1; n <= 22; n++) await city.addDriver(`car-${n}`, north(n * 100));
  await city.request('rider');
  await city.answer('car-1', 'AcceptOffer');
  expect((await explainDriver(city.recording, 'car-22')).missed.rides).toMatchObject([
    { reason: 'costlier', rival: { driverId: 'car-1' } },
  ]);
});

test('the rides after a phone died are listed, even in a window with no record of the driver', async () => {
  const city = await recordedCity(rules);
  await city.addDriver('ana', north(300));
  city.silence('ana');
  await city.wait(600);
  const fromMs = city.clock.now();
  await city.request('rider');
  await city.wait(12);
  for (const window of [{}, { fromMs }]) {
    const { missed } = await explainDriver({ ...city.recording, ...window }, 'ana');
    expect(missed.rides).toMatchObject([{ reason: 'stale', status: 'no_driver' }]);
  }
  expect((await explainDriver({ ...city.recording, toMs: fromMs }, 'ana')).missed.total).toBe(0);
});

test('the list stops at 50 rides, says so, and keeps those in reach', async () => {
  const city = await recordedCity(rules);
  await city.addDriver('ana', pickup);
  const inReach = await city.request('large-party', pickup, { seats: 6 });
  await city.wait(1);
  await city.send(
    topics.ridesInbox,
    ...Array.from({ length: 55 }, (_, n) => requestRide(`r${n}`, north(1500))),
  );
  await city.wait(12);
  const story = await explainDriver(city.recording, 'ana');
  expect(story.missed).toMatchObject({ total: 56, limit: 50, rides: { length: 50, 0: { rideId: inReach } } });
  expect(driverLines(story, false).join()).toContain('The list stops at 50 rides (49 too far, 1 unsuitable)');
});
