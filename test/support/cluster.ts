import { randomBytes, randomInt } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  catalogue,
  configuredSet,
  maxPortOffset,
  serviceNames,
  type ServiceName,
} from '../../scripts/services/catalogue.js';
import { isPortFree, remove, runningPid, start, stop } from '../../scripts/services/lifecycle.js';
import { portOf, type ServiceSet } from '../../scripts/services/service.js';

export type { ServiceName };

export interface Cluster {
  /** `host:port` */
  readonly kafka: string;
  /** `http://…` */
  readonly schemaRegistry: string;
  /** `redis://…` */
  readonly redis: string;
  /** `host:port`, in `datacenter1` */
  readonly cassandra: string;
  /** The same addresses as `HAILSTREAM_*` variables, for a child process. */
  readonly env: Readonly<Record<string, string>>;
  /** Resolves once the server works again. `stop` and `kill` keep its data, and `wipe` deletes it. */
  start(name: ServiceName): Promise<void>;
  stop(name: ServiceName): Promise<void>;
  kill(name: ServiceName): Promise<void>;
  wipe(name: ServiceName): Promise<void>;
}

/** The servers of `npm run services -- up`. Fails unless those named (all, if none is) are running. */
export async function sharedCluster(...needed: ServiceName[]): Promise<Cluster> {
  const set = configuredSet();
  if (set.brokers === 3 && (needed.length === 0 || needed.includes('kafka'))) {
    throw new Error(
      'This test needs a set of services with one broker. Tests that need three start their own.',
    );
  }
  for (const name of needed.length > 0 ? needed : serviceNames) {
    if ((await runningPid(catalogue[name](set))) === null) {
      throw new Error(`This test needs ${name}, which is not running. Start it with: npm run services -- up`);
    }
  }
  return clusterOf(set);
}

/** Starts servers that only the caller uses, for a test that disturbs them. `close` removes them. */
export async function privateCluster(...names: ServiceName[]): Promise<Cluster & { close(): Promise<void> }> {
  const set = await unusedSet();
  const cluster = clusterOf(set);
  const close = async () => {
    await Promise.all(serviceNames.map(cluster.wipe));
    await rm(set.dir, { recursive: true, force: true });
  };
  const failure = (await Promise.allSettled(names.map(cluster.start))).find(
    (result) => result.status === 'rejected',
  );
  if (failure) {
    await close();
    throw failure.reason;
  }
  return { ...cluster, close };
}

/** A fresh folder and free ports. A server must come back on the same port, so port 0 will not do. */
export async function unusedSet(reserved: readonly ServiceSet[] = []): Promise<ServiceSet> {
  const dir = await mkdtemp(join(tmpdir(), 'hailstream-services-'));
  for (;;) {
    const set = { dir, portOffset: 10 * randomInt(100, maxPortOffset / 10) };
    if (reserved.some(({ portOffset }) => portOffset === set.portOffset)) continue;
    const ports = Array.from({ length: 10 }, (_, index) => portOf(set, 'kafka') + index);
    if ((await Promise.all(ports.map(isPortFree))).every(Boolean)) return set;
  }
}

/** Valid in a topic, a Redis key and a Cassandra keyspace. */
export function uniqueNamespace(): string {
  return `t${randomBytes(6).toString('hex')}`;
}

function clusterOf(set: ServiceSet): Cluster {
  const service = (name: ServiceName) => catalogue[name](set);
  return {
    kafka: service('kafka').address,
    schemaRegistry: service('registry').address,
    redis: service('redis').address,
    cassandra: service('cassandra').address,
    env: Object.fromEntries(serviceNames.map(service).map(({ variable, address }) => [variable, address])),
    start: (name) => start(service(name)),
    stop: (name) => stop(service(name)),
    kill: (name) => stop(service(name), 'SIGKILL'),
    wipe: (name) => remove(service(name)),
  };
}
