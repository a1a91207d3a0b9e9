import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { type Metres, Sketch } from '../../../test/support/street-maps.js';
import { distanceMeters } from '../../distance.js';
import { snap } from '../snapping.js';
import type { StreetMap } from '../street-map.js';
import { StreetTravel } from '../street-travel.js';
import type { Tags } from './osm-file.js';
import { nodeDelayMs, roadRules } from './road-rules.js';

const pace = { detourFactor: 1.3, pickupSpeedKmh: 18 };

function drive(map: StreetMap, sketch: Sketch, from: Metres, to: Metres) {
  return new StreetTravel(map, pace).course(sketch.at(from), sketch.at(to));
}

/** A square of 400 m, with a street of the given kind straight across it from west to east. */
async function crossing(tags: Tags, middle?: Tags) {
  const sketch = new Sketch();
  sketch.way([
    [-100, 200],
    [0, 200],
  ]);
  sketch.way([
    [400, 200],
    [500, 200],
  ]);
  sketch.way([
    [0, 200],
    [0, 400],
    [400, 400],
    [400, 200],
  ]);
  sketch.way(
    [
      [0, 200],
      [200, 200],
      [400, 200],
    ],
    tags,
  );
  if (middle) sketch.node([200, 200], middle);
  const map = await sketch.build();
  const meters = (from: Metres, to: Metres) => Math.round(drive(map, sketch, from, to).meters / 100) * 100;
  return { eastward: meters([-50, 200], [450, 200]), westward: meters([450, 200], [-50, 200]), meters };
}

test.each<[Tags, number, number]>([
  [{}, 500, 500],
  [{ oneway: 'yes' }, 500, 900],
  [{ oneway: '-1' }, 900, 500],
  [{ oneway: 'yes', 'oneway:bicycle': 'no' }, 500, 900],
  [{ oneway: 'reversible' }, 900, 900],
  [{ junction: 'roundabout' }, 500, 900],
  [{ highway: 'motorway' }, 500, 900],
  [{ highway: 'footway' }, 900, 900],
  [{ highway: 'construction' }, 900, 900],
  [{ access: 'no' }, 900, 900],
  [{ access: 'no', motorcar: 'yes' }, 500, 500],
  [{ motor_vehicle: 'agricultural;forestry' }, 900, 900],
  [{ 'motor_vehicle:backward': 'no' }, 500, 900],
  [{ access: 'destination' }, 900, 900],
  [{ maxspeed: '5' }, 900, 900],
])('a street tagged %j makes the drives %i m and %i m', async (tags, eastward, westward) => {
  expect(await crossing(tags)).toMatchObject({ eastward, westward });
});

test('a street for local access is driven to and from, though never through', async () => {
  const { meters } = await crossing({ access: 'destination' });
  expect([meters([-50, 200], [150, 200]), meters([150, 200], [450, 200])]).toEqual([200, 300]);
});

test('a bollard splits a street, and both halves can still be reached', async () => {
  const { eastward, meters } = await crossing({}, { barrier: 'bollard' });
  expect([eastward, meters([-50, 200], [150, 200]), meters([450, 200], [250, 200])]).toEqual([900, 200, 200]);
  expect((await crossing({}, { barrier: 'toll_booth' })).eastward).toBe(500);
  expect(nodeDelayMs({ barrier: 'gate' })).toBe(60_000);
});

test.each([
  ['50', 40],
  ['25 mph', 32.18],
  ['25mph', 32.18],
  ['DE:urban', 40],
  ['sign', 25],
  ['0', 25],
  ['120 mph', 115],
])('a limit of %s gives %d km/h', (maxspeed, kmh) => {
  expect(roadRules({ highway: 'residential', maxspeed })?.forwardKmh).toBeCloseTo(kmh, 1);
});

test('no car is put where it could not leave, or could not get to', async () => {
  const sketch = new Sketch();
  sketch.way([
    [0, 0],
    [0, 200],
    [200, 200],
    [200, 0],
    [0, 0],
  ]);
  sketch.way(
    [
      [200, 0],
      [300, 0],
    ],
    { oneway: 'yes' },
  );
  sketch.way(
    [
      [-100, 0],
      [0, 0],
    ],
    { oneway: 'yes' },
  );
  sketch.way([
    [0, 300],
    [50, 300],
  ]);
  const map = await sketch.build();
  for (const place of [
    [300, 0],
    [-100, 0],
    [25, 300],
  ] as const)
    expect(snap(map, sketch.at(place))?.strayMeters).toBeCloseTo(100, 0);
});

