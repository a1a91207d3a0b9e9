import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellOf, districtResolution, parentCell } from '../../geo/cells.js';
import { distanceMeters, interpolate, movePoint, type Point } from '../../geo/distance.js';
import { topics } from '../../schemas/topics.js';
import { planDistricts } from '../../topologies/cells/repositioning/balances.js';
import { disc } from '../support/areas.js';
import { testCity, timesSquare } from '../support/city.js';
import { testTown } from '../support/street-maps.js';

type City = ReturnType<typeof testCity>;

const stand = movePoint(timesSquare, 0, 2500);
const on = { repositioning: { enabled: true }, matching: { maxPickupMeters: 1000 } };

/** Riders whom no car can reach. */
function ask(city: City, riders: number, place: Point = timesSquare) {
  for (let rider = 0; rider < riders; rider++)
    city.cancel(city.request(`rider-${rider}`, movePoint(place, 137 * rider, 20 * rider)));
}

function cityWithIdleCars(cars: number, settings: object = on) {
  const city = testCity(settings);
  for (let car = 0; car < cars; car++) city.withDriver(`car-${car}`, movePoint(stand, 90, 5 * car));
  return city;
}

const made = (city: City) => city.read(topics.suggestions).filter(({ status }) => status === 'suggested');
const history = (city: City, id: string) =>
  city.read(topics.suggestions).flatMap(({ driverId, status }) => (driverId === id ? status : []));

function follow(city: City, id: string) {
  const target = city.driver(id).suggestion?.target as Point;
  for (let step = 1; step <= 20; step++) {
    city.wait(4);
    city.report(id, interpolate(stand, target, step / 20));
  }
}

test('an idle car is sent to where riders ask, with the grounds on the topic', () => {
  const city = cityWithIdleCars(1);
  ask(city, 6);
  city.wait(70);
  const [{ suggestion, grounds } = expect.unreachable()] = made(city);
  expect(city.driver('car-0')).toMatchObject({ status: 'available', suggestion });
  expect(distanceMeters(suggestion.target, timesSquare)).toBeLessThan(300);
  expect(grounds).toMatchObject({ origin: { cars: 1, wantedCars: 0 }, destination: { cars: 0 } });
  follow(city, 'car-0');
  expect([history(city, 'car-0'), city.driver('car-0').suggestion]).toEqual([['suggested', 'reached'], null]);
});

test('it is off unless asked for, and tells the cells nothing', () => {
  const city = cityWithIdleCars(3, { matching: on.matching });
  ask(city, 6);
  city.wait(130);
  expect(made(city)).toEqual([]);
  expect(new Set(city.read(topics.cellsInbox).map(({ type }) => type))).not.toContain('DistrictsSummed');
});

test('no herd is sent: each rider draws at most two of many cars, round after round', () => {
  const city = cityWithIdleCars(40);
  ask(city, 4);
  city.wait(140);
  expect(made(city).length).toBeGreaterThan(1);
  expect(made(city).length).toBeLessThanOrEqual(8);
});

test('a car that has moved is not sent back when the riders move', () => {
  const city = cityWithIdleCars(1);
  ask(city, 6);
  city.wait(70);
  follow(city, 'car-0');
  for (let minutes = 0; minutes < 25; minutes += 5) {
    ask(city, 15, stand);
    city.wait(300);
  }
  expect(made(city)).toHaveLength(1);
});

test('a car on its way is matched like any other, which ends the suggestion', () => {
  const city = cityWithIdleCars(1);
  ask(city, 6);
  city.wait(70);
  city.request('rider', stand);
  city.wait(1);
  expect(city.accept('car-0')()?.driver).toMatchObject({ status: 'busy', suggestion: null });
  expect(history(city, 'car-0')).toEqual(['suggested', 'withdrawn']);
});

test('ignoring a suggestion costs a driver nothing, and another car is sent', () => {
  const costAfter = (settings: object) => {
    const city = cityWithIdleCars(2, settings);
    city.request('booker', timesSquare, { pickupAt: city.now + 1_450_000 });
    city.wait(1300);
    city.request('rider', stand);
    city.wait(1);
    return { city, cost: city.read(topics.dispatchEvents).at(-1)?.choice?.cost };
  };
  const { city, cost } = costAfter(on);
  expect(
    made(city)
      .map(({ driverId }) => driverId)
      .sort(),
  ).toEqual(['car-0', 'car-1']);
  expect(city.read(topics.suggestions).map(({ status }) => status)).toContain('expired');
  expect(cost).toBe(costAfter({ matching: on.matching }).cost ?? NaN);
});

