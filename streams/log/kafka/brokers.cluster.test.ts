import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { kafkaService } from '../../../scripts/services/kafka.js';
import { remove, start, stop } from '../../../scripts/services/lifecycle.js';
import { findJava17, run } from '../../../scripts/services/programs.js';
import { loopback, portOf } from '../../../scripts/services/service.js';
import { patience, readToEnd, record, texts } from '../../../test/contracts/log.js';
import { uniqueNamespace, unusedSet } from '../../../test/support/cluster.js';
import { withAdmin } from '../../../test/support/kafka-admin.js';
import type { TopicPartition } from '../log.js';
import { openKafkaLog, type KafkaLogOptions } from './kafka-log.js';

// A cluster of its own: the first node is also the controller, and has a TLS and SASL listener.
const set = await unusedSet();
const at = (port: number) => `${loopback}:${port}`;
const [controller, secure] = [at(portOf(set, 'kafkaController')), at(portOf(set, 'kafka') + 2)];
const keystore = join(set.dir, 'broker.p12');
const password = 'only-for-this-test';
const protocols = 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT';

const first = kafkaService(set, {
  listeners: `PLAINTEXT://${at(portOf(set, 'kafka'))},CONTROLLER://${controller},SECURE://${secure}`,
  'listener.security.protocol.map': `${protocols},SECURE:SASL_SSL`,
  'ssl.keystore.type': 'PKCS12',
  'ssl.keystore.location': keystore,
  'ssl.keystore.password': password,
  'sasl.enabled.mechanisms': 'PLAIN',
  'listener.name.secure.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required user_dispatch="${password}" user_limited="${password}";`,
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS;User:dispatch',
});
const secondSet = { dir: join(set.dir, 'second'), portOffset: set.portOffset + 4 };
const second = kafkaService(secondSet, {
  'process.roles': 'broker',
  'node.id': 2,
  'controller.quorum.voters': `1@${controller}`,
  listeners: `PLAINTEXT://${at(portOf(secondSet, 'kafka'))}`,
});

let ca: string;

beforeAll(async () => {
  const keytool = join(dirname(await findJava17()), 'keytool');
  const store = ['-alias', 'broker', '-keystore', keystore, '-storepass', password];
  await run(keytool, [
    '-genkeypair',
    '-keyalg',
    'EC',
    '-dname',
    'CN=broker',
    '-ext',
    `san=ip:${loopback}`,
    ...store,
  ]);
  ca = await run(keytool, ['-exportcert', '-rfc', ...store]);
  await start(first);
});

afterAll(async () => {
  await Promise.all([remove(first), remove(second)]);
  await rm(set.dir, { recursive: true });
});

async function open(options: Partial<KafkaLogOptions> = {}) {
  const log = await openKafkaLog({ brokers: [first.address], namespace: uniqueNamespace(), ...options });
  onTestFinished(() => log.close());
  await log.ensureTopics([{ name: 'events', partitions: 2, retention: { ms: 3_600_000 } }]);
  return log;
}

describe('a listener with TLS and SASL', () => {
  const sasl = { mechanism: 'plain', username: 'dispatch', password } as const;

  test('serves appends, commits and reads', async () => {
    const log = await open({ brokers: [secure], tls: { ca }, sasl });
    await log.append([record('events', 0, 'a')]);
    await (await log.openWriter('task')).commit([record('events', 0, 'b')]);
    expect(texts(await readToEnd(log, 'events'))).toEqual(['a', 'b']);
  });

  test('refuses a wrong password, and is not trusted without its certificate', async () => {
    const wrong = { ...sasl, password: 'wrong' };
    await expect(open({ brokers: [secure], tls: { ca }, sasl: wrong })).rejects.toThrow(
      'Invalid username or password',
    );
    await expect(open({ brokers: [secure], tls: true, sasl })).rejects.toThrow('self-signed certificate');
  });

  test('names each permission that is missing, and the documented ones are enough', async () => {
    const namespace = uniqueNamespace();
    const { AclOperationTypes: operations, AclResourceTypes: resources } = kafkajs;
    const grant = (resourceType: number, operation: number) => {
      const on = {
        resourceType,
        resourceName: `${namespace}.`,
        resourcePatternType: kafkajs.ResourcePatternTypes.PREFIXED,
      };
      const to = { principal: 'User:limited', host: '*', permissionType: kafkajs.AclPermissionTypes.ALLOW };
      return withAdmin(first.address, (admin) => admin.createAcls({ acl: [{ ...on, ...to, operation }] }));
    };
    const useEverything = async () => {
      const log = await open({
        brokers: [secure],
        tls: { ca },
        sasl: { ...sasl, username: 'limited' },
        namespace,
      });
      await log.append([record('events', 0, 'a')]);
      await log.savePositions(
        'views',
        await (await log.openWriter('task')).commit([record('events', 0, 'b')]),
      );
      await log.loadPositions('views', ['events']);
      await log.join('views', ['events'], () => undefined);
      await readToEnd(log, 'events');
      await log.ensureTopics([{ name: 'events', partitions: 2, retention: { ms: 7_200_000 } }]);
    };
    for (const [missing, resource, operation] of [
      [`Read on the topic ${namespace}.events`, resources.TOPIC, operations.READ],
      [`Create on the topic ${namespace}.events`, resources.TOPIC, operations.CREATE],
      [`DescribeConfigs on the topic ${namespace}.events`, resources.TOPIC, operations.DESCRIBE_CONFIGS],
      [`Write on the topics ${namespace}.*`, resources.TOPIC, operations.WRITE],
      [`Write on the transactional id ${namespace}.task`, resources.TRANSACTIONAL_ID, operations.WRITE],
      [`Read on the group ${namespace}.views`, resources.GROUP, operations.READ],
      [`AlterConfigs on the topic ${namespace}.events`, resources.TOPIC, operations.ALTER_CONFIGS],
    ] as const) {
      // A grant takes a moment to reach the broker.
      await vi.waitFor(() => expect(useEverything()).rejects.toThrow(`this user needs ${missing}`), patience);
      await grant(resource, operation);
    }
    await vi.waitFor(useEverything, patience);
  });
});

