import { expect, test } from 'vitest';
import { movePoint } from '../../geo/distance.js';
import { topics } from '../../schemas/topics.js';
import { disc } from '../support/areas.js';
import { bryantPark, matchedCity, testCity, timesSquare } from '../support/city.js';
import { asDriver, operator } from '../support/messages.js';
import { NoisyDrive, townDrive } from '../support/noisy-drives.js';

const fees = { perWaitingMinute: 60, freeWaitingSeconds: 120, cancellationFee: 500, noShowFee: 700 };
const withTariff = (standard: object, more = {}) => ({ tariffs: { standard }, ...more });
const near = asDriver('near');
const unpriced = {
  dropoff: null,
  pricing: { price: null, priceLines: [], currency: 'USD', surgeMultiplier: 1, quoteExpiresAt: null },
};

function step(city, rideId: string, name: 'start' | 'complete', more = {}) {
  const command = {
    type: 'ReadMeter',
    rideId,
    actor: near,
    driverId: 'near',
    step: name,
    fare: null,
    ...more,
  };
  return city.command(topics.driversInbox, command)();
}

test('waiting is charged from the arrival, beyond the free time', () => {
  const { city, ride } = matchedCity(withTariff(fees));
  city.wait(60);
  city.onRide('MarkArrived', ride, near);
  city.wait(210);
  expect(step(city, ride, 'start').ride.waitingSeconds).toBe(210);
  expect(step(city, ride, 'complete').ride).toMatchObject({
    fare: 1290,
    fareLines: [
      { name: 'base', amount: 1200 },
      { name: 'waiting', amount: 90 },
    ],
  });
  const corrected = city.onRide('CorrectFare', ride, operator, { fare: 1000 })().ride;
  expect(corrected.fareLines.at(-1)).toEqual({ name: 'correction', amount: -290 });
});

test("a car that is early waits for nothing until the booked time, and a driver's own fare stands alone", () => {
  const city = testCity(withTariff(fees)).withDriver('near', timesSquare);
  const ride = city.request('rider', bryantPark, { pickupAt: city.now + 300_000 });
  city.accept('near');
  city.onRide('MarkArrived', ride, near);
  city.wait(330);
  expect(step(city, ride, 'start').ride.waitingSeconds).toBe(30);
  expect(step(city, ride, 'complete', { fare: 1500 }).ride.fareLines).toEqual([
    { name: 'given', amount: 1500 },
  ]);
});

test('a no-show pays its fee, at the rates in force, and without one has no fare', () => {
  const rules = [{ name: 'early', when: { hours: '07:00-09:00' }, rates: { noShowFee: 900 } }];
  const fares = [fees, { ...fees, rules }, {}].map((tariff) => {
    const { city, ride } = matchedCity(withTariff(tariff));
    city.onRide('MarkArrived', ride, near);
    const { fare, fareLines } = city.onRide('MarkNoShow', ride, near)().ride;
    return [fare, fareLines.map(({ name }) => name)];
  });
  expect(fares).toEqual([
    [700, ['no-show']],
    [900, ['no-show']],
    [null, []],
  ]);
});

test.each<[string, number | null, (city, ride: string) => unknown]>([
  ['within the free time', null, (city) => city.wait(119)],
  ['as the free time ends', 500, (city) => city.wait(120)],
  ['a car that is silent', null, (city) => (city.silence('near'), city.wait(130))],
  ['a car that has stopped', null, (city) => city.wait(340)],
  [
    'a car that has long been waiting',
    500,
    (city, ride) => (city.onRide('MarkArrived', ride, near), city.wait(900)),
  ],
  ['a ride whose car has left it', null, (city, ride) => (city.wait(130), city.cancel(ride, near))],
  [
    'a car that keeps coming, but five minutes after its estimate',
    null,
    (city, ride) => {
      for (let minute = 1; minute <= 8; minute++) {
        city.report('near', movePoint(timesSquare, 158, 40 * minute));
        city.wait(60);
      }
      expect(city.ride(ride).alerts).toEqual([]);
    },
  ],
])('a rider who cancels %s pays %s', (_, fare, happen) => {
  const { city, ride } = matchedCity(withTariff(fees));
  happen(city, ride);
  expect(city.cancel(ride)().ride).toMatchObject({ status: 'cancelled', fare });
});

