import { expect, test } from 'vitest';
import { distanceMeters, movePoint } from '../../geo/distance.js';
import { Random } from '../../replay/simulator/random.js';
import { topics } from '../../schemas/topics.js';
import type { Fix } from '../../schemas/types.generated.js';
import { testCity } from '../support/city.js';
import { type Metres, Sketch } from '../support/street-maps.js';

// Two streets 25 m apart, joined at their ends, and a motorway over the far side of the first.
const sketch = new Sketch();
sketch.way([
  [0, 0],
  [1000, 0],
  [1010, 0],
  [1020, 0],
  [4000, 0],
  [4000, 25],
  [0, 25],
  [0, 0],
]);
for (const east of [1000, 1010, 1020])
  sketch.way([
    [east, 0],
    [east, -200],
  ]);
sketch.way(
  [
    [0, 0],
    [2000, -20],
    [3500, -20],
    [4000, 0],
  ],
  { highway: 'motorway' },
);
const map = await sketch.build();

function follow(places: readonly Metres[], reported: Partial<Fix>, noiseMeters = 0, seed = '', on = map) {
  const city = testCity().withMaps([on]);
  const random = new Random(seed, 'noise');
  for (const place of places) {
    city.report('ana', {
      ...movePoint(sketch.at(place), 360 * random.next(), random.radius(noiseMeters)),
      ...reported,
    });
    city.advance(4000);
  }
  return city.read(topics.heartbeats);
}

const northOf = (place: { lat: number } | null) =>
  place ? Math.round((place.lat - sketch.at([0, 0]).lat) * 111_195) + 0 : null;
const eastward = (north: number, from = 100, steps = 90) =>
  Array.from({ length: steps }, (_, at): Metres => [from + 40 * at, north]);

test.each<[string, Metres[], Partial<Fix>]>([
  ['driving, with its heading', eastward(25), { heading: 90, speed: 10, accuracy: 10 }],
  ['driving, with places alone', eastward(25), {}],
  ['parked', Array.from({ length: 90 }, () => [1500, 25]), { speed: 0, accuracy: 10 }],
  ['parked, with places alone', Array.from({ length: 90 }, () => [1500, 25]), {}],
])('a car %s does not flicker to the street beside its own', (_name, places, reported) => {
  const runs = ['a', 'b', 'c', 'd', 'e'].map((seed) => follow(places, reported, 10, seed).slice(5));
  const events = runs.flat();
  expect(events.filter(({ raw }) => (northOf(raw) ?? 0) < 12.5).length).toBeGreaterThan(25);
  expect(events.filter(({ matched }) => northOf(matched) !== 25).length).toBeLessThan(5);
});

test('a car is published on its street and facing along it, through short blocks too', () => {
  const events = follow(eastward(-4, 900, 8), { heading: 80, speed: 10 });
  for (const { matched, filtered } of events) {
    expect(matched?.heading).toBe(90);
    expect(distanceMeters(matched ?? sketch.at([0, 0]), filtered ?? sketch.at([0, 0]))).toBeCloseTo(4, 0);
  }
});

test('nor between the two legs of a hairpin', async () => {
  const bend = new Sketch();
  bend.way([
    [0, 0],
    [2000, 0],
    [2000, 25],
    [0, 25],
  ]);
  const parked = Array.from({ length: 200 }, (): Metres => [500, 25]);
  const events = follow(parked, {}, 10, 'a', await bend.build()).slice(5);
  expect(events.filter(({ matched }) => northOf(matched) !== 25).length).toBeLessThan(3);
});

test('a car that is really on the other street is moved there within four fixes', () => {
  const events = follow([...eastward(25, 100, 10), ...eastward(0, 500, 5)], { heading: 90, speed: 10 });
  expect(events.slice(-2).map(({ matched }) => northOf(matched))).toEqual([0, 0]);
});

test('a car that leaves the streets is let go, and a waiting one is never on the motorway', () => {
  const leaving = follow(
    [
      [500, 25],
      [500, 50],
      [500, 80],
      [500, 200],
    ],
    { heading: 0, speed: 8 },
  );
  expect(leaving.map(({ matched }) => northOf(matched))).toEqual([25, 25, null, null]);
  expect(northOf(follow([[3000, -20]], { speed: 0 })[0]?.matched ?? null)).toBe(0);
  expect(northOf(follow([[3000, -20]], { speed: 25, heading: 90 })[0]?.matched ?? null)).toBe(-20);
});

test('with no map, or once it is gone, no place on a street is published', () => {
  const city = testCity().withDriver('ana', sketch.at([500, 0]));
  for (const maps of [[map], []]) city.withMaps(maps).wait(4);
  expect(city.read(topics.heartbeats).map(({ matched }) => matched !== null)).toEqual([false, true, false]);
});
