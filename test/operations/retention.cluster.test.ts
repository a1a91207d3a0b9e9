import { expect, onTestFinished, test } from 'vitest';
import { topics } from '../../schemas/topics.js';
import { Deployment } from '../cluster/deployment.js';
import { sharedCluster } from '../support/cluster.js';
import { topicSettings } from '../support/kafka-admin.js';

test('a changed --retention-days reaches the topics, and a start without it changes nothing', async () => {
  const nodes = new Deployment(await sharedCluster(), {}, { HAILSTREAM_PARTITIONS: '1' });
  onTestFinished(() => nodes.close());
  const { HAILSTREAM_KAFKA: broker, HAILSTREAM_NAMESPACE: namespace } = nodes.place;
  const daysAfterStartWith = async (...flags: string[]) => {
    await nodes.startWith('api', ...flags);
    await nodes.get('api').kill();
    const settings = await topicSettings(broker, `${namespace}.${topics.rideEvents.name}`);
    return Number(settings['retention.ms']) / 86_400_000;
  };

  expect(await daysAfterStartWith()).toBe(7);
  expect(await daysAfterStartWith('--retention-days', '30')).toBe(30);
  expect(await daysAfterStartWith()).toBe(30);
}, 300_000);
