// What alerts, the live ETA and the meter add to a heartbeat: this code beside the first release, which has none.
// Both run at once and without a pause, since a busy car's reports go by the clock and not by its heartbeats.
import { strict as assert } from 'node:assert';
import { once } from 'node:events';
import WebSocket from 'ws';
import type { Driver, Ride } from '../../api/client/index.js';
import { Random } from '../../replay/simulator/random.js';
import { mapBounded } from '../../state/views/batches.js';
import { afterwards, scoped } from '../harness/cleanup.js';
import { startCpuClock } from '../harness/cpu.js';
import { Fleet, heartbeatMs, pointInSquare } from '../harness/fleet.js';
import { bearer } from '../harness/phones.js';
import { launchNode, serve, until } from '../harness/programs.js';
import { figure, heading, judge, ratios, show } from '../harness/report.js';
import { embeddedPlace } from '../harness/servers.js';

const sockets = 2000;
const rounds = 3;
/** A whole number of either side's periods. */
const roundMs = 120_000;
const warmUpMs = 60_000;

type Person = Parameters<typeof bearer>;

/** Every other car gets a ride, and half of those start it. Gives the count of positions that riders have been sent. */
async function occupyHalf(url: string, { ids, sideMeters }: Fleet): Promise<() => number> {
  async function call<T>(person: Person, method: string, path: string, body?: object): Promise<T> {
    const headers = {
      ...(await bearer(...person)),
      'content-type': 'application/json',
      'idempotency-key': path,
    };
    const answer = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    assert.ok(answer.ok, `${method} ${path} got ${answer.status}`);
    return (await answer.json()) as T;
  }
  const random = new Random('bench', 'trips');
  let shown = 0;
  await mapBounded([...ids.entries()], 20, async ([at, driverId]) => {
    const [driver, rider]: [Person, Person] = [
      ['driver', driverId],
      ['rider', `rider-${at}`],
    ];
    const trip = { pickup: pointInSquare(random, sideMeters), dropoff: pointInSquare(random, sideMeters) };
    await call(driver, 'PUT', 'driver/status', { status: 'available' });
    if (at % 2 === 1) return;
    const { id } = await call<Ride>(rider, 'POST', 'requests', trip);
    await call(['operator', 'desk'], 'POST', `requests/${id}/assign`, { driverId });
    const offer = await until('an offer', async () => (await call<Driver>(driver, 'GET', 'driver')).offer);
    await call(driver, 'POST', `offers/${offer.id}/accept`);
    if (at % 4 === 0) await call(driver, 'POST', `requests/${id}/start`);
    const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/rider/events`, {
      headers: await bearer(...rider),
    });
    socket.on('message', (data: Buffer) => (shown += Number(data.includes('"type":"position"'))));
    afterwards(() => socket.terminate());
    await once(socket, 'open');
  });
  return () => shown;
}

/** Gives a function that sends for so long, and then gives the microseconds of CPU for each heartbeat. */
async function side(program: string | undefined): Promise<(forMs: number) => Promise<number>> {
  const server = await serve((await embeddedPlace()).flags, program);
  const shown = await occupyHalf(server.url, new Fleet(sockets));
  const phones = launchNode('bench/harness/phone-bank.js', [server.url, String(sockets)]);
  await phones.ask();
  return async (forMs) => {
    const [count, shownBefore, spent] = [(sockets * forMs) / heartbeatMs, shown(), startCpuClock(server.pid)];
    await phones.ask(`${count} ${(1000 * sockets) / heartbeatMs}`);
    assert.ok(shown() - shownBefore > 0.48 * count, 'Riders were not shown their cars. Is the machine busy?');
    return spent() / count;
  };
}

await scoped(async () => {
  heading(`A heartbeat with half of ${figure(sockets)} cars busy and their riders watching, embedded`);
  const sides = [await side(undefined), await side(process.env.BENCH_OTHER_PROGRAM)];
  await Promise.all(sides.map((send) => send(warmUpMs)));
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const [own = NaN, other = NaN] = await Promise.all(sides.map((send) => send(roundMs)));
    ours.push(own);
    theirs.push(other);
  }
  show('with alerts, the ETA and the meter', ours, 'µs');
  show('the first release', theirs, 'µs');
  judge('ratio', ratios(ours, theirs), '×', { atMost: 1.1 });
});
