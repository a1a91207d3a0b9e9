import fc from 'fast-check';
import { expect, test } from 'vitest';
import { areaContains, circleAround, findMarket, type Area } from './areas.js';

const box = (west: number, south: number, east: number, north: number) => [
  [west, south],
  [east, south],
  [east, north],
  [west, north],
  [west, south],
];
const polygon = (...coordinates: number[][][]): Area => ({ type: 'Polygon', coordinates });
const holds = (area: Area, lat: number, lngs: number[]) =>
  lngs.map((lng) => areaContains(area, { lat, lng }));

test('a hole is outside', () => {
  expect(holds(polygon(box(0, 0, 10, 10), box(4, 4, 6, 6)), 5, [2, 5, 11])).toEqual([true, false, false]);
});

test('a slanted edge counts, not the bounding box', () => {
  expect(holds(polygon(box(0, 0, 10, 10).toSpliced(2, 1)), 5, [4, 6])).toEqual([true, false]);
});

test.each<[string, Area]>([
  ['wrapped', polygon(box(178, -20, -178, -15))],
  ['wrapped, from the east', polygon(box(-178, -20, 178, -15))],
  ['running past 180', polygon(box(178, -20, 182, -15))],
  [
    'cut in two',
    { type: 'MultiPolygon', coordinates: [[box(178, -20, 180, -15)], [box(-180, -20, -178, -15)]] },
  ],
])('an area across the antimeridian, %s', (_, area) => {
  expect(holds(area, -17, [179, 180, -180, -179])).not.toContain(false);
  expect(holds(area, -17, [177, 0, -177])).not.toContain(true);
});

test('a box may go round the world', () => {
  expect(holds(polygon(box(-180, -90, 180, 90)), 3, [-180, 0, 180])).not.toContain(false);
});

test('the first market that holds the point wins', () => {
  const markets = [
    { id: 'airport', area: polygon(box(4, 4, 6, 6)) },
    { id: 'city', area: polygon(box(0, 0, 10, 10)) },
  ];
  expect([5, 8, 12].map((lng) => findMarket(markets, { lat: 5, lng })?.id)).toEqual([
    'airport',
    'city',
    undefined,
  ]);
});

test('a ring of many corners holds what a walk of all its edges says', () => {
  const degrees = fc.integer({ min: 0, max: 1000 }).map((thousandths) => thousandths / 1000);
  const position = fc.tuple(degrees, degrees);
  const ring = fc.array(position, { minLength: 3, maxLength: 600, size: 'max' });
  const property = fc.property(ring, fc.array(position), (corners, points) => {
    const area = polygon(corners);
    for (const [lng, lat] of [...points, ...corners.slice(0, 5).map(([x, y]) => [x + 0.0004, y])]) {
      const crossed = corners.filter(([x, y], at) => {
        const [fromX, fromY] = corners.at(at - 1);
        return fromY > lat !== y > lat && lng < fromX + ((lat - fromY) / (y - fromY)) * (x - fromX);
      });
      expect(areaContains(area, { lat, lng })).toBe(crossed.length % 2 === 1);
    }
  });
  fc.assert(property, { seed: 15, numRuns: 100 });
});

test('the circle around an area that crosses the antimeridian is small', () => {
  const { center, radiusMeters } = circleAround(polygon(box(179.99, 0, -179.99, 0.02)));
  expect([Math.abs(center.lng), center.lat, radiusMeters]).toEqual(
    [180, 0.01, 1572.5].map((value) => expect.closeTo(value, 1)),
  );
});
