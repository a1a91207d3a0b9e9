// The CPU that a heartbeat and a ride cost each kind of process in a cluster, for the sizing in
// docs/cluster.md. Needs Linux, and the servers of `npm run services -- up`.
import { randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import type { Point } from '../../geo/distance.js';
import { topics } from '../../schemas/topics.js';
import { Deployment } from '../../test/cluster/deployment.js';
import { type Body, Caller, until } from '../../test/storm/caller.js';
import { recordsOf, withLogAt } from '../../test/storm/evidence.js';
import { sharedCluster } from '../../test/support/cluster.js';
import { compiledProgram, cpuMs } from '../../test/support/measuring.js';

const processes = { api: 'api', tasks: 'rides,drivers,cells', views: 'views' };
const drivers = 2000;
const heartbeatRounds = 30;
const rides = 500;
const atOnce = 100;

interface Car {
  readonly driver: Caller;
  readonly socket: WebSocket;
  readonly home: Point;
}

const settings = { offerTtlSeconds: 60, searchTimeoutSeconds: 600, positionTtlSeconds: 3600 };
const nodes = new Deployment(await sharedCluster(), settings, {}, compiledProgram());
const url = (): string => nodes.get('api').url;
const cars: Car[] = [];
const completed = new Set<string>();
let fixes = 0;

async function repeat(count: number, work: (at: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
}

/** A grid of about 20 km by 20, so that positions cross the borders of shards. */
function spot(at: number): Point {
  return { lat: 40.6 + (at % 45) * 0.004, lng: -74.1 + (Math.floor(at / 45) % 45) * 0.005 };
}

async function serve(driver: Caller, { id, rideId }: Body): Promise<void> {
  if ((await driver.settle('POST', `/v1/offers/${id}/accept`)).status !== 200) return;
  for (const step of ['arrive', 'start', 'complete'])
    await driver.settle('POST', `/v1/requests/${rideId}/${step}`);
  completed.add(rideId ?? '');
}

async function addCar(at: number): Promise<void> {
  const driver = new Caller(url, 'driver', `driver-${at}`);
  await driver.settle('PUT', '/v1/driver/status', { body: { status: 'available' } });
  const socket = await driver.openSocket();
  socket.on('error', () => undefined);
  socket.on('message', (data: Buffer) => {
    const { offer } = JSON.parse(data.toString()) as { offer?: Body };
    if (offer?.status === 'offered') void serve(driver, offer);
  });
  cars.push({ driver, socket, home: spot(at) });
}

/** Each round waits to be seen in the live view, so that the load never outruns the machine. */
async function drive(): Promise<void> {
  for (let round = 0; round < heartbeatRounds; round++) {
    const startedAtMs = Date.now();
    fixes++;
    for (const { socket, home } of cars) {
      const fix = { lat: home.lat + fixes * 0.0002, lng: home.lng, ts: 1.7e12 + fixes * 4000 };
      socket.send(JSON.stringify({ type: 'heartbeat', ...fix }));
    }
    const isSeen = async (): Promise<boolean> => {
      const position = (await cars.at(-1)?.driver.once('GET', '/v1/driver'))?.body.position;
      return Date.parse(position?.at ?? '') >= startedAtMs || Date.now() > startedAtMs + 5000;
    };
    await until('a round of heartbeats', isSeen, 100);
  }
}

function dispatch(): Promise<void> {
  return repeat(rides, async (at) => {
    const call = { key: randomUUID(), body: { pickup: spot(at * 7), dropoff: spot(at * 11 + 1) } };
    const { body } = await new Caller(url, 'rider', randomUUID()).settle('POST', '/v1/requests', call);
    await until('a ride to complete', () => completed.has(body.id));
  });
}

/** In microseconds for each item that `count` sees added, after a first run to warm up. */
async function costOf(work: () => Promise<void>, count: () => Promise<number>): Promise<object> {
  await work();
  const countBefore = await count();
  const names = Object.keys(processes);
  const beforeMs = names.map((name) => cpuMs(nodes.get(name)));
  await work();
  const spentMs = names.map((name, at) => cpuMs(nodes.get(name)) - (beforeMs[at] ?? 0));
  const items = (await count()) - countBefore;
  const each = names.map((name, at) => [`${name}Micros`, Math.round((1000 * (spentMs[at] ?? 0)) / items)]);
  return { items, ...(Object.fromEntries(each) as object) };
}

try {
  await Promise.all(Object.entries(processes).map(([name, roles]) => nodes.launch(name, ['--roles', roles])));
  await repeat(drivers, addCar);
  const heartbeat = await costOf(drive, () =>
    withLogAt(nodes.place, async ({ log }) => (await recordsOf(log, topics.heartbeats.name)).length),
  );
  const ride = await costOf(dispatch, async () => completed.size);
  console.log(JSON.stringify({ heartbeat, ride }));
} finally {
  await nodes.close();
}
