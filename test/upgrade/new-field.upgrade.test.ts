// Follows "Adding a field" in docs/architecture.md, in a copy of the source, and tries the result.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scratchPaths } from '../contracts/scratch.js';
import { patienceMs, until } from '../storm/caller.js';
import { openDay, writeDay } from './day.js';
import { Build, buildRelease, buildsFolder, releases, run, thisCode } from './releases.js';
import { Site } from './site.js';

const personal = { doc: 'On trial.', personal: 'rider' };
const points = { type: 'array', items: 'hailstream.Point' };
const texts = { type: 'map', values: 'string' };
const added = [
  {
    ...personal,
    name: 'waypoints',
    type: points,
    default: [],
    request: 'signed',
    limits: { maxItems: 3 },
    offered: true,
  },
  {
    ...personal,
    name: 'doorCode',
    type: ['null', 'string'],
    default: null,
    request: 'signed',
    limits: { maxLength: 12 },
  },
  {
    ...personal,
    name: 'tags',
    type: texts,
    default: {},
    request: 'unquoted',
    limits: { maxItems: 2, maxLength: 20 },
  },
];

const freshPath = scratchPaths();
let build: Build;
let editedFiles: string[];

beforeAll(() => {
  const listed = run(thisCode.folder, 'git', 'ls-files', '--cached', '--others', '--exclude-standard', '-z');
  const files = listed.split('\0').filter((file) => file && existsSync(join(thisCode.folder, file)));
  mkdirSync(buildsFolder, { recursive: true });
  build = new Build(mkdtempSync(join(buildsFolder, 'grown-')));
  const copyOf = (file: string) => join(build.folder, file);
  for (const file of files) cpSync(join(thisCode.folder, file), copyOf(file));

  const ride = JSON.parse(readFileSync(copyOf('schemas/avro/common/Ride.avsc'), 'utf8'));
  writeFileSync(
    copyOf('schemas/avro/common/Ride.avsc'),
    JSON.stringify({ ...ride, fields: [...ride.fields, ...added] }),
  );
  writeFileSync(
    copyOf('app.ts'),
    `import type { Offer, Ride, RideRequest, Trip } from './api/client/index.js';
    export const asked = ({ waypoints, doorCode, tags }: Ride): Partial<RideRequest> => ({ waypoints, doorCode, tags });
    export const quoted = ({ waypoints }: Offer): Partial<Trip> => ({ waypoints });
    // @ts-expect-error It was not marked as offered.
    export const hidden = (offer: Offer): unknown => offer.doorCode;`,
  );
  run(build.folder, 'npm', 'run', 'generate');
  run(build.folder, 'npx', 'tsx', 'scripts/check-schemas.ts', '--record');
  run(build.folder, 'npm', 'run', 'typecheck');
  run(build.folder, 'npm', 'run', 'build');
  editedFiles = files.filter(
    (file) => !readFileSync(copyOf(file)).equals(readFileSync(join(thisCode.folder, file))),
  );
}, 600_000);

afterAll(() => rmSync(build.folder, { recursive: true }));

test('one file is edited by hand and four by scripts, and the SDK has the types', () => {
  expect(editedFiles.sort()).toEqual([
    'api/client/types.generated.ts',
    'docs/asyncapi.json',
    'schemas/avro/common/Ride.avsc',
    'schemas/released.jsonl',
    'schemas/types.generated.ts',
  ]);
});

test('the fields are validated, signed, fingerprinted, offered, published, stored and erased', async () => {
  const site = new Site(freshPath());
  const pickup = { lat: 40.758, lng: -73.9855 };
  const waypoints = [
    { lat: 40.7111, lng: -73.9911 },
    { lat: 40.7222, lng: -73.9922 },
  ];
  const trip = { pickup, dropoff: { lat: 40.73, lng: -73.99 }, waypoints, doorCode: 'door-4711' };
  const given = { waypoints, doorCode: trip.doorCode, tags: { account: 'acme-17', floor: '3' } };
  const keyed = { idempotencyKey: 'once' };

  const { body, id } = await site.serve(build, build, async ({ desk, ...served }) => {
    const [rider, driver] = [served.rider('bo'), served.driver('ana')];
    await desk.replaceSettings({ offerTtlSeconds: 600, searchTimeoutSeconds: 600, positionTtlSeconds: 600 });
    const body = { ...trip, ...given, quote: (await rider.estimate(trip)).quote };
    const refusalOf = (change: object) =>
      rider.request({ ...body, ...change }, keyed).then(String, ({ message }) => message);
    expect(await refusalOf({ doorCode: 'x'.repeat(13) })).toMatch(/doorCode must not have more than 12/);
    expect(await refusalOf({ waypoints: [pickup, { lat: 0, lng: 0 }] })).toMatch(/waypoints\[1\] is 0,0/);
    expect(await refusalOf({ tags: { a: 'a', b: 'b', c: 'c' } })).toMatch(/tags must not have more than 2/);
    expect(await refusalOf({ tags: { a: 'x'.repeat(21) } })).toMatch(/tags\.a must not have more than 20/);
    for (const change of [{ waypoints: waypoints.toReversed() }, { waypoints: [] }, { doorCode: null }])
      expect(await refusalOf(change)).toMatch(/quote was altered, or is for another/);

    const ride = await rider.request(body, keyed);
    expect(ride).toMatchObject(given);
    expect(await refusalOf({ tags: { account: 'other' } })).toMatch(/used with another body/);
    await driver.goOnline();
    driver.heartbeat(pickup);
    const offer = await until('an offer', async () => (await driver.getDriver()).offer);
    expect([offer.waypoints, offer.doorCode]).toEqual([waypoints, undefined]);
    return { body, id: ride.id };
  });
  expect(await site.run(build, 'tail', 'ride.events', '--from-start')).toContain('door-4711');

  await site.serve(build, build, async ({ desk, rider }) => {
    const reordered = { ...body, tags: { floor: '3', account: 'acme-17' } };
    expect(await rider('bo').request(reordered, keyed)).toMatchObject({ id, ...given });
    expect(await rider('bo').cancel(id)).toMatchObject(given);
    expect((await desk.timeline(id)).find(({ offer }) => offer)?.offer).toMatchObject({ waypoints });
    await desk.eraseRider('bo');
    const everything = async () => JSON.stringify([await desk.listRides(), await desk.timeline(id)]);
    await expect.poll(everything, { timeout: patienceMs }).not.toMatch(/40\.7111|door-4711|acme-17/);
    expect(await desk.getRide(id)).toMatchObject({ waypoints: [], doorCode: null, status: 'cancelled' });
  });
});

test.each(releases)(
  'what $name stored has their defaults, and its keys and quotes hold',
  async ({ commit }) => {
    const [site, release] = [new Site(freshPath()), buildRelease(commit)];
    const day = await writeDay(site, release);
    const rides = day.records.rides.map((ride) => ({ ...ride, waypoints: [], doorCode: null, tags: {} }));
    await openDay(site, { ...day, records: { ...day.records, rides } }, release, build);
  },
  600_000,
);
