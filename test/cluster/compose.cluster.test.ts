// Runs the API and workers of docker-compose.yml without Docker. Only addresses and folders are replaced.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { flagNames, variableOf } from '../../cli/config/flags.js';
import type { Message } from '../../schemas/codec.js';
import { catalogue, topics } from '../../schemas/topics.js';
import { deadLetter } from '../../streams/dead-letters.js';
import { until } from '../storm/caller.js';
import { expectPromisesKept, recordsOf, withLogAt } from '../storm/evidence.js';
import { Storm, stormSettings } from '../storm/storm.js';
import { type Cluster, sharedCluster } from '../support/cluster.js';
import { testSecret } from '../support/embedded.js';
import { advice } from '../support/looking-ahead.js';
import { Deployment } from './deployment.js';
import { Stand } from './stand.js';
import { dockerCompose, python } from './tools.js';

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

interface ComposeService {
  image?: string;
  command: string[];
  environment: Record<string, string>;
  healthcheck: { test: string[] };
  stop_grace_period: string;
  ports?: { host_ip: string }[];
  volumes?: { type: string; source: string }[];
}

const ours = ['api', 'worker-1', 'worker-2'] as const;
const publicTopics = catalogue.filter(({ isPublic }) => isPublic);

let services: Record<(typeof ours)[number], ComposeService>;
let cluster: Cluster;
let nodes: Deployment;

const composeConfig = (secret: string) =>
  dockerCompose(['config', '--format', 'json'], { HAILSTREAM_JWT_SECRET: secret });

beforeAll(async () => {
  services = JSON.parse(await composeConfig(testSecret)).services;
  cluster = await sharedCluster();
  const quickSurge = { windowSeconds: 5, slideSeconds: 1 };
  nodes = new Deployment(
    cluster,
    { ...stormSettings, surge: quickSurge, repositioning: { enabled: true } },
    {},
  );
  await Promise.all(
    ours.map((name) => {
      const { command, environment } = services[name];
      expect(command[0]).toBe('serve');
      return nodes.launch(name, command.slice(1), { ...environment, HAILSTREAM_METRICS_PORT: '0' });
    }),
  );
});
afterAll(() => nodes?.close());

test('the file has no secret of its own', async () => {
  await expect(composeConfig('')).rejects.toThrow('HAILSTREAM_JWT_SECRET');
});

test('images are pinned, ports are on loopback, mounted files exist, and everything has a health check', () => {
  for (const [name, { image, ports = [], volumes = [], healthcheck }] of Object.entries(services)) {
    if (!ours.some((each) => each === name)) expect(image, name).toMatch(/:v?\d+\.\d+\.\d+/);
    expect(ports.filter((port) => port.host_ip !== '127.0.0.1')).toEqual([]);
    expect(volumes.filter(({ type, source }) => type === 'bind' && !existsSync(source))).toEqual([]);
    expect(healthcheck.test.length, name).toBeGreaterThan(1);
  }
});

test.each(ours)('%s names known variables and servers, and has time to drain', (name) => {
  const { environment, stop_grace_period: grace } = services[name];
  const known = [...flagNames.map(variableOf), 'HAILSTREAM_JWT_SECRET'];
  expect(known).toEqual(expect.arrayContaining(Object.keys(environment)));
  for (const variable of Object.keys(cluster.env)) {
    expect(services).toHaveProperty([/([\w-]+):\d+$/.exec(environment[variable] ?? '')?.[1] ?? variable]);
  }
  const [, minutes = 0, seconds = 0] = /^(?:(\d+)m)?(\d+)s$/.exec(grace) ?? [];
  expect(60 * Number(minutes) + Number(seconds)).toBeGreaterThan(
    Number(environment.HAILSTREAM_DRAIN_WINDOW_SECONDS) + 15,
  );
});

function passesHealthCheck(name: (typeof ours)[number]): boolean {
  const [, program = '', ...args] = services[name].healthcheck.test;
  const env = { ...process.env, HAILSTREAM_PORT: new URL(nodes.get(name).url).port };
  return spawnSync(program, args, { env }).status === 0;
}

