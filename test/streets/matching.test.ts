import { munkres } from 'munkres';
import { describe, expect, test } from 'vitest';
import { shardOf } from '../../geo/cells.js';
import { movePoint, type Point } from '../../geo/distance.js';
import type { StreetMap } from '../../geo/streets/street-map.js';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import { Random } from '../../replay/simulator/random.js';
import { defaultMatching } from '../../schemas/matching-settings.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { seenOn } from '../support/against-osrm.js';
import { CellsAlone, venue } from '../support/cells-alone.js';
import { testCity, timesSquare } from '../support/city.js';
import { Sketch, testTown } from '../support/street-maps.js';

/** Two banks 200 m apart, with a bridge 2 km to the east. */
async function river(origin: Point) {
  const sketch = new Sketch(origin);
  sketch.way([
    [-2000, -100],
    [2000, -100],
    [2000, 100],
    [-2000, 100],
  ]);
  return { at: (east: number, bank: number) => sketch.at([east, 100 * bank]), map: await sketch.build() };
}

const { at, map } = await river(timesSquare);

describe.each(['batch', 'nearest'])('under the %s policy', (policy) => {
  const twoCars = (travel: string) =>
    testCity()
      .withMaps([map], { matching: { policy, travel } })
      .withDriver('across', at(0, 1))
      .withDriver('along', at(-700, -1));

  test('the quickest car goes, and its offer has the time by road', () => {
    const city = twoCars('roads');
    expect(city.offers(city.request('rider', at(0, -1)))).toEqual(['along offered']);
    expect(city.lastOffer('along')?.pickupEtaSeconds).toBe(Math.round(700 / (25 / 3.6)));
  });

  test('with travel set to straight, the nearest goes', () => {
    const city = twoCars('straight');
    expect(city.offers(city.request('rider', at(0, -1)))).toEqual(['across offered']);
  });

  test('a pickup off the map gets the nearest car, and a car off the map can still be sent', () => {
    const city = twoCars('roads');
    expect(city.offers(city.request('one', at(0, 10)))).toEqual(['across offered']);
    city.withDriver('lost', at(-1500, -9)).setStatus('along', 'offline');
    const other = city.request('other', at(-1500, -1));
    city.wait(1);
    expect(city.offers(other)).toEqual(['lost offered']);
  });
});

test('in a shortage, a car that comes free goes to the rider whom it reaches first', () => {
  const city = testCity().withMaps([map]);
  const rides = [at(0, 1), at(100, 1), at(-900, -1), at(-1500, -1)].map((pickup, n) =>
    city.request(`rider-${n}`, pickup),
  );
  city.wait(5);
  city.withDriver('ana', at(0, -1)).wait(6);
  expect(rides.map((ride) => city.offers(ride).length)).toEqual([0, 0, 1, 0]);
});

test.each([1, -1])('and so it does when the river is the border between two shards (%i)', async (bank) => {
  const ownerAt = (meters: number) => partitionOfKey(shardOf(movePoint(timesSquare, 0, meters), 5), 4);
  let border = 0;
  while (ownerAt(border) === ownerAt(0)) border += 10;
  const split = await river(movePoint(timesSquare, 0, border));
  const [near, quick] = [split.at(0, -bank), split.at(-10, bank)];
  expect(shardOf(near, 5)).not.toBe(shardOf(quick, 5));
  // The first rider is the nearest, and seven minutes away.
  const city = testCity().withMaps([split.map]);
  const rides = [
    city.request('rider-1', split.at(600, -bank)),
    city.request('rider-2', quick),
    city.request('rider-3', near),
  ];
  city.wait(5);
  city.withDriver('ana', split.at(600, bank)).wait(6);
  expect(rides.map((ride) => city.offers(ride).length)).toEqual([0, 1, 0]);
});

test("a desk's choice is offered with its time by road too", () => {
  const city = testCity().withMaps([map]);
  const ride = city.request('rider', at(0, -1), { vehicleClass: 'van' });
  city.withDriver('ana', at(0, 1)).assign(ride, 'ana');
  expect(city.lastOffer('ana')?.pickupEtaSeconds).toBeCloseTo(4200 / (25 / 3.6), -1);
});

/** One round for them all. Gives each rider's car, by number. */
function crowdRound(streets: StreetMap, pickups: readonly Point[], cars: readonly Point[]) {
  const city = new CellsAlone({}, { partitions: 1 });
  city.configure({}, [streets]);
  // The first round opens a window, in which all the others wait.
  city.car('opener', venue);
  city.request('0-opener', venue);
  pickups.forEach((pickup, n) => city.request(`0-${n}`, pickup));
  city.cars(cars.map((car, n) => [String(n), seenOn(streets, car)]));
  city.driver.advance(250);
  const chosen = new Map(city.proposals().map(({ rideId, choice }) => [rideId, Number(choice.driverId)]));
  const numbers = pickups.map((_pickup, n) => chosen.get(`0-${n}`) ?? -1);
  expect(new Set([-1, ...numbers]).size).toBe(pickups.length + 1);
  return numbers;
}

// The first is searched for ride by ride, the second runs out of searching, and the third is a crowd from the start.
describe.each([40, 400, 520])('%i riders at once', (riders) => {
  const random = new Random('crowd', 'places');

  test('get none of the cars that are just across a river', async () => {
    const banks = await river(venue);
    const along = (count: number, from: number, to: number, bank: number) =>
      Array.from({ length: count }, () => banks.at(from + (to - from) * random.next(), bank));
    const cars = [...along(2 * riders, -2000, 1000, -1), ...along(riders, -600, -400, 1)];
    expect(Math.max(...crowdRound(banks.map, along(riders, -600, -400, -1), cars))).toBeLessThan(2 * riders);
  });

  test('wait within 5% of the least that any assignment gives', async () => {
    const { town, map: streets } = await testTown(venue, { avenues: 30, streets: 44 });
    const bank = Math.ceil(town.riverAt(12));
    const pickups = Array.from({ length: riders }, () =>
      town.place(11 + 2 * random.next(), bank + 2 + random.below(3)),
    );
    const cars = Array.from({ length: 2.5 * riders }, () => town.place(29 * random.next(), random.below(44)));
    const roads = new StreetTravel(streets, defaultMatching);
    const all = cars.map((car) => ({ id: '', value: seenOn(streets, car), meters: 0 }));
    const times = pickups.map((pickup) => roads.timeAll(all, pickup).map(({ seconds }) => seconds));
    const total = (pairs: number[][]) =>
      pairs.reduce((sum, [rider = 0, car = 0]) => sum + (times[rider]?.[car] ?? NaN), 0);
    expect(total([...crowdRound(streets, pickups, cars).entries()]) / total(munkres(times))).toBeLessThan(
      1.05,
    );
  });
});