test('a reader, a writer, appends and a member all outlive a killed broker', async () => {
  const log = await open({ sessionTimeoutMs: 3000 });
  let share: readonly TopicPartition[] = [];
  await log.join('tasks', ['events'], (assigned) => (share = assigned));
  const writer = await log.openWriter('task');
  const reader = log.openReader([{ topic: 'events', partition: 0, offset: 0 }]);
  await log.append([record('events', 0, 'appended before')]);
  await log.savePositions('views', await writer.commit([record('events', 0, 'committed before')]));
  const read = (await reader.poll(60_000)).flatMap(({ records }) => texts(records));
  await vi.waitUntil(() => share.length === 2, patience);

  await stop(first, 'SIGKILL');
  await expect(log.append([record('events', 0, 'refused')])).rejects.toThrow('Kafka');
  await vi.waitUntil(() => share.length === 0, patience);
  await start(first);

  await log.append([record('events', 0, 'appended after')]);
  await writer.commit([record('events', 0, 'committed after')]);
  await vi.waitFor(async () => {
    for (const { records } of await reader.poll(200)) read.push(...texts(records));
    expect(read).toEqual(['appended before', 'committed before', 'appended after', 'committed after']);
  }, patience);
  await vi.waitUntil(() => share.length === 2, patience);
  expect(await log.loadPositions('views', ['events'])).toEqual([
    { topic: 'events', partition: 0, offset: 2 },
  ]);
});

test('a change of leader under traffic loses, repeats and reorders nothing', async () => {
  await start(second);
  const namespace = uniqueNamespace();
  // The broker that will stop is the only one that this log is told of.
  const log = await open({ brokers: [second.address], namespace });
  const admin = new kafkajs.Kafka({ brokers: [first.address], logLevel: kafkajs.logLevel.NOTHING }).admin();
  onTestFinished(() => admin.disconnect());
  const leaders = async () => {
    const { topics } = await admin.fetchTopicMetadata({ topics: [`${namespace}.events`] });
    return topics[0].partitions.map(({ leader }) => leader).sort();
  };
  await vi.waitFor(async () => expect(await leaders()).toEqual([1, 2]), patience);

  const writer = await log.openWriter('task');
  const reader = log.openReader([0, 1].map((partition) => ({ topic: 'events', partition, offset: 0 })));
  const written: string[] = [];
  const read: (string | null)[][] = [[], []];
  async function step() {
    const value = String(written.length);
    await writer.commit([record('events', 0, value), record('events', 1, value)]);
    written.push(value);
    await catchUp();
  }
  const catchUp = () =>
    vi.waitFor(async () => {
      for (const { partition, records } of await reader.poll(50)) read[partition].push(...texts(records));
      expect(read).toEqual([written, written]);
    }, patience);

  await step();
  let stopped = false;
  const stopping = stop(second).finally(() => (stopped = true));
  while (!stopped) await step();
  await stopping;
  await step();
  expect(await leaders()).toEqual([1, 1]);
  expect(written.length).toBeGreaterThan(2);
});
