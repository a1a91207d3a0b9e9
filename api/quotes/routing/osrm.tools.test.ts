import { renameSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { distanceMeters, type Point } from '../../../geo/distance.js';
import { silentLogger } from '../../../streams/logger.js';
import { type Osrm, startOsrm } from '../../../test/support/osrm.js';
import { scratchFiles } from '../../../test/support/scratch-files.js';
import { Budget } from '../budget.js';
import { withOsrmSeconds } from '../eta/osrm-times.js';
import { RouterChain } from './chain.js';

const file = scratchFiles();

// A one-way loop, and a road on an island.
const southWest = { lat: 40.7, lng: -74 };
const southEast = { lat: 40.7, lng: -73.99 };
const northEast = { lat: 40.71, lng: -73.99 };
const northWest = { lat: 40.71, lng: -74 };
const island = { lat: 40.75, lng: -74 };
const nodes = [southWest, southEast, northEast, northWest, island, { lat: 40.75, lng: -73.99 }];
const atSea = { lat: 40.2, lng: -73.5 };

const way = (id: number, refs: number[], oneway: string) =>
  `<way id="${id}">${refs.map((ref) => `<nd ref="${ref}"/>`).join('')}` +
  `<tag k="highway" v="primary"/><tag k="oneway" v="${oneway}"/></way>`;
const map = `<?xml version="1.0"?><osm version="0.6">
  ${nodes.map(({ lat, lng }, at) => `<node id="${at + 1}" lat="${lat}" lon="${lng}"/>`).join('')}
  ${way(1, [1, 2, 3], 'yes')}${way(2, [3, 4, 1], 'yes')}${way(3, [5, 6], 'no')}</osm>`;

let osrm: Osrm | undefined;
let osrmUrl = '';

beforeAll(async () => {
  const base = file(map);
  renameSync(base, `${base}.osm`);
  osrm = await startOsrm(`${base}.osm`);
  osrmUrl = osrm.url;
});

afterAll(() => osrm?.stop());

const newChain = () => new RouterChain({ osrmUrl }, { timeoutMs: 60_000, logger: silentLogger });
const ask = async (chain: RouterChain, from: Point, to: Point) =>
  (await chain.route(from, to, new Budget(60_000))).route;

test('a route follows the roads, one-way streets included', async () => {
  const chain = newChain();
  const side = distanceMeters(southWest, southEast);
  const [along, against] = [await ask(chain, southWest, southEast), await ask(chain, southEast, southWest)];
  expect([along.routing, against.routing]).toEqual(['osrm', 'osrm']);
  expect(along.meters / side).toBeCloseTo(1, 1);
  expect(against.meters / (side + 2 * distanceMeters(southWest, northWest))).toBeCloseTo(1, 1);
  expect(against.seconds).toBeGreaterThan(3 * along.seconds);
});

test.each([
  ['off the map', atSea],
  ['with no road to it', island],
])('a place %s falls through, and is no outage', async (_, place) => {
  const chain = newChain();
  for (let step = 0; step < 8; step++) {
    expect((await ask(chain, southWest, { ...place, lng: place.lng + step / 1000 })).routing).toBe(
      'straight-line',
    );
  }
  expect(chain.breakers()).toEqual([{ router: 'osrm', state: 'closed' }]);
});

test('training gets a time for each trip that is on the map', async () => {
  const drives = [northEast, atSea].map((dropoff) => ({
    pickup: southWest,
    dropoff,
    localMs: 0,
    durationSeconds: 600,
  }));
  const timed = await withOsrmSeconds(drives, osrmUrl);
  expect(timed.map(({ osrmSeconds }) => osrmSeconds)).toEqual([expect.any(Number), undefined]);
  await expect(withOsrmSeconds(drives.slice(1), osrmUrl)).rejects.toThrow(/None of the trips/);
});