test("no fee is due for a car that is late for a booking, or for the desk's cancellation", () => {
  const city = testCity(withTariff(fees)).withDriver('near', timesSquare);
  const booking = city.request('rider', bryantPark, { pickupAt: city.now + 150_000 });
  city.accept('near');
  city.wait(151);
  expect(city.cancel(booking)().ride.fare).toBeNull();
  const ride = city.request('rider', bryantPark);
  city.accept('near');
  city.wait(130);
  expect(city.cancel(ride, operator)().ride.fare).toBeNull();
});

test('a ride names its zones, and follows a change of its places', () => {
  const zones = [
    { id: 'midtown', area: disc(timesSquare, 1000) },
    { id: 'park', area: disc(bryantPark, 100) },
  ];
  const { city, ride } = matchedCity({ zones });
  expect(city.ride(ride)).toMatchObject({ pickupZones: ['midtown', 'park'], dropoffZones: [] });
  expect(city.amend(ride, { dropoff: { ...timesSquare, label: null } })().ride.dropoffZones).toEqual([
    'midtown',
  ]);
});

/** The car drives 400 m to its rider, and then the route. `midway` is called after each fix. */
async function meteredRide(
  settings: object,
  route: NoisyDrive,
  midway = async (_city, _at: number) => undefined,
) {
  const city = testCity(settings).withDriver('near', movePoint(route.fixes[0], 0, 400));
  const ride = city.request('rider', route.fixes[0], unpriced);
  city.accept('near');
  city.silence('near');
  let lastTs = route.fixes[0].ts - 60_000;
  for (const [at, fix] of route.fixes.entries()) {
    city.advance(fix.ts - lastTs);
    lastTs = fix.ts;
    city.report('near', fix);
    if (at === 0) step(city, ride, 'start');
    await midway(city, at);
  }
  return step(city, ride, 'complete').ride;
}

test('the meter counts only the trip, and is charged only if the tariff says so', async () => {
  const route = () => new NoisyDrive({ ...townDrive, noiseMeters: 0 }, 1).drive(4000);
  expect(await meteredRide({}, route())).toMatchObject({ drivenMeters: 4000, meteredFare: 1100, fare: null });
  const zones = [{ id: 'hills', area: disc(route().place, 200) }];
  const rules = [{ name: 'climb', when: { dropoffZone: 'hills' }, add: 250 }];
  const ride = await meteredRide(withTariff({ useMeter: true, rules }, { zones }), route());
  expect(ride).toMatchObject({ meteredFare: 1350, fare: 1350, dropoffZones: ['hills'] });
  expect(ride.fareLines.map(({ name }) => name)).toEqual(['base', 'distance', 'time', 'climb']);
});

test('crashes in mid-trip change the reading by under 2%', async () => {
  const route = new NoisyDrive(townDrive, 3).roam(4000);
  const calm = await meteredRide({}, route);
  const crashed = await meteredRide({}, route, async (city, at) => {
    if (at % 37 === 5) await Promise.all([city.restart('drivers'), city.restart('rides')]);
  });
  expect(Math.abs(calm.drivenMeters / route.meters - 1)).toBeLessThan(0.03);
  expect(Math.abs(crashed.drivenMeters / calm.drivenMeters - 1)).toBeLessThan(0.02);
});

test('a tunnel counts even if the track is forgotten in it', async () => {
  const route = new NoisyDrive({ ...townDrive, noiseMeters: 0 }, 1)
    .drive(500)
    .drive(6000, { isHeard: false })
    .drive(500);
  const ride = await meteredRide({}, route, async (city, at) => {
    if (at !== 25) return;
    city.advance(100_000);
    await city.restart('drivers');
  });
  expect(ride.drivenMeters).toBe(7000);
});

test('a street hail is metered, and a car that sends no position gets no reading', () => {
  const city = testCity(withTariff({ useMeter: true })).withDriver('near', timesSquare);
  const hailed = city.hail('near')().ride.id;
  city.advance(60_000);
  city.report('near', movePoint(timesSquare, 0, 900));
  expect(step(city, hailed, 'complete').ride).toMatchObject({ drivenMeters: 900, fare: 600 });
  const unheard = city.hail('near', 'second')().ride.id;
  city.advance(600_000);
  expect(step(city, unheard, 'complete').ride).toMatchObject({
    drivenMeters: null,
    meteredFare: null,
    fare: null,
  });
});
