import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  type DeliveryQueue,
  type Lease,
  type IntakeBatch,
  QueueBehindError,
  type QueueStore,
  rememberedLetters,
} from '../../delivery/queue/queue.js';
import type { DeliveryJob } from '../../schemas/types.generated.js';
import { patience } from './log.js';

export function jobAt(offset: number, partition = 0): DeliveryJob {
  const origin = { topic: 'rides', partition, offset, key: 'ríde "1"', value: 'AAE=' };
  return {
    id: `hook/rides/${partition}/${offset}`,
    timeMs: 1_800_000_000_000 + offset,
    origin,
    failedAttempts: 0,
  };
}

/** Offsets from `from` up to `to`. Those that `isWanted` refuses are skipped. */
export function batch(from: number, to: number, isWanted = (_offset: number) => true): IntakeBatch {
  const offsets = Array.from({ length: to - from }, (_, at) => from + at);
  const entries = offsets.map((offset) => ({ offset, job: isWanted(offset) ? jobAt(offset) : null }));
  return { partition: 'rides/0', after: from, entries, nextOffset: to };
}

export const firstMark = (nextOffset: number): IntakeBatch => ({
  partition: 'rides/0',
  after: null,
  entries: [],
  nextOffset,
});

export async function takeExactly(queue: DeliveryQueue, count: number) {
  const leases: Lease[] = [];
  await vi.waitFor(async () => {
    if (leases.length < count) leases.push(...(await queue.take(count - leases.length)));
    expect(leases).toHaveLength(count);
  }, patience);
  return leases;
}

const offsetsOf = (leases: Lease[]) => leases.map(({ job }) => job.origin.offset);
const accountsOf = async (queue: DeliveryQueue) => (await queue.state()).accounts;