test('a booking draws one car, from a quarter of an hour before it falls due', () => {
  const city = cityWithIdleCars(3);
  city.request('rider', timesSquare, { pickupAt: city.now + 1_700_000 });
  city.wait(196);
  expect(made(city)).toEqual([]);
  city.wait(120);
  expect(made(city).map(({ suggestion }) => cellOf(suggestion.target))).toEqual([cellOf(timesSquare)]);
});

test('a booking that is cancelled or reserved draws none', () => {
  const city = cityWithIdleCars(3);
  const book = (rider: string) => city.request(rider, timesSquare, { pickupAt: city.now + 1_400_000 });
  city.cancel(book('cancelled'));
  city.assign(book('reserved'), 'car-2', { reserve: true });
  city.wait(130);
  expect(made(city)).toEqual([]);
});

test('a drop-off that is coming counts as a car', () => {
  const city = cityWithIdleCars(2);
  city.request('aboard', stand, { dropoff: { ...timesSquare, label: null } });
  city.wait(1);
  city.accept('car-0');
  city.request('booker', timesSquare, { pickupAt: city.now + 1_400_000 });
  city.wait(130);
  expect(made(city)).toEqual([]);
});

test.each([
  ['a rank', { zones: [{ id: 'rank', area: disc(stand, 300), rank: {} }] }],
  [
    'its market',
    {
      markets: [
        { id: 'north', area: disc(stand, 1000) },
        { id: 'world', area: disc(timesSquare, 1000) },
      ],
    },
  ],
])('no car is taken out of %s', (_name, settings) => {
  const city = cityWithIdleCars(3, { ...on, ...settings });
  ask(city, 10);
  city.wait(130);
  expect(made(city)).toEqual([]);
});

test('a suggestion outlives a restart, and ends with the shift', async () => {
  const city = cityWithIdleCars(1);
  ask(city, 6);
  await city.restart('cells');
  city.wait(70);
  await city.restart('drivers');
  expect(city.setStatus('car-0', 'offline')()?.driver?.suggestion).toBeNull();
  expect(history(city, 'car-0')).toEqual(['suggested', 'withdrawn']);
});

test('with a map, the drive is timed by road and ends on a street', async () => {
  const { map } = await testTown(timesSquare, { avenues: 40, streets: 70 });
  const [straight, byRoad] = [[], [map]].map((maps) => {
    const city = cityWithIdleCars(1).withMaps(maps, on);
    ask(city, 6);
    city.wait(70);
    return made(city)[0] ?? expect.unreachable();
  });
  expect(byRoad?.grounds?.seconds).not.toBeCloseTo(straight?.grounds?.seconds ?? NaN, -1);
  expect(byRoad?.suggestion.target).not.toEqual(straight?.suggestion.target);
});

test('whatever the city, no district both sends and draws cars, and none draws more than it lacks', () => {
  const district = fc.record({
    heading: fc.nat(359),
    meters: fc.nat(6000),
    idle: fc.nat(12),
    coming: fc.nat(5),
    recent: fc.double({ min: 0, max: 30, noNaN: true }),
    known: fc.nat(2),
  });
  const property = fc.property(fc.array(district, { maxLength: 40 }), (drawn) => {
    const summaries = drawn.map(({ heading, meters, idle, coming, recent, known }, at) => {
      const place = movePoint(timesSquare, heading, meters);
      const cell = cellOf(place);
      const idleCars = Array.from({ length: idle }, (_, car) => ({ driverId: `${at}.${car}`, ...place }));
      const demand = [{ cell, recent, usual: recent + 0.05, known }];
      return { district: parentCell(cell, districtResolution), cars: idle + coming, idleCars, demand };
    });
    const distinct = [...new Map(summaries.map((summary) => [summary.district, summary])).values()];
    for (const { balance, vacancies, spareCars } of planDistricts('world', distinct)) {
      const gap = balance.wantedCars - balance.cars;
      expect(vacancies.length).toBeLessThanOrEqual(Math.min(12, Math.max(0, Math.ceil(gap))));
      expect(spareCars.length).toBeLessThanOrEqual(Math.max(0, Math.ceil(-gap)));
      for (const { worthSeconds } of vacancies) expect(worthSeconds >= 0 && worthSeconds <= 1800).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
