import fc from 'fast-check';
import { expect, test } from 'vitest';
import { laterOf, layoutOf } from './cluster-layout.js';
import { firstAnswers } from './quorum.js';

function toldBy(
  broker: number,
  alive: number[],
  leader: number,
  leaderEpoch: number,
  replicas = [1, 2, 3],
  inSync = replicas,
) {
  const brokers = alive.map((nodeId) => ({ nodeId, host: 'broker', port: nodeId }));
  const partitions = [{ partition: 0, leader, leaderEpoch, replicas, inSync }];
  return layoutOf({ brokers, topics: [{ topic: 'events', errorCode: 0, partitions }] }, `broker:${broker}`);
}

test('of two brokers, the one that is cut off is not believed, whether or not it led anything', () => {
  const cutOff = [toldBy(1, [1, 2, 3], 1, 0), toldBy(1, [1, 2, 3], 2, 1)];
  const present = toldBy(2, [2, 3], 2, 1);
  for (const stale of cutOff)
    expect([laterOf(stale, present), laterOf(present, stale)]).toEqual([present, present]);
});

test('a leader and its witnesses always include a replica that took the writes of any later leader', () => {
  const anyCluster = fc.integer({ min: 3, max: 9 }).chain((count) => {
    const replicas = Array.from({ length: count }, (_, at) => at + 1);
    const tookWrites = fc.shuffledSubarray(replicas, { minLength: 2 });
    return fc.tuple(fc.constant(replicas), tookWrites, fc.subarray(replicas));
  });
  fc.assert(
    fc.property(anyCluster, ([replicas, tookWrites, inSync]) => {
      const route = toldBy(1, replicas, 1, 0, replicas, inSync).topics.get('events')?.routes[0];
      const unaware = replicas.filter((id) => !tookWrites.includes(id));
      expect(unaware.length).toBeLessThan(1 + (route?.witnessesNeeded ?? 0));
    }),
    { seed: 1 },
  );
});

test('with two replicas, the follower must confirm only while it is in sync', () => {
  const needed = (inSync: number[]) =>
    toldBy(1, [1, 2], 1, 0, [1, 2], inSync).topics.get('events')?.routes[0]?.witnessesNeeded;
  expect([needed([1, 2]), needed([1])]).toEqual([1, 0]);
});

test('enough answers do not wait for a silent broker, and too few wait only so long', async () => {
  const silent = new Promise<string>(() => undefined);
  const [a, b] = [Promise.resolve('a'), Promise.resolve('b')];
  const failed = () => Promise.reject(new Error('refused'));
  expect(await firstAnswers([silent, a, b], 2)).toEqual(['a', 'b']);
  expect(await firstAnswers([silent, failed(), b], 2, 1)).toEqual(['b']);
  await expect(firstAnswers([failed(), failed()], 1)).rejects.toThrow('refused');
});
