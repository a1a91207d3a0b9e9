import { strict as assert } from 'node:assert';
import { distanceMeters, type Point } from '../../geo/distance.js';
import type { StreetMap } from '../../geo/streets/street-map.js';
import { Random } from '../../replay/simulator/random.js';
import { defaultSettings } from '../../schemas/settings.js';
import { seenOn } from '../../test/support/against-osrm.js';
import { CellsAlone } from '../../test/support/cells-alone.js';
import { testTown } from '../../test/support/street-maps.js';
import { cpuMicrosOf } from '../harness/cpu.js';
import { cityCenter, pointInSquare } from '../harness/fleet.js';
import { alternate, heading, judge } from '../harness/report.js';

const requests = 2000;
const cars = 5000;
const { windowMs, maxPickupMeters } = defaultSettings.matching;

/** The CPU of one round, in milliseconds, with its proposals encoded and its stores written. */
function round(carSquareMeters: number, map?: StreetMap): number {
  const random = new Random('bench', 'crowd');
  const scatter = (name: string, count: number, sideMeters: number): Map<string, Point> =>
    new Map(Array.from({ length: count }, (_, at) => [`${name}-${at}`, pointInSquare(random, sideMeters)]));
  const [idle, waiting] = [scatter('car', cars, carSquareMeters), scatter('0', requests, 1000)];
  const city = new CellsAlone({}, { partitions: 1 });
  if (map) city.configure({}, [map]);
  // Nothing can be matched until the cars are there, and their first opens the window.
  city.car('opener', pointInSquare(random, 1));
  city.request('0-opener', pointInSquare(random, 1));
  for (const [id, pickup] of waiting) city.request(id, pickup);
  city.cars(Array.from(idle, ([id, car]) => [id, map ? seenOn(map, car) : car]));
  assert.equal(city.proposals().length, 1);

  const micros = cpuMicrosOf(() => city.driver.advance(windowMs));
  for (const { rideId, choice } of city.proposals().slice(1))
    assert.ok(waiting.delete(rideId) && idle.delete(choice.driverId), 'A ride or a car was used twice.');
  for (const pickup of waiting.values())
    for (const car of idle.values())
      assert.ok(distanceMeters(pickup, car) > maxPickupMeters, 'A car is idle.');
  return micros / 1000;
}

heading('One round for 2,000 requests in a square kilometre, with 5,000 cars');
const { map } = await testTown(cityCenter, { avenues: 110, streets: 160 });
const layouts = {
  'cars over 100 km², enough': () => round(10_000),
  'cars over 400 km², too few': () => round(20_000),
  'on streets, enough': () => round(10_000, map),
  'on streets, too few': () => round(20_000, map),
};
await alternate(1, layouts);
for (const [label, samples] of Object.entries(await alternate(7, layouts)))
  judge(label, samples, 'ms', { atMost: windowMs });
