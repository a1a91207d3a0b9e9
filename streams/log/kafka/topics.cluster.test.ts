import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configuredSet } from '../../../scripts/services/catalogue.js';
import { patience, readToEnd, record, texts } from '../../../test/contracts/log.js';
import { sharedCluster, uniqueNamespace } from '../../../test/support/cluster.js';
import { setTopicSetting, topicSettings } from '../../../test/support/kafka-admin.js';
import { LayoutMismatchError } from '../errors.js';
import { tombstoneRetentionMs } from '../log.js';
import { batchAttribute, batchField } from './batch-format.js';
import { openKafkaLog, type KafkaLogOptions } from './kafka-log.js';

const { kafka } = await sharedCluster('kafka');
const events = { name: 'events', partitions: 2, retention: { ms: 3_600_000 } };
const tokens = { name: 'tokens', partitions: 1, retention: 'compact' } as const;

async function open(options: Partial<KafkaLogOptions> = {}, specs = [events, tokens]) {
  const namespace = options.namespace ?? uniqueNamespace();
  const log = await openKafkaLog({ brokers: [kafka], namespace, ...options });
  onTestFinished(() => log.close());
  await log.ensureTopics(specs);
  return { log, namespace, settingsOf: (topic: string) => topicSettings(kafka, `${namespace}.${topic}`) };
}

/** What the broker has on its disk for a topic's first partition. */
async function segmentsOf(topic: string): Promise<Buffer> {
  const folder = join(configuredSet().dir, 'kafka', 'data', `${topic}-0`);
  const names = (await readdir(folder)).filter((name) => name.endsWith('.log')).sort();
  return Buffer.concat(await Promise.all(names.map((name) => readFile(join(folder, name)))));
}

test('topics are stamped by the broker, and compacted or aged out as asked', async () => {
  const { settingsOf } = await open();
  expect(await settingsOf('events')).toMatchObject({
    'message.timestamp.type': 'LogAppendTime',
    'cleanup.policy': 'delete',
    'retention.ms': '3600000',
  });
  expect(await settingsOf('tokens')).toMatchObject({
    'message.timestamp.type': 'LogAppendTime',
    'cleanup.policy': 'compact',
    'delete.retention.ms': String(tombstoneRetentionMs),
  });
});

test('a topic made elsewhere with the wrong cleanup is refused, as is a factor the cluster cannot give', async () => {
  const { log, namespace } = await open();
  const mismatch = log.ensureTopics([{ ...events, retention: 'compact' }]);
  await expect(mismatch).rejects.toThrow(LayoutMismatchError);
  await expect(mismatch).rejects.toThrow(`${namespace}.events has cleanup.policy=delete`);
  await expect(open({ replicationFactor: 3 })).rejects.toThrow(/replication factor of 3/);
});

test('processes that start together create the topics once', async () => {
  const namespace = uniqueNamespace();
  for (const { log } of await Promise.all([1, 2, 3].map(() => open({ namespace })))) {
    expect(await log.partitionCount('events')).toBe(2);
  }
});

test("a changed retention is applied unless it is to be kept, and an operator's other settings stay", async () => {
  const { namespace, settingsOf } = await open();
  await setTopicSetting(kafka, `${namespace}.events`, 'flush.ms', '12345');
  await open({ namespace }, [{ ...events, retention: { ms: 600_000 } }]);
  const changed = { 'retention.ms': '600000', 'segment.ms': '600000', 'flush.ms': '12345' };
  await expect.poll(() => settingsOf('events'), patience).toMatchObject(changed);

  const { log } = await open({ namespace, keepsRetention: true });
  // The broker learns of changes in order, so once it has this topic it would have had that change.
  await log.ensureTopics([{ ...events, name: 'later' }]);
  expect(await settingsOf('events')).toMatchObject(changed);
});

test("what is erased leaves the broker's disk though nothing more is written, and readers see nothing new", async () => {
  const { log, namespace } = await open();
  const topic = `${namespace}.tokens`;
  await setTopicSetting(kafka, topic, 'max.compaction.lag.ms', '1000');
  const token = { topic: 'tokens', partition: 0, key: 'driver' };
  await log.append([
    { ...token, value: Buffer.from('secret token') },
    { ...token, value: null },
  ]);
  expect((await segmentsOf(topic)).includes('secret token')).toBe(true);

  await open({ namespace, segmentRollEveryMs: 500 });
  await vi.waitFor(
    async () => expect((await segmentsOf(topic)).includes('secret token')).toBe(false),
    patience,
  );
  expect(await readToEnd(log, 'tokens')).toMatchObject([{ key: 'driver', value: null }]);
});

test.for(['gzip', 'snappy', 'lz4', 'zstd'].map((codec, at) => [codec, at + 1] as const))(
  'batches that the broker compresses with %s are read',
  async ([codec, number]) => {
    const { log, namespace } = await open({}, [events]);
    const topic = `${namespace}.events`;
    await setTopicSetting(kafka, topic, 'compression.type', codec);
    // Several of each codec's blocks.
    const values = Array.from({ length: 3000 }, (_, at) => `${at} ü `.repeat(at % 40));
    await (await log.openWriter('task')).commit(values.map((value) => record('events', 0, value)));
    await log.append([record('events', 0, 'alone')]);
    expect((await segmentsOf(topic)).readInt16BE(batchField.attributes) & batchAttribute.codec).toBe(number);
    expect(texts(await readToEnd(log, 'events'))).toEqual([...values, 'alone']);
  },
);