/** Leaves what a crashed task leaves: well-formed records in a transaction that never committed. */
async function abortCopies(): Promise<void> {
  const namespace = nodes.place.HAILSTREAM_NAMESPACE;
  const copies = await withLogAt(nodes.place, ({ log }) =>
    Promise.all(publicTopics.map(({ name }) => recordsOf(log, name))),
  );
  const producer = new kafkajs.Kafka({
    brokers: [cluster.kafka],
    logLevel: kafkajs.logLevel.NOTHING,
  }).producer({
    transactionalId: `${namespace}.aborter`,
    maxInFlightRequests: 1,
  });
  await producer.connect();
  const transaction = await producer.transaction();
  for (const [at, { name }] of publicTopics.entries()) {
    const messages = (copies[at] ?? []).slice(0, 20).map(({ partition, value }) => ({ partition, value }));
    expect(messages.length, name).toBeGreaterThan(0);
    await transaction.send({ topic: `${namespace}.${name}`, messages });
  }
  await transaction.abort();
  await producer.disconnect();
}

test('the services dispatch a storm, pass their health checks and stop cleanly', async () => {
  const storm = new Storm(() => nodes.get('api').url);
  await storm.blow();
  await expectPromisesKept(storm, nodes.place);
  for (const name of ours) await until(`${name} to be healthy`, () => passesHealthCheck(name));

  const quietTown = { lat: 10, lng: 10 };
  const idle = await new Stand(() => nodes.get('api').url, 'idle', quietTown).addDriver('car');
  await withLogAt(nodes.place, async ({ log, codec, partitions }) => {
    const garbage = {
      topic: 'rides.inbox',
      partition: 0,
      offset: 0,
      key: 'key',
      value: Buffer.from('garbage'),
    };
    await log.append([
      deadLetter(topics.deadLetters.name, garbage, { consumer: 'rides', error: 'Not Avro.' }),
    ]);
    await until('a surge', async () => (await recordsOf(log, topics.surgeOutputs.name)).length > 0, 500);
    const isAdvised = async () => {
      await idle.once('POST', '/v1/driver/heartbeats', { body: { heartbeats: [quietTown] } });
      const move = advice(idle.id, { ...quietTown, lat: 10.01 }, Date.now());
      await log.append([codec.record(topics.driversInbox, move, partitions)]);
      return (await recordsOf(log, topics.suggestions.name)).length > 0;
    };
    await until('a suggestion', isAdvised, 500);
  });
  await storm.blow(abortCopies);

  for (const name of ours) expect(await nodes.get(name).stop()).toBe(0);
  expect(passesHealthCheck('api')).toBe(false);
});

test("Confluent's Python client reads exactly the committed events of every public topic", async () => {
  const prefix = `${nodes.place.HAILSTREAM_NAMESPACE}.`;
  const names = publicTopics.map(({ name }) => prefix + name);
  const addresses = ['--kafka', cluster.kafka, '--schema-registry', cluster.schemaRegistry];
  const output = await python(['docs/examples/consume.py', ...addresses, ...names]);
  const timesAsMs = (_: string, value: unknown) =>
    typeof value === 'string' && /^\d{4}-.*\+00:00$/.test(value) ? Date.parse(value) : value;
  const read = output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line, timesAsMs) as { topic: string; partition: number; offset: number });

  await withLogAt(nodes.place, async ({ log, codec }) => {
    const fieldsOf = ({ type: _type, ...fields }: Message) => JSON.parse(JSON.stringify(fields));
    const inOrder = (records: typeof read) =>
      records.sort((a, b) => a.partition - b.partition || a.offset - b.offset);
    for (const topic of publicTopics) {
      const committed = (await recordsOf(log, topic.name)).map(({ partition, offset, key, value }) => ({
        topic: prefix + topic.name,
        partition,
        offset,
        key,
        value: topic.types.length > 0 ? fieldsOf(codec.decode(topic, value)) : value?.toString('hex'),
      }));
      expect(committed.length).toBeGreaterThan(0);
      // Only the aborted copies have no key.
      expect(committed.filter(({ key }) => key === null)).toEqual([]);
      expect(inOrder(read.filter((line) => line.topic === prefix + topic.name))).toEqual(inOrder(committed));
    }
  });
});
