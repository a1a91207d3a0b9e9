import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../replay/simulator/random.js';
import { Sketch, testTown } from '../../test/support/street-maps.js';
import { distanceMeters, movePoint } from '../distance.js';
import { NearestIndex } from '../nearest-index.js';
import type { Whereabouts } from '../travel.js';
import { fitSpeeds } from './build/fit-speeds.js';
import { matchAlone } from './map-matching.js';
import { snap } from './snapping.js';
import { StreetMap } from './street-map.js';
import { StreetTravel } from './street-travel.js';

const pace = { detourFactor: 1.3, pickupSpeedKmh: 18 };
const center = { lat: -33.9, lng: 151.2 };
const { town, map } = await testTown(center, { headingDegrees: 20 });
const travel = new StreetTravel(map, pace);

const place = fc
  .noBias(fc.tuple(fc.nat(2100), fc.nat(39)))
  .map(([along, street]) => town.place(along / 100, street));
const car = fc
  .tuple(place, fc.constantFrom(null, 110, 290))
  .map(([at, heading]) => matchAlone(map, { ...at, heading }, 'moving'))
  .filter(({ spot }) => spot !== null);

test('a route, a search back from the rider and one out from the car all give one time', () => {
  const property = fc.property(car, place, (from, to) => {
    const course = travel.course(from, to);
    const [backward] = travel.timeAll([{ id: '', value: from, meters: 0 }], to);
    expect([backward?.seconds, travel.timesFrom(from, [to])[0]?.seconds]).toEqual([
      course.seconds,
      course.seconds,
    ]);
    expect(course.secondsTo).toEqual(course.secondsTo.toSorted((a, b) => a - b));
    const drawn = course.points.reduce(
      (sum, point, at) => sum + distanceMeters(course.points[at - 1] ?? point, point),
      0,
    );
    expect(Math.abs(course.meters - drawn)).toBeLessThan(150);
    expect(course.meters).toBeGreaterThan(distanceMeters(from, to) - 61);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('on a map too large for landmarks, a route is still the quickest', async () => {
  const large = await testTown(center, { avenues: 330, streets: 330 });
  expect(large.map.edgeMs.length).toBeGreaterThan(400_000);
  const across = new StreetTravel(large.map, pace);
  for (let step = 1; step < 20; step++) {
    const [from, to] = [large.town.place(150.5 + step, 120), large.town.place(170.3, 125 + 2 * step)];
    expect(across.time(from, to)).toEqual(across.timesFrom(from, [to])[0]);
  }
});

test('the quickest cars are those that timing every car would give', () => {
  const property = fc.property(fc.array(car, { maxLength: 150, size: 'max' }), place, (cars, to) => {
    const among = new NearestIndex<Whereabouts>();
    cars.forEach((each, at) => among.set(String(at), each, each));
    const accepts = (_car: Whereabouts, id: string) => Number(id) % 5 > 0;
    const all = travel.timeAll(among.nearest(to, Infinity, 2500, accepts), to).map(({ seconds }) => seconds);
    const found = travel.quickest(to, { among, limit: 6, radiusMeters: 2500, accepts });
    expect(found.map(({ seconds }) => seconds)).toEqual(all.sort((a, b) => a - b).slice(0, 6));
  });
  fc.assert(property, { seed: 2, numRuns: 100 });
});

test('a search from a car that stops early leaves the other places with longer estimates', () => {
  const places = [1, 30, 5, 38].map((street) => town.place(4.5, street));
  const from = town.place(3.5, 2);
  const [all, first] = [travel.timesFrom(from, places), travel.timesFrom(from, places, 1)];
  expect(first[0]).toEqual(all[0]);
  expect(first[3]?.timedBy).toBe('estimate');
  expect(Math.min(...first.map(({ seconds }) => seconds))).toBe(all[0]?.seconds);
});

test('off the map the straight line answers', () => {
  const away = movePoint(center, 0, 20_000);
  const straight = { seconds: expect.closeTo(20_000 * 0.26, 0), timedBy: 'straight' };
  expect([travel.time(away, center), travel.time(center, away)]).toEqual([straight, straight]);
});

test('a car that faces away must turn round, and nobody is put on a motorway or in a tunnel', async () => {
  const sketch = new Sketch();
  sketch.way([
    [0, 0],
    [1000, 0],
    [1000, 60],
  ]);
  sketch.way(
    [
      [1000, 60],
      [0, 60],
    ],
    { highway: 'motorway' },
  );
  sketch.way([
    [0, 60],
    [0, 0],
  ]);
  sketch.way(
    [
      [0, 0],
      [500, -80],
      [1000, 0],
    ],
    { tunnel: 'yes' },
  );
  const roads = await sketch.build();
  const seconds = (heading: number) =>
    new StreetTravel(roads, pace).time(
      matchAlone(roads, { ...sketch.at([300, 0]), heading }, 'moving'),
      sketch.at([400, 0]),
    ).seconds;
  expect(seconds(270) - seconds(90)).toBeCloseTo(30);
  expect(snap(roads, sketch.at([500, 60]))?.strayMeters).toBeCloseTo(60, 0);
  expect(snap(roads, sketch.at([500, -80]))?.strayMeters).toBeCloseTo(80, 0);
});

test('fitting finds that one bank of the river is twice as slow as the other', () => {
  const random = new Random('fit', 'trips');
  const on = (firstStreet: number) => town.place(21 * random.next(), firstStreet + random.below(12));
  const trips = Array.from({ length: 800 }, (_, at) => {
    const [firstStreet, slowness] = at % 4 < 2 ? [0, 1.5] : [26, 3];
    const [pickup, dropoff] = [on(firstStreet), on(firstStreet)];
    return {
      pickup,
      dropoff,
      slowness,
      durationSeconds: travel.time(pickup, dropoff).seconds * slowness * (0.85 + 0.3 * random.next()),
    };
  });
  const data = fitSpeeds(map.data, trips);
  const fitted = new StreetTravel(new StreetMap(data, 'f'), pace);
  for (const [street, slowness] of [
    [3, 1.5],
    [30, 3],
  ] as const) {
    const [from, to] = [town.place(2.5, street), town.place(18.5, street + 5)];
    expect(fitted.time(from, to).seconds / travel.time(from, to).seconds / slowness).toBeCloseTo(1, 0.7);
  }
  expect(data.fit?.errorSeconds).toBeLessThan(0.25 * (data.fit?.unfittedErrorSeconds ?? 0));
  expect(() => fitSpeeds(map.data, trips.slice(0, 10))).toThrow(
    /usable trips on this map, and a fit needs 50/,
  );
});
