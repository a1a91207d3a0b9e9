import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPersonId } from '../../api/auth/tokens.js';
import { LevelQueue } from '../../delivery/queue/level-queue.js';
import { LevelLocalStore } from '../../state/stores/level-store.js';
import type { LocalStore } from '../../state/stores/local-store.js';
import { MemoryLocalStore } from '../../state/stores/memory-store.js';
import { openLevelHistoryView } from '../../state/views/history/level-history-view.js';
import { openEmbeddedLog } from '../../streams/log/embedded/embedded-log.js';
import { MemoryLog } from '../../streams/log/memory/memory-log.js';
import { firstMark, jobAt } from '../contracts/queue.js';
import { add } from '../contracts/runtime.js';
import { scratchPaths } from '../contracts/scratch.js';
import { erasure, rideEvent, t0 } from '../contracts/view-events.js';
import { scratchFolder, storesIn, taskBench } from '../support/task-bench.js';

const freshPath = scratchPaths();
const runs = { seed: 13, numRuns: 25 };

const awkward = fc.constantFrom(...'\0/0:%\x7f\x80é王\ud7ff\ue000\ufeff\ufffd\uffff😀\u{10ffff}');
const anyCharacter = fc.oneof(awkward, fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }));

/** A long text and all its beginnings, so that some character lies across the end of any buffer. */
const ids = fc
  .tuple(fc.nat(60), fc.array(anyCharacter, { minLength: 20, maxLength: 32 }))
  .map(([padding, characters]) =>
    characters.map((_, at) => 'a'.repeat(padding) + characters.slice(0, at + 1).join('')),
  );

async function scanned(store: LocalStore, prefix: string) {
  const entries = [];
  for await (const entry of store.scan(prefix)) entries.push(entry);
  return entries;
}

test('a task store tells all keys apart, and scans them as the memory store does', async () => {
  const property = fc.asyncProperty(ids, fc.array(anyCharacter), async (long, short) => {
    const keys = [...new Set([...long, ...short])].map((id) => `rides/${id}`);
    const changes = keys.filter((_, at) => at % 3 > 0).map((key, at) => [key, `${at}`] as const);
    const [level, memory] = [await LevelLocalStore.open(freshPath()), new MemoryLocalStore()];
    for (const store of [level, memory]) await store.write([...changes, ['rides0/a', '0'], ['ride/s', '0']]);
    expect(keys.map((key) => level.get(key))).toEqual(keys.map((key) => memory.get(key)));
    expect(await scanned(level, 'rides')).toEqual(await scanned(memory, 'rides'));
    await level.close();
  });
  await fc.assert(property, runs);
});

test('a task finds every key again, after a restart and after a rebuild from the embedded log', async () => {
  const keys = [...new Set(fc.sample(ids, { ...runs, numRuns: 8 }).flat())];
  const directory = freshPath();
  const log = await openEmbeddedLog({ directory, sync: false });
  const bench = await taskBench(log);
  for (const more of [{}, {}, { openStore: storesIn(scratchFolder()) }]) {
    await bench.send(...keys.map(add));
    const task = await bench.start(more);
    await bench.drain(task);
    await task.close();
  }
  expect((await bench.said()).slice(-keys.length)).toEqual(keys.map((key) => `${key}=3 of ${keys.length}`));
  await log.close();
});

test('half of a surrogate pair is no id, and as a key is never taken for another', async () => {
  const bench = await taskBench(new MemoryLog());
  const halves = ['\ud800', '\udc00'];
  await bench.send(...['\ufffd', ...halves, '\ufffd'].map(add));
  await bench.drain(await bench.start());
  expect(await bench.said()).toEqual(['\ufffd=1 of 1', '\ufffd=2 of 1']);
  expect([(await bench.deadLetters()).length, halves.filter(isPersonId)]).toEqual([2, []]);
});

test("history lists and erases one rider's rides, and no other's", async () => {
  const property = fc.asyncProperty(ids, fc.nat(19), async (riderIds, erasedAt) => {
    const history = await openLevelHistoryView({ directory: freshPath(), sync: false });
    const events = riderIds.map((riderId, at) => rideEvent(`0-${at}`, 1, { riderId, status: 'completed' }));
    await history.apply(events);
    await history.apply([erasure('rider', riderIds[erasedAt] as string, t0 + 1)]);
    const pages = await Promise.all(riderIds.map((riderId) => history.rides({ riderId, limit: 50 })));
    expect(pages.map(({ items }) => items)).toEqual(
      events.map(({ ride }, at) => (at === erasedAt ? [] : [ride])),
    );
    await history.close();
  });
  await fc.assert(property, runs);
});

test('the delivery queue gives every job once, whatever its id and key', async () => {
  const property = fc.asyncProperty(ids, async (keys) => {
    const queue = await LevelQueue.open(freshPath());
    const jobs = keys.map((key, at) => ({ ...jobAt(0), id: key, origin: { ...jobAt(at).origin, key } }));
    const entries = jobs.map((job, offset) => ({ offset, job, letterId: offset }));
    await queue.enqueue([firstMark(0), { partition: 'rides/0', after: 0, entries, nextOffset: jobs.length }]);
    const leases = await queue.take(100);
    expect(leases.map(({ job }) => job)).toEqual(jobs);
    for (const lease of leases) {
      expect((await queue.state()).oldestPendingMs).toBe(lease.job.timeMs);
      await lease.settle('delivered');
    }
    expect(await queue.state()).toMatchObject({
      accounts: { delivered: jobs.length, pending: 0 },
      oldestPendingMs: null,
    });
    await queue.close();
  });
  await fc.assert(property, runs);
});
