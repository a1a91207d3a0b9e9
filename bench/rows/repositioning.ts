// What a repositioning round costs, and whether riders notice one.
import { strict as assert } from 'node:assert';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { movePoint } from '../../geo/distance.js';
import { Random } from '../../replay/simulator/random.js';
import { topics } from '../../schemas/topics.js';
import { mapBounded } from '../../state/views/batches.js';
import { CellsAlone } from '../../test/support/cells-alone.js';
import { roundEveryMs } from '../../topologies/cells/repositioning/summaries.js';
import { scoped, scratchFolder } from '../harness/cleanup.js';
import { cpuMicrosOf } from '../harness/cpu.js';
import { Fleet, heartbeatMs, pointInSquare } from '../harness/fleet.js';
import { bearer, Phones } from '../harness/phones.js';
import { serve } from '../harness/programs.js';
import { alternate, heading, judge, quantile, ratios, type Samples, show } from '../harness/report.js';
import { delaysOf, riders } from '../harness/riders.js';
import { embeddedPlace } from '../harness/servers.js';

const settings = { repositioning: { enabled: true } };
const carsPerHub = 500;
const drivers = 10_000;
const turnSeconds = 8;
const turns = 5;

/** Every car is idle, and a request for each was made around a few hubs. Gives the CPU of the round, and of its longest 50 ms. */
function round(cars: number): { totalMs: number; longestMs: number } {
  const random = new Random('bench', 'repositioning');
  const { sideMeters, ids } = new Fleet(cars);
  const hubs = Array.from({ length: cars / carsPerHub }, () => pointInSquare(random, sideMeters));
  const quiet = { ...settings, positionTtlSeconds: 600, surge: { maxMultiplier: 1 } };
  const city = new CellsAlone(quiet, { partitions: 12 });
  const { driver } = city;
  ids.forEach((id, at) => {
    const pickup = movePoint(hubs[at % hubs.length] ?? assert.fail(), random.below(360), random.radius(900));
    city.request(`0-${id}`, pickup, { ttlMs: 1 });
  });
  driver.advance(roundEveryMs + 10_000);
  city.cars(
    ids.map((id) => [id, pointInSquare(random, sideMeters)]),
    { idleSince: 0 },
  );
  driver.advance(roundEveryMs - (driver.now % roundEveryMs) - 1);
  const stepsMs = Array.from({ length: 1000 }, () => cpuMicrosOf(() => driver.advance(50)) / 1000);
  assert.ok(driver.read(topics.driversInbox).length > cars / 10, 'Few cars were sent anywhere.');
  return { totalMs: stepsMs.reduce((sum, ms) => sum + ms), longestMs: Math.max(...stepsMs) };
}

heading("A repositioning round, with all 12 tasks' summaries");
round(drivers);
const { small, large } = await alternate(3, {
  small: () => round(drivers),
  large: () => round(10 * drivers),
});
const [smallMs, largeMs] = [small.map(({ totalMs }) => totalMs), large.map(({ totalMs }) => totalMs)];
judge('10,000 cars', smallMs, 'ms', { atMost: 1000 });
show(
  '  its longest moment',
  small.map(({ longestMs }) => longestMs),
  'ms',
);
show('100,000 cars', largeMs, 'ms');
show(
  '  its longest moment',
  large.map(({ longestMs }) => longestMs),
  'ms',
);
judge('ten times the cars', ratios(largeMs, smallMs), 'times', { atMost: 12 });

await scoped(async () => {
  heading('Request to offer, embedded, with 10,000 drivers and 20 requests a second');
  const file = join(await scratchFolder(), 'settings.json');
  await writeFile(file, JSON.stringify(settings));
  const { flags } = await embeddedPlace();
  const server = await serve([...flags, `--settings=${file}`]);
  const phones = await Phones.connect(server.url, drivers);
  await mapBounded(phones.fleet.ids, 50, async (id) => {
    const headers = { ...(await bearer('driver', id)), 'content-type': 'application/json' };
    const body = JSON.stringify({ status: 'available' });
    const answer = await fetch(`${server.url}/v1/driver/status`, { method: 'PUT', headers, body });
    assert.ok(answer.ok, await answer.text());
  });
  let suggestions = 0;
  for (const socket of phones.sockets)
    socket.on('message', (data: Buffer) => (suggestions += Number(data.includes('"type":"suggestion"'))));
  const request = riders(server.url, phones, phones.fleet.sideMeters / 5);
  const reporting = phones.send((drivers * (turns + 2) * roundEveryMs) / heartbeatMs);
  const turnFrom = async (secondOfMinute: number): Promise<Samples> => {
    await sleep((secondOfMinute * 1000 - (Date.now() % roundEveryMs) + roundEveryMs) % roundEveryMs);
    return delaysOf(request, turnSeconds);
  };
  await sleep(2 * heartbeatMs);
  await delaysOf(request, 5 * turnSeconds);
  const [during, between]: [number[], number[]] = [[], []];
  for (let turn = 0; turn < turns; turn++) {
    const before = suggestions;
    during.push(...(await turnFrom(59)));
    assert.ok(suggestions > before, 'The round sent no car anywhere.');
    between.push(...(await turnFrom(30)));
  }
  await reporting;
  show('suggestions in a round', [suggestions / turns], '');
  show('p99 between rounds', [quantile(between, 0.99)], 'ms');
  show('p99 during a round', [quantile(during, 0.99)], 'ms');
  judge('their ratio', [quantile(during, 0.99) / quantile(between, 0.99)], 'times', { atMost: 1.2 });
});