describe('at a crossroads', () => {
  function crossroads() {
    const sketch = new Sketch();
    const arm = (end: Metres) => sketch.way([[0, 0], end]);
    return { sketch, south: arm([0, -200]), west: arm([-200, 0]), north: arm([0, 200]), east: arm([200, 0]) };
  }
  const fromSouth = (map: StreetMap, sketch: Sketch) =>
    (
      [
        [-100, 0],
        [0, 100],
        [100, 0],
      ] as const
    ).map((to) => drive(map, sketch, [0, -100], to));

  test('the turn across the traffic costs most, whichever side the roundabouts say that it keeps to', async () => {
    const { sketch } = crossroads();
    const [left = 0, ahead = 0, right = 0] = fromSouth(await sketch.build(), sketch).map(
      ({ seconds }) => seconds,
    );
    expect(ahead < right && right < left).toBe(true);
    sketch.way(
      [
        [0, 200],
        [-20, 220],
        [0, 240],
        [20, 220],
        [0, 200],
      ],
      { junction: 'roundabout' },
    );
    expect(fromSouth(await sketch.build(), sketch).map(({ seconds }) => seconds)).toEqual([
      right,
      ahead,
      left,
    ]);
  });

  test.each<[Tags, boolean[]]>([
    [{ restriction: 'no_left_turn' }, [false, true, true]],
    [{ restriction: 'only_left_turn' }, [true, false, false]],
    [{ 'restriction:motorcar': 'no_left_turn' }, [false, true, true]],
    [{ restriction: 'no_left_turn', except: 'bus;taxi' }, [false, true, true]],
    [{ 'restriction:conditional': 'no_left_turn @ (Mo-Fr 07:00-19:00)' }, [false, true, true]],
    [{ restriction: 'no_left_turn', except: 'motorcar' }, [true, true, true]],
    [{ 'restriction:hgv': 'no_left_turn' }, [true, true, true]],
    [{ 'restriction:conditional': 'no_left_turn @ (length > 12)' }, [true, true, true]],
  ])('%j leaves left, ahead and right direct: %j', async (tags, direct) => {
    const { sketch, south, west } = crossroads();
    sketch.restrict(tags, south, { node: [0, 0] }, west);
    expect(fromSouth(await sketch.build(), sketch).map(({ meters }) => meters < 210)).toEqual(direct);
  });
});

test('no route breaks a restriction, by way of a node or of other streets, on any grid', async () => {
  const side = 5;
  const steps: Metres[] = [
    [100, 0],
    [0, 100],
    [-100, 0],
    [0, -100],
  ];
  const walk = fc.record({
    start: fc.tuple(fc.nat(side - 1), fc.nat(side - 1)),
    turns: fc.array(fc.nat(3), { minLength: 2, maxLength: 4 }),
    isOnly: fc.constantFrom(false, false, true),
  });
  let checked = 0;
  const property = fc.asyncProperty(fc.array(walk, { minLength: 30, maxLength: 60 }), async (walks) => {
    const sketch = new Sketch();
    const junctions = Array.from({ length: side * side }, (_, at): Metres => [
      100 * (at % side),
      100 * Math.floor(at / side),
    ]);
    const ways = new Map<string, number>();
    for (const [x, y] of junctions) {
      for (const to of [
        [x + 100, y],
        [x, y + 100],
      ] as const) {
        if (Math.max(...to) >= 100 * side) continue;
        const way = sketch.way([[x, y], to]);
        ways.set(`${x},${y} ${to}`, way).set(`${to} ${x},${y}`, way);
      }
    }
    const rules = walks.flatMap(({ start, turns, isOnly }) => {
      const places: Metres[] = [[100 * start[0], 100 * start[1]]];
      for (const turn of turns) {
        const [[x, y], [east, north]] = [places.at(-1) as Metres, steps[turn] as Metres];
        places.push([x + east, y + north]);
      }
      const run = places.slice(1).map((to, at) => ways.get(`${places[at]} ${to}`) ?? 0);
      if (run.includes(0) || new Set(places.map(String)).size < places.length) return [];
      const via = run.length === 2 ? { node: places[1] as Metres } : { ways: run.slice(1, -1) };
      sketch.restrict(
        { restriction: isOnly ? 'only_straight_on' : 'no_left_turn' },
        run[0] ?? 0,
        via,
        run.at(-1) ?? 0,
      );
      return { isOnly, places: places.map(String) };
    });
    const map = await sketch.build();
    const middles = junctions.filter(([x]) => x < 400).map(([x, y]): Metres => [x + 50, y]);
    for (const [from, to] of middles.flatMap((one) => middles.map((other) => [one, other] as const))) {
      const course = drive(map, sketch, from, to);
      expect(course.timedBy).toBe('roads');
      const passed = course.points
        .flatMap((point) =>
          junctions.filter((each) => distanceMeters(sketch.at(each), point) < 1).map(String),
        )
        .filter((place, at, all) => place !== all[at - 1]);
      for (const { isOnly, places } of rules) {
        const at = passed.findIndex((place, index) => place === places[0] && passed[index + 1] === places[1]);
        if (at < 0) continue;
        const driven = passed.slice(at, at + places.length);
        if (isOnly) expect(driven).toEqual(places.slice(0, driven.length));
        else expect(driven).not.toEqual(places);
        checked++;
      }
    }
  });
  await fc.assert(property, { seed: 16, numRuns: 12 });
  expect(checked).toBeGreaterThan(1000);
});
