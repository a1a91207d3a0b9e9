// A day's variety, written by a release and then opened by later code. Each ride has a town to itself.
import { writeFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { expect, vi } from 'vitest';
import type * as Sdk from '../../api/client/index.js';
import { box } from '../cluster/stand.js';
import { patienceMs, until } from '../storm/caller.js';
import { runCli } from '../support/cli.js';
import { madeUpDrives } from '../support/made-up-drives.js';
import type { Build } from './releases.js';
import type { Served, Site } from './site.js';

/** Long enough that nothing runs out between the two halves of a test. */
const settings = {
  offerTtlSeconds: 600,
  searchTimeoutSeconds: 7200,
  positionTtlSeconds: 3600,
  surge: { maxMultiplier: 1 },
  tariffs: { estate: { base: 400 } },
  markets: [
    { id: 'east', area: box(-80, 20, -70, 60), timeZone: 'America/New_York' },
    { id: 'empty', area: box(0, 40, 10, 50), currency: 'EUR', searchTimeoutSeconds: 0.2 },
  ],
} as Sdk.SettingsChange;

const stages = ['offered', 'matched', 'arrived', 'in_progress', 'completed'] as const;
type Stage = (typeof stages)[number];

const towns = [...stages, 'no_show', 'cancelled', 'searching', 'booked', 'handed-on', 'erased', 'hailed'];
const townOf = (name: string) => ({ lat: 22 + towns.indexOf(name), lng: -75 });
const patiently = { timeout: patienceMs, interval: 200 };

export interface Day {
  /** By town, which is also the name of its rider, its driver and its idempotency key. */
  readonly requests: Record<string, { readonly body: Sdk.RideRequest; readonly rideId: string }>;
  readonly hailedRideId: string;
  readonly records: Awaited<ReturnType<typeof readRecords>>;
  readonly exported: object[];
  readonly modelReport: object;
}

async function comeOnDuty(driver: Sdk.DriverClient, town: string): Promise<void> {
  await driver.goOnline({ class: 'estate', seats: 6, features: ['wheelchair', 'boot'] });
  driver.heartbeat(townOf(town));
  await until(`a position in ${town}`, async () => (await driver.getDriver()).position);
}

async function offerTo(driver: Sdk.DriverClient): Promise<Sdk.Offer> {
  return (await until('an offer', async () => (await driver.getDriver()).offer)) as Sdk.Offer;
}

async function drive(driver: Sdk.DriverClient, rideId: string, from: Stage, to: Stage): Promise<void> {
  const steps = [
    async () => driver.accept((await offerTo(driver)).id),
    () => driver.arrive(rideId),
    () => driver.start(rideId),
    () => driver.complete(rideId, { fare: 1234 }),
  ];
  for (let at = stages.indexOf(from); at < stages.indexOf(to); at++)
    expect(await steps[at]?.()).toMatchObject({ id: rideId, status: stages[at + 1] });
}

/** Everything that the desk can read, without what changes as time passes. */
async function readRecords({ desk }: Served) {
  const { items: rides } = await desk.listRides({ limit: 100 });
  const drivers = [...stages, 'no_show', 'hailed'].map((id) => desk.getDriver(id));
  const records = {
    rides,
    each: await Promise.all(rides.map(({ id }) => desk.getRide(id))),
    timelines: await Promise.all(rides.map(({ id }) => desk.timeline(id))),
    ofOneRider: (await desk.listRides({ riderId: 'completed' })).items,
    drivers: await Promise.all(drivers),
    settings: await desk.getSettings(),
  };
  const lasting = JSON.stringify(records, (key, value) => (key === 'expiresInMs' ? undefined : value));
  return JSON.parse(lasting) as typeof records;
}

async function exportRides(site: Site, build: Build, ...flags: string[]): Promise<object[]> {
  return parse(await site.run(build, 'export', 'rides', ...flags), { columns: true, bom: true });
}

async function judgeModel(site: Site, build: Build): Promise<object> {
  const files = ['--trips', site.path('trips.csv'), '--model', site.path('model.json')];
  const { trips, maeSeconds } = JSON.parse(await site.run(build, 'eta', 'evaluate', ...files, '--json'));
  return { trips, maeSeconds };
}

async function trainModel(site: Site, release: Build): Promise<void> {
  const rows = madeUpDrives(200).map(({ localMs, durationSeconds, pickup, dropoff }) => {
    const start = new Date(localMs).toISOString().slice(0, 19);
    return [start, durationSeconds, pickup.lat, pickup.lng, dropoff.lat, dropoff.lng].join();
  });
  const header = 'start,trip_seconds,start_lat,start_lng,end_lat,end_lng';
  writeFileSync(site.path('trips.csv'), [header, ...rows].join('\n'));
  await site.run(
    release,
    'eta',
    'train',
    '--trips',
    site.path('trips.csv'),
    '--out',
    site.path('model.json'),
  );
}

async function takeRides(served: Served): Promise<Pick<Day, 'requests' | 'hailedRideId'>> {
  const { desk, rider, driver } = served;
  const requests: Day['requests'] = {};
  async function request(town: string, more: Partial<Sdk.RideRequest> = {}): Promise<string> {
    const pickup = more.pickup ?? townOf(town);
    const trip = { pickup, dropoff: { ...pickup, lng: pickup.lng + 0.02 }, vehicleClass: 'estate' };
    const { quote } = await rider(town).estimate(trip);
    // The quote is for one seat and no features, which a request has always been free to change.
    const body = { ...trip, seats: 5, features: ['wheelchair', 'boot'], quote, ...more };
    const { id: rideId } = await rider(town).request(body, { idempotencyKey: town });
    requests[town] = { body, rideId };
    return rideId;
  }
  async function serveUntil(town: string, stage: Stage): Promise<string> {
    await comeOnDuty(driver(town), town);
    const rideId = await request(town);
    await offerTo(driver(town));
    await drive(driver(town), rideId, 'offered', stage);
    return rideId;
  }

  await desk.replaceSettings(settings);
  await Promise.all(stages.map((stage) => serveUntil(stage, stage)));
  await driver('no_show').noShow(await serveUntil('no_show', 'arrived'), 'Nobody came');
  await driver('handed-on').cancel(await serveUntil('handed-on', 'matched'), 'A flat tyre');
  await rider('cancelled').cancel(await request('cancelled'), 'Changed my mind');
  await request('searching');
  await request('booked', { pickupAt: new Date(Date.now() + 86_400_000).toISOString() });
  await request('no_driver', { pickup: { lat: 45, lng: 5 } });
  await serveUntil('erased', 'completed');
  await desk.eraseRider('erased');
  await until('the erasure of a driver', () =>
    desk.eraseDriver('erased').then(
      () => true,
      () => false,
    ),
  );
  await comeOnDuty(driver('hailed'), 'hailed');
  const hailed = await driver('hailed').hail({ idempotencyKey: 'hailed' });
  return { requests, hailedRideId: hailed.id };
}

export async function writeDay(site: Site, release: Build): Promise<Day> {
  await trainModel(site, release);
  async function write(served: Served): Promise<Day> {
    const taken = await takeRides(served);
    const expected = [
      ...['matched', 'arrived', 'in_progress', 'completed', 'no_show', 'cancelled', 'no_driver', 'scheduled'],
      ...['searching', 'searching', 'searching', 'in_progress', 'completed'],
    ];
    const statuses = async () => (await served.desk.listRides()).items.map(({ status }) => status).sort();
    await vi.waitFor(async () => expect(await statuses()).toEqual(expected.sort()), patiently);
    // The views follow each topic at its own pace.
    const settled = async () => {
      const records = await readRecords(served);
      expect(JSON.stringify(records)).not.toContain('"erased"');
      const offers = records.timelines.flat().flatMap(({ offer }) => offer?.status ?? []);
      expect(offers.sort()).toEqual([...Array(7).fill('accepted'), ...Array(8).fill('offered')]);
      expect(records.drivers.map(({ status }) => status).join()).toBe(
        'offered,busy,busy,busy,available,available,busy',
      );
      expect(records.each).toEqual(records.rides);
      return records;
    };
    const records = await vi.waitFor(settled, patiently);
    await until('a webhook to fail', () => served.billing.calls.length > 0);
    if (site.isEmbedded) await site.run(release, 'backup', '--out', site.path('backup'));
    const exported = await exportRides(site, release);
    return { ...taken, records, exported, modelReport: await judgeModel(site, release) };
  }
  return site.serve(release, release, write, ['--eta-model', site.path('model.json')]);
}

async function expectRepeatsToActOnce(day: Day, { rider, driver }: Served): Promise<void> {
  for (const [town, { body, rideId }] of Object.entries(day.requests)) {
    if (town === 'erased') continue;
    const ride = day.records.rides.find(({ id }) => id === rideId) as Sdk.Ride;
    expect(await rider(town).request(body, { idempotencyKey: town }), 'a repeat').toMatchObject(ride);
    await expect(rider(town).request({ ...body, seats: 2 }, { idempotencyKey: town })).rejects.toMatchObject({
      code: 'idempotency-key-reused',
    });
  }
  expect((await driver('hailed').hail({ idempotencyKey: 'hailed' })).id).toBe(day.hailedRideId);
  await expect(rider('searching').request({ pickup: townOf('searching') })).rejects.toMatchObject({
    code: 'ride-in-progress',
  });
}

async function finishRides({ requests, hailedRideId }: Day, { desk, driver }: Served): Promise<void> {
  const rideIn = (town: string) => requests[town]?.rideId as string;
  await Promise.all(stages.map((stage) => drive(driver(stage), rideIn(stage), stage, 'completed')));
  await drive(driver('hailed'), hailedRideId, 'in_progress', 'completed');
  await comeOnDuty(driver('booked'), 'booked');
  await desk.assign(rideIn('booked'), 'booked');
  await drive(driver('booked'), rideIn('booked'), 'offered', 'completed');
  for (const town of ['searching', 'handed-on']) {
    await comeOnDuty(driver(`${town}-relief`), town);
    await drive(driver(`${town}-relief`), rideIn(town), 'offered', 'completed');
  }
}

/** Fails unless `build` opens the day whole, goes on with it, and can replay both halves. */
export async function openDay(site: Site, day: Day, release: Build, build: Build): Promise<void> {
  async function open(served: Served): Promise<void> {
    const { desk, billing } = served;
    expect(await readRecords(served), 'the records').toMatchObject(day.records);
    expect(await exportRides(site, build), 'the export').toMatchObject(day.exported);
    for (const time of ['endedAt', 'pickupAt'] as const) {
      const expected = day.records.rides.filter((ride) => ride[time] !== null).map(({ id }) => ({ id }));
      const rows = await exportRides(site, build, '--time-field', time);
      expect(
        rows.map(({ id }) => ({ id })),
        `the rides by ${time}`,
      ).toEqual(expect.arrayContaining(expected));
    }
    await expectRepeatsToActOnce(day, served);
    await finishRides(day, served);

    billing.script = () => 204;
    const pending = day.records.timelines.flat().map(({ id }) => id.replaceAll('.', '_'));
    await expect.poll(() => billing.accepted, patiently).toEqual(expect.arrayContaining(pending));

    await desk.eraseRider('no_show');
    const erased = day.requests.no_show?.rideId as string;
    await expect.poll(() => desk.getRide(erased), patiently).toMatchObject({ riderId: null, pickup: null });
    const unfinished = async () => (await desk.listRides()).items.filter(({ endedAt }) => endedAt === null);
    await expect.poll(unfinished, patiently).toEqual([]);
  }
  await site.serve(build, release, open, ['--eta-model', site.path('model.json')]);
  expect(await judgeModel(site, build), 'the model').toEqual(day.modelReport);

  await expectNoFault(site.env, build);
  const { rideId } = day.requests.offered as Day['requests'][string];
  const story = JSON.parse(await site.run(build, 'replay', 'ride', rideId, '--json'));
  expect(story).toMatchObject({ ride: { status: 'completed' }, rounds: [{ driverId: 'offered' }] });
}

/** Rules may change between releases, so only a divergence that they cannot explain counts. */
export async function expectNoFault(env: Record<string, string>, build: Build): Promise<void> {
  const { stdout, stderr } = await runCli(['replay', 'verify', '--json'], env, build.program);
  const verdict = JSON.parse(stdout || '{}');
  const clean = { faults: 0, violations: 0, damagedSnapshots: 0, skippedOffsets: 0 };
  expect(verdict, stdout + stderr).toMatchObject(clean);
  expect(verdict.records).toBeGreaterThan(0);
}
