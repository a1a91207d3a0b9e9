import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { withDefaults } from '../../cli/config/load.js';
import { withStorage } from '../../cli/storage/storage.js';
import { topics } from '../../schemas/topics.js';
import { attach, loadAttachment } from '../../streams/attachments.js';
import { sharedCluster, uniqueNamespace } from '../support/cluster.js';
import { scratchFiles } from '../support/scratch-files.js';
import { expectReplayAcrossMaps } from './change-of-map.js';

const file = scratchFiles();

test('on Kafka, replay is clean across changes of map, and a map may take many records', async () => {
  const { kafka, schemaRegistry, redis, cassandra } = await sharedCluster();
  const namespace = uniqueNamespace();
  const config = { kafka: [kafka], schemaRegistry, redis, cassandra: [cassandra], namespace, partitions: 2 };
  const flags = [
    '--kafka',
    kafka,
    '--schema-registry',
    schemaRegistry,
    '--redis',
    redis,
    '--cassandra',
    cassandra,
  ];
  await expectReplayAcrossMaps(config, [...flags, '--namespace', namespace], file);

  const [large, topic] = [randomBytes(5_000_000), topics.maps.name];
  await withStorage(withDefaults(config), async ({ log }) => {
    const [digest = ''] = await attach(log, topic, [large]);
    expect((await loadAttachment(log, { topic, parse: (bytes) => bytes }, digest)).equals(large)).toBe(true);
  });
});
