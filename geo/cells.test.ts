import fc from 'fast-check';
import { cellToParent, getPentagons } from 'h3-js';
import { expect, test } from 'vitest';
import {
  cellBoundary,
  cellCenter,
  cellOf,
  parentCell,
  shardOf,
  reaches,
  shardsWithin,
  surgeCellsAround,
  surgeCellOf,
  surgeCellsWithin,
} from './cells.js';
import { distanceMeters, movePoint } from './distance.js';

const degrees = (max: number) =>
  fc.noBias(fc.integer({ min: -max * 1e6, max: max * 1e6 })).map((n) => n / 1e6);
const awkward = [...getPentagons(5).map(cellCenter), { lat: 90, lng: 0 }, { lat: -16.8, lng: 180 }];
const points = fc.oneof(
  fc.record({ lat: degrees(90), lng: degrees(180) }),
  fc.tuple(fc.constantFrom(...awkward), fc.nat(359), fc.nat(20_000)).map((move) => movePoint(...move)),
);
const headings = Array.from({ length: 24 }, (_, step) => step * 15);

test('parentCell agrees with H3 at every resolution', () => {
  fc.assert(
    fc.property(points, fc.nat(9), (point, resolution) => {
      expect(parentCell(cellOf(point), resolution)).toBe(cellToParent(cellOf(point), resolution));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('the halo holds every shard within the radius of any corner of the cell', () => {
  fc.assert(
    fc.property(points, fc.nat(8000), fc.integer({ min: 2, max: 8 }), (point, radiusMeters, resolution) => {
      const halo = shardsWithin(cellOf(point), radiusMeters, resolution);
      const reached = cellBoundary(cellOf(point)).flatMap((corner) =>
        headings.map((heading) => shardOf(movePoint(corner, heading, radiusMeters), resolution)),
      );
      expect(reached.filter((shard) => !halo.includes(shard))).toEqual([]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('the middle of a shard has no halo, and a repeat gets the same array', () => {
  const shard = shardOf({ lat: 40.758, lng: -73.9855 }, 5);
  const middle = cellOf(cellCenter(shard));
  expect(shardsWithin(middle, 5000, 5)).toEqual([shard]);
  expect(shardsWithin(middle, 5000, 5)).toBe(shardsWithin(middle, 5000, 5));
});

test('surgeCellsWithin covers the circle and little else', () => {
  fc.assert(
    fc.property(points, fc.nat(6000), (point, radiusMeters) => {
      const cells = surgeCellsWithin(point, radiusMeters);
      const rim = headings.map((heading) => surgeCellOf(movePoint(point, heading, radiusMeters)));
      expect(cells).toEqual(expect.arrayContaining([surgeCellOf(point), ...rim]));
      for (const cell of cells)
        expect(distanceMeters(point, cellCenter(cell))).toBeLessThan(radiusMeters + 1700);
    }),
    { seed: 1 },
  );
});

test('the cells around a circle that reach it are just those within it', () => {
  fc.assert(
    fc.property(points, fc.nat(25_000), (point, radiusMeters) => {
      const reaching = surgeCellsAround(point, radiusMeters).filter((cell) =>
        reaches(cell, point, radiusMeters),
      );
      expect(reaching).toEqual(surgeCellsWithin(point, radiusMeters));
    }),
    { seed: 1, numRuns: 40 },
  );
});
