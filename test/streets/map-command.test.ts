import { createHash } from 'node:crypto';
import { existsSync, readFileSync, truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import { Random } from '../../replay/simulator/random.js';
import { InputError } from '../../schemas/input-error.js';
import { defaultMatching } from '../../schemas/matching-settings.js';
import { hailstream } from '../replay/run-command.js';
import { timesSquare } from '../support/city.js';
import { writeOsmFile } from '../support/osm-files.js';
import { scratchFiles } from '../support/scratch-files.js';
import { Sketch, testTown } from '../support/street-maps.js';

const file = scratchFiles();
const { town, map, bytes } = await testTown(timesSquare);
const extract = await writeOsmFile(file(''), town.source);
const extractBytes = readFileSync(extract);
const mapPath = file(bytes);

/** They take twice as long as the map says. */
function tripFile(count: number) {
  const random = new Random('trips', 'town');
  const travel = new StreetTravel(map, defaultMatching);
  const time = (ms: number) => new Date(Date.UTC(2026, 0, 5, 8) + ms).toISOString().slice(0, 19);
  const rows = Array.from({ length: count }, (_, at) => {
    const [from, to] = [
      town.place(21 * random.next(), random.below(40)),
      town.place(21 * random.next(), random.below(40)),
    ];
    return [
      time(8000 * at),
      time(8000 * at + 2000 * travel.time(from, to).seconds),
      from.lat,
      from.lng,
      to.lat,
      to.lng,
    ];
  });
  const header =
    'pickup_datetime,dropoff_datetime,pickup_latitude,pickup_longitude,dropoff_latitude,dropoff_longitude';
  return file([header, ...rows].join('\n'));
}

async function refusal(...args: string[]) {
  const error = await hailstream(...args).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return (error as Error).message;
}

test('an extract always builds the same map, which info describes', async () => {
  const [out, again] = [file(''), file('')];
  const built = (await hailstream('map', 'build', extract, '--out', out, '--json')).json();
  await hailstream('map', 'build', extract, '--out', again);
  const digest = createHash('sha256').update(readFileSync(again)).digest('hex');
  expect(built).toMatchObject({ digest, format: 1, links: map.linkCount, fit: null });
  expect(built.bounds.north).toBeCloseTo(map.bounds.north, 5);
  const { text } = await hailstream('map', 'info', out);
  for (const part of [
    digest,
    `${built.bounds.south},${built.bounds.west}`,
    'MB',
    'OpenStreetMap contributors',
  ])
    expect(text).toContain(part);
});

test('with trips, the speeds are fitted to them', async () => {
  const { fit } = (
    await hailstream('map', 'build', extract, '--out', file(''), '--trips', tripFile(200), '--json')
  ).json();
  expect(fit.errorSeconds).toBeLessThan(fit.unfittedErrorSeconds / 20);
  expect(await refusal('map', 'build', extract, '--out', file(''), '--trips', tripFile(5))).toMatch(
    /a fit needs 50/,
  );
});

test('an extract that cannot be used is refused with the cause, and nothing is written', async () => {
  const footpath = new Sketch();
  footpath.way(
    [
      [0, 0],
      [100, 0],
    ],
    { highway: 'footway' },
  );
  const oneWay = new Sketch();
  oneWay.way(
    [
      [0, 0],
      [100, 0],
    ],
    { oneway: 'yes' },
  );
  const huge = file(extractBytes);
  truncateSync(huge, 2 ** 30 + 1);
  const cases: [string, RegExp][] = [
    [file(extractBytes.subarray(0, -100)), /is cut short/],
    [file(''), /is empty/],
    [file('<?xml version="1.0"?><osm version="0.6"></osm>'), /is not an \.osm\.pbf file/],
    [file(gzipSync(extractBytes)), /is not an \.osm\.pbf file/],
    [mapPath, /is not an \.osm\.pbf file/],
    [await writeOsmFile(file(''), footpath.source), /has no roads that a car may use/],
    [await writeOsmFile(file(''), oneWay.source), /has no roads on which a car could both come and go/],
    [await writeOsmFile(file(''), town.source, ['HistoricalInformation']), /holds the map's history/],
    [huge, /is larger than 1 GiB/],
    [`${extract}.missing`, /There is no file/],
  ];
  const out = `${extract}.map`;
  for (const [path, cause] of cases) expect(await refusal('map', 'build', path, '--out', out)).toMatch(cause);
  expect(existsSync(out)).toBe(false);
  expect(await refusal('map', 'build', extract, '--out', extract)).toMatch(/would be overwritten/);
  expect(await refusal('map', 'build', extract, '--out', `${out}/in/nowhere`)).toMatch(
    /folder does not exist/,
  );
});

test('a map file that is cut short, damaged, newer or of another kind is refused', async () => {
  expect(await refusal('map', 'info', extract)).toMatch(/is not a street map/);
  expect(await refusal('map', 'info', file(Buffer.from(bytes).fill(2, 7, 8)))).toMatch(/has map format 2/);
  // Past the gzip header, whose time and system nothing checks.
  const property = fc.asyncProperty(fc.integer({ min: 18, max: bytes.length - 1 }), async (at) => {
    for (const harmed of [
      bytes.subarray(0, at),
      Buffer.from(bytes).fill((bytes[at] ?? 0) ^ 0xff, at, at + 1),
    ])
      expect(await refusal('map', 'info', file(harmed))).toMatch(/is cut short or damaged/);
  });
  await fc.assert(property, { seed: 3, numRuns: 15 });
});

test('an ETA model learns to correct the map that it was trained with', async () => {
  const [trips, model] = [tripFile(300), file('')];
  const flags = ['--trips', trips, '--json'];
  await hailstream('eta', 'train', ...flags, '--out', model, '--maps', mapPath);
  const error = async (...more: string[]) =>
    (await hailstream('eta', 'evaluate', ...flags, '--model', model, ...more)).json().maeSeconds;
  expect(await error('--maps', mapPath)).toBeLessThan((await error()) / 2);
  const other = file((await testTown(timesSquare, { avenues: 10 })).bytes);
  expect(await refusal('eta', 'evaluate', ...flags, '--model', model, '--maps', other)).toMatch(
    /not trained with these/,
  );
});

test('cars that drive on streets wait less for a matcher that knows them, and what-if says so', async () => {
  const dataDir = `${file('')}.data`;
  const flags = ['--trips', tripFile(120), '--drivers', '110', '--maps', mapPath, '--json'];
  const settings = file(JSON.stringify({ matching: { travel: 'straight' } }));
  const byLine = (await hailstream('simulate', ...flags, '--settings', settings)).json();
  const byRoad = (await hailstream('simulate', ...flags, '--data-dir', dataDir)).json();
  expect(byRoad.completed).toBeGreaterThanOrEqual(byLine.completed);
  expect(byRoad.meanWaitSeconds).toBeLessThan(0.95 * byLine.meanWaitSeconds);

  const without = (
    await hailstream('replay', 'what-if', '--data-dir', dataDir, '--maps', 'none', '--json')
  ).json();
  expect(without.changes).toEqual([{ rule: 'maps', recorded: map.digest.slice(0, 12), proposed: 'none' }]);
  expect(without.baseline.meanWaitSeconds).toBeLessThan(0.95 * without.whatIf.meanWaitSeconds);
  expect(await refusal('replay', 'what-if', '--data-dir', dataDir)).toMatch(/--settings, --maps or both/);
});