/** `freshPlace` gives a way to open the same, at first empty, store again and again. */
export function queueContract(name: string, freshPlace: () => () => Promise<QueueStore>) {
  describe(`the ${name} queue`, () => {
    const stores: QueueStore[] = [];
    afterEach(async () => void (await Promise.all(stores.splice(0).map((store) => store.close()))));

    async function setUp(leaseMs = 60_000) {
      const openStore = freshPlace();
      let store = await openStore();
      stores.push(store);
      const queue = await store.open('hook', leaseMs);
      await queue.enqueue([firstMark(0)]);
      const reopen = async () => {
        await stores.pop()?.close();
        stores.push((store = await openStore()));
        return store.open('hook', 60_000);
      };
      return { queue, store, reopen };
    }

    test('gives jobs back whole, oldest first, and each to one taker', async () => {
      const { queue } = await setUp();
      await queue.enqueue([batch(0, 5)]);
      const [first, second] = [await queue.take(3), await queue.take(3)];
      expect(first.map(({ job }) => job)).toEqual([jobAt(0), jobAt(1), jobAt(2)]);
      expect(offsetsOf(second)).toEqual([3, 4]);
      expect(await queue.take(3)).toEqual([]);
      expect(await queue.depth()).toBe(5);
    });

    test('counts every record under one heading, and a job settled twice once', async () => {
      const { queue } = await setUp();
      await queue.enqueue([batch(0, 6, (offset) => offset > 1)]);
      const [a, b, c] = await takeExactly(queue, 3);
      await Promise.all([a?.settle('delivered'), b?.settle('deadLettered'), c?.settle('skipped')]);
      await a?.settle('deadLettered');
      await b?.retry(0, 1);
      expect(await queue.state()).toEqual({
        accounts: { consumed: 6, delivered: 1, skipped: 3, deadLettered: 1, pending: 1 },
        marks: { 'rides/0': 6 },
        oldestPendingMs: jobAt(5).timeMs,
      });
      expect(await queue.depth()).toBe(1);
    });

    test('neither counts nor queues a record that is read again, even once it is delivered', async () => {
      const { queue } = await setUp();
      await queue.enqueue([batch(0, 3)]);
      for (const lease of await takeExactly(queue, 2)) await lease.settle('delivered');
      await queue.enqueue([batch(0, 5)]);
      await queue.enqueue([batch(0, 1)]);
      expect(offsetsOf(await queue.take(10))).toEqual([2, 3, 4]);
      expect(await queue.state()).toMatchObject({
        accounts: { consumed: 5, pending: 3 },
        marks: { 'rides/0': 5 },
      });
    });

    test('refuses a whole call whose reader has seen a mark that the queue has not', async () => {
      const { queue } = await setUp();
      const unmarked = { ...batch(0, 1), partition: 'rides/1' };
      await expect(queue.enqueue([batch(4, 6)])).rejects.toThrow(QueueBehindError);
      await expect(queue.enqueue([batch(0, 2), unmarked])).rejects.toThrow('rides/1');
      expect(await queue.state()).toMatchObject({ accounts: { consumed: 0 }, marks: { 'rides/0': 0 } });
    });

    test('a first mark never moves one that is there', async () => {
      const { queue } = await setUp();
      await queue.enqueue([firstMark(50)]);
      await queue.enqueue([batch(0, 2)]);
      expect(await queue.state()).toMatchObject({ accounts: { consumed: 2 }, marks: { 'rides/0': 2 } });
    });

    test('keeps offsets of fifteen digits exact', async () => {
      const { queue } = await setUp();
      const far = 123_456_789_012_345;
      await queue.enqueue([{ ...batch(far, far + 2), after: 0 }]);
      await queue.enqueue([batch(far + 1, far + 3)]);
      expect(await queue.state()).toMatchObject({
        accounts: { consumed: 3 },
        marks: { 'rides/0': far + 3 },
      });
    });

    test('a retried job waits its time, keeps its count of attempts, and holds back no other', async () => {
      const { queue } = await setUp();
      await queue.enqueue([batch(0, 2)]);
      const [late, soon] = await takeExactly(queue, 2);
      await late?.retry(3_600_000, 1);
      await soon?.retry(20.5, 7);
      expect((await takeExactly(queue, 1))[0]?.job).toEqual({ ...jobAt(1), failedAttempts: 7 });
      await queue.enqueue([batch(2, 3)]);
      expect(offsetsOf(await queue.take(5))).toEqual([2]);
      expect(await queue.depth()).toBe(3);
      expect((await queue.state()).oldestPendingMs).toBe(jobAt(0).timeMs);
    });

    test('a letter that is redriven twice is queued once, until it is forgotten', async () => {
      const { queue, reopen } = await setUp();
      const letters = (from: number, ...ids: number[]): IntakeBatch => {
        const plain = batch(from, from + ids.length);
        return { ...plain, entries: plain.entries.map((entry, at) => ({ ...entry, letterId: ids[at] })) };
      };
      await queue.enqueue([letters(0, 0, 9, 9)]);
      for (const lease of await takeExactly(queue, 2)) await lease.settle('delivered');
      const reopened = await reopen();
      await reopened.enqueue([letters(3, 0, 9, 4)]);
      expect(offsetsOf(await reopened.take(5))).toEqual([5]);
      await reopened.enqueue([letters(6, rememberedLetters + 5)]);
      await reopened.enqueue([letters(7, 9, 4)]);
      expect(offsetsOf(await reopened.take(5))).toEqual([6, 8]);
      expect(await accountsOf(reopened)).toMatchObject({ consumed: 9, skipped: 4, pending: 3 });
    });

    test('jobs whose holder died are given out again, at no cost in attempts', async () => {
      const { queue, reopen } = await setUp(300);
      await queue.enqueue([batch(0, 3)]);
      const [settled] = await takeExactly(queue, 3);
      await settled?.settle('delivered');
      const reopened = await reopen();
      const again = await takeExactly(reopened, 2);
      expect(again.map(({ job }) => job)).toEqual(expect.arrayContaining([jobAt(1), jobAt(2)]));
      expect(await accountsOf(reopened)).toMatchObject({ consumed: 3, delivered: 1, pending: 2 });
    });

    test('destinations share nothing', async () => {
      const { queue, store } = await setUp();
      const other = await store.open('other', 60_000);
      await queue.enqueue([batch(0, 2)]);
      expect(await other.take(5)).toEqual([]);
      expect(await other.state()).toMatchObject({
        accounts: { consumed: 0 },
        marks: {},
        oldestPendingMs: null,
      });
    });

    test('whatever is read again or retried, the accounts balance and each job settles once', async () => {
      const step = fc.record({
        back: fc.nat(6),
        length: fc.nat(8),
        taken: fc.nat(5),
        fate: fc.constantFrom('delivered', 'skipped', 'deadLettered', 'retry' as const),
      });
      const property = fc.asyncProperty(fc.array(step, { maxLength: 10 }), async (steps) => {
        const { queue } = await setUp();
        const isWanted = (offset: number) => offset % 3 > 0;
        const settled: number[] = [];
        let end = 0;
        for (const { back, length, taken, fate } of steps) {
          const from = Math.max(0, end - back);
          await queue.enqueue([batch(from, from + length, isWanted)]);
          end = Math.max(end, from + length);
          const leases = await queue.take(taken + 1);
          await Promise.all(
            leases.map((lease) => (fate === 'retry' ? lease.retry(0, 1) : lease.settle(fate))),
          );
          if (fate !== 'retry') settled.push(...offsetsOf(leases));
          const { consumed, ...headings } = await accountsOf(queue);
          expect([consumed, Object.values(headings).reduce((a, b) => a + b)]).toEqual([end, end]);
        }
        const left = offsetsOf(await takeExactly(queue, (await accountsOf(queue)).pending));
        const wanted = Array.from({ length: end }, (_, offset) => offset).filter(isWanted);
        expect([...settled, ...left].sort((a, b) => a - b)).toEqual(wanted);
      });
      await fc.assert(property, { seed: 6, numRuns: 12 });
    });
  });
}
