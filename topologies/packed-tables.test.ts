import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CarTable } from './cells/car-table.js';
import { positionTable } from './drivers/position-table.js';

const number = fc.double({ noNaN: true });
const point = {
  lat: fc.double({ min: -90, max: 90, noNaN: true }),
  lng: fc.integer({ min: -180, max: 180 }),
};
const plain = (model) => fc.record(model, { noNullPrototype: true });
const spot = fc.option(
  plain({
    map: fc.nat(),
    link: fc.nat(),
    decimeters: fc.nat(),
    direction: fc.constantFrom(-1, 0, 1),
    percent: fc.nat(100),
  }),
  { freq: 2 },
);
const carFields = plain({
  ...point,
  cell: fc.string(),
  seenAt: number,
  vehicle: plain({ seats: fc.nat() }),
  acceptanceRate: number,
  idleSince: number,
  spot,
  otherSpot: spot,
});
const outlook = fc.oneof(
  plain({ freeAt: number, course: fc.constant(null) }),
  plain({ freeAt: fc.constant(null), course: fc.option(plain({ restsUntil: number })) }),
);
const car = fc.tuple(carFields, outlook).map(([fields, rest]) => ({ ...fields, ...rest }));
const fix = plain({ ...point, ts: fc.option(number), receivedAtMs: number });
const track = plain({
  ...point,
  variance: number,
  seenAtMs: number,
  last: fix,
  silenceMs: number,
  rival: fc.option(fix),
  late: fc.option(fix),
  heading: fc.option(fc.nat(359)),
});
const position = plain({
  track,
  cell: fc.string(),
  halo: fc.array(fc.nat()),
  haloMeters: number,
  spot,
  otherSpot: spot,
  doubt: number,
});

test.each([
  ['cars', () => new CarTable(), car],
  ['position', positionTable, position],
])('the packed table of %s behaves as a plain map does', (_, create, value) => {
  const changes = fc.array(fc.tuple(fc.nat(40).map(String), fc.option(value, { freq: 3 })), {
    maxLength: 120,
    size: 'max',
  });
  fc.assert(
    fc.property(changes, (history) => {
      const [table, map] = [create(), new Map()];
      for (const [key, next] of history) {
        expect(table.get(key)).toEqual(map.get(key));
        for (const each of [table, map]) {
          if (next) each.set(key, next);
          else each.delete(key);
        }
      }
      expect(table.size).toBe(map.size);
      expect(new Map([...table.keys()].map((key) => [key, table.get(key)]))).toEqual(map);
    }),
    { seed: 7, numRuns: 40 },
  );
});

test('a search judges each car by its own fields, and its finds outlast the next search', () => {
  fc.assert(
    fc.property(fc.array(car, { maxLength: 30 }), (cars) => {
      const table = new CarTable();
      cars.forEach((each, at) => table.set(String(at), each));
      const search = () =>
        table.places.nearest({ lat: 0, lng: 0 }, Infinity, Infinity, (seen, id) => {
          expect(seen).toEqual(cars[Number(id)]);
          return true;
        });
      const [found] = [search(), search()];
      expect(found).toHaveLength(cars.length);
      for (const { id, value } of found) expect(value).toEqual(cars[Number(id)]);
    }),
    { seed: 7, numRuns: 40 },
  );
});
