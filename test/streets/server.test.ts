import { decode } from '@googlemaps/polyline-codec';
import { expect, onTestFinished, test, vi } from 'vitest';
import { publishMaps } from '../../api/settings/maps.js';
import { hailstream } from '../replay/run-command.js';
import { startEmbedded } from '../support/embedded.js';
import { scratchFiles } from '../support/scratch-files.js';
import { banks, expectReplayAcrossMaps, twoCarsAndARider } from './change-of-map.js';

const file = scratchFiles();
const { bytes, map } = await banks(2000);
const secondsOver = (meters: number) => meters / (25 / 3.6);

async function serverOnStreets() {
  const server = await startEmbedded({ config: { maps: [file(bytes)] } });
  onTestFinished(server.stop);
  return { server, ...(await twoCarsAndARider(server, 'rider')) };
}

test('replay is clean across changes of map, from a process that has no map file', async () => {
  const dataDir = `${file('')}.data`;
  await expectReplayAcrossMaps({ dataDir }, ['--data-dir', dataDir], file);
});

test("quotes, pickup estimates and a rider's live ETA go by the streets", async () => {
  const { sketch, trip, rider, places, matched } = await serverOnStreets();
  expect(await rider.estimate(trip)).toMatchObject({
    routing: 'map',
    tripMeters: expect.closeTo(5200, -1),
    tripSeconds: expect.closeTo(secondsOver(5200), -1.5),
    etaSeconds: Math.round(secondsOver(700)),
  });
  expect((await rider.estimate({ ...trip, dropoff: sketch.at([0, 9000]) })).routing).toBe('straight-line');
  expect((await rider.estimate({ ...trip, stops: [sketch.at([0, 9000])] })).routing).toBe('straight-line');

  const { id } = await matched();
  for (const east of [-700, -690, -680]) {
    places.along = sketch.at([east, -100]);
    await vi.waitFor(
      async () => expect((await rider.getPosition(id)).etaSeconds).toBe(Math.round(secondsOver(-east))),
      30_000,
    );
  }
});

test('a change of settings keeps the maps, and a change of maps keeps the settings, with no restart', async () => {
  const { server, desk, trip, matched } = await serverOnStreets();
  await desk.replaceSettings({ offerTtlSeconds: 33 });
  const first = await matched();
  await desk.cancel(first.id);
  await publishMaps(server.storage, [(await banks(50)).bytes]);
  await vi.waitFor(async () => expect((await desk.estimate(trip)).tripMeters).toBeCloseTo(1300, -1), 30_000);
  expect([first.driverId, (await matched()).driverId]).toEqual(['along', 'across']);
  expect((await desk.getSettings()).offerTtlSeconds).toBe(33);
  expect((await hailstream('replay', 'verify', '--data-dir', server.dataDir)).code).toBe(0);
});

test('a place that is searched for can be booked, and the streets can be drawn', async () => {
  const { desk, rider, trip } = await serverOnStreets();
  const [pickup = trip.pickup] = await rider.listPlaces({ q: 'sooth quay', near: trip.pickup });
  expect((await rider.request({ pickup })).pickup).toMatchObject({ label: 'South Quay' });
  expect((await desk.listPlaces({ at: trip.dropoff, limit: 1 }))[0]?.label).toBe('North Quay');
  for (const query of [
    {},
    { q: 'quay', at: trip.pickup },
    { q: 'x'.repeat(201) },
    { at: trip.pickup, near: trip.pickup },
  ])
    await expect(rider.listPlaces(query as never)).rejects.toMatchObject({ code: 'invalid-request' });

  const { lat, lng } = trip.pickup;
  const { maps, streets, isComplete } = await desk.getStreets({
    south: lat - 1e-3,
    north: lat + 1e-3,
    west: lng,
    east: lng + 1e-3,
  });
  expect(maps).toEqual([{ digest: map.digest, bounds: map.bounds, attribution: map.data.attribution }]);
  expect([streets.map(({ name }) => name), isComplete]).toEqual([['South Quay'], true]);
  expect(decode(streets[0]?.path ?? '')[0]?.[0]).toBeCloseTo(lat, 4);
});

test('a server with a map that cannot be read does not start', async () => {
  await expect(startEmbedded({ config: { maps: [file(bytes.subarray(0, 60))] } })).rejects.toThrow(
    /is cut short/,
  );
});
