import { readFileSync } from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { DriverClient, OperatorClient, RiderClient } from '../../api/client/index.js';
import type { ConfigFile } from '../../cli/config/schema.js';
import { hailstream } from '../replay/run-command.js';
import { timesSquare } from '../support/city.js';
import { runCli } from '../support/cli.js';
import { type EmbeddedServer, startEmbedded } from '../support/embedded.js';
import { mapFrom, Sketch } from '../support/street-maps.js';

const patience = { timeout: 60_000 };

/** Two banks 200 m apart, and a bridge so far to the east. */
export async function banks(bridgeEast: number) {
  const sketch = new Sketch(timesSquare);
  for (const north of [-100, 100])
    sketch.way(
      [
        [-2000, north],
        [bridgeEast, north],
        [2500, north],
      ],
      { name: north < 0 ? 'South Quay' : 'North Quay' },
    );
  sketch.way([
    [bridgeEast, -100],
    [bridgeEast, 100],
  ]);
  return { sketch, ...(await mapFrom(sketch.source)) };
}

/** One car is across the river from the rider, and one is 700 m along the same bank. */
export async function twoCarsAndARider({ url, token }: EmbeddedServer, name: string) {
  const sketch = new Sketch(timesSquare);
  const trip = { pickup: sketch.at([0, -100]), dropoff: sketch.at([-1000, 100]) };
  const desk = new OperatorClient({ url, token: await token('operator', 'desk', 'admin') });
  const rider = new RiderClient({ url, token: await token('rider', name) });
  const places = { across: sketch.at([0, 100]), along: sketch.at([-700, -100]) };
  const drivers: DriverClient[] = [];
  for (const id of ['across', 'along'] as const) {
    const driver = new DriverClient({ url, token: await token('driver', id) });
    driver.on('offer', (offer) => offer.status === 'offered' && driver.accept(offer.id));
    driver.startHeartbeats(() => places[id], { everyMs: 300 });
    await Promise.all([driver.connect(), driver.goOnline()]);
    drivers.push(driver);
  }
  const close = () => [desk, rider, ...drivers].forEach((client) => client.close());
  onTestFinished(close);
  const since = Date.now();
  await vi.waitFor(async () => {
    const heard = (await desk.listDrivers({ near: trip.pickup })).filter(
      ({ position }) => Date.parse(position?.at ?? '') > since,
    );
    expect(heard.filter(({ status }) => status === 'available')).toHaveLength(2);
  }, patience);
  const matched = async () => {
    const { id } = await rider.request(trip);
    return vi.waitUntil(
      async () => desk.getRide(id).then((ride) => ride.status === 'matched' && ride),
      patience,
    );
  };
  return { sketch, trip, desk, rider, places, matched, close };
}

/** Each start has other maps, and each map sends the other car. `flags` lead to the same log. */
export async function expectReplayAcrossMaps(
  config: ConfigFile,
  flags: string[],
  file: (content: Uint8Array) => string,
) {
  const [far, near] = [await banks(2000), await banks(50)];
  const rides = [];
  for (const maps of [undefined, [file(far.bytes)], undefined, [file(near.bytes)], ['none']]) {
    const server = await startEmbedded({ config: { ...config, ...(maps && { maps }) } });
    try {
      const { desk, rider, trip, matched, close } = await twoCarsAndARider(server, `rider-${rides.length}`);
      const { routing } = await rider.estimate(trip);
      const { id, driverId } = await matched();
      rides.push({ id, driverId, routing });
      await desk.cancel(id);
      close();
    } finally {
      await server.stop();
    }
  }
  expect(rides.map(({ driverId, routing }) => `${driverId} ${routing}`)).toEqual([
    'across straight-line',
    'along map',
    'along map',
    'across map',
    'across straight-line',
  ]);

  const verdict = JSON.parse((await runCli(['replay', 'verify', '--json', ...flags])).stdout);
  expect(verdict).toMatchObject({ divergences: 0, violations: 0, skippedOffsets: 0 });
  expect(verdict.records).toBeGreaterThan(50);

  const [id, page] = [rides[1]?.id ?? '', file(new Uint8Array())];
  const story = (await hailstream('replay', 'ride', id, '--json', ...flags)).json();
  expect(story.notes).toEqual([]);
  const cars = story.rounds
    .at(-1)
    .cars.map(({ driverId, cost, timedBy, route }: never) => ({ driverId, cost, timedBy, route }));
  expect(cars).toMatchObject([
    {
      driverId: 'across',
      timedBy: 'roads',
      cost: { pickupEtaSeconds: expect.closeTo(610, -2) },
      route: expect.any(Array),
    },
    {
      driverId: 'along',
      timedBy: 'roads',
      cost: { pickupEtaSeconds: expect.closeTo(101, -1) },
      route: expect.any(Array),
    },
  ]);
  expect((await hailstream('replay', 'ride', id, '--html', page, ...flags)).code).toBe(0);
  expect(readFileSync(page, 'utf8')).toMatch(
    /<polyline class="route of-chosen"[^]*OpenStreetMap contributors/,
  );
  expect((await hailstream('replay', 'ride', id, ...flags)).text).toContain(
    `times by road on map ${far.map.digest.slice(0, 12)}`,
  );
}
