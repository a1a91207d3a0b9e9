import { afterEach, expect, test, vi } from 'vitest';
import { firstMark, batch, queueContract } from '../../test/contracts/queue.js';
import { scratchPaths } from '../../test/contracts/scratch.js';
import { LevelQueue } from './level-queue.js';
import { openLevelStore } from './level-store.js';

const freshPath = scratchPaths();
afterEach(() => void vi.restoreAllMocks());

queueContract('LevelDB', () => {
  const directory = freshPath();
  return () => openLevelStore({ directory, logId: 'log' });
});

test('a clock that is set back hides no job', async () => {
  const queue = await LevelQueue.open(freshPath());
  await queue.enqueue([firstMark(0)]);
  await queue.enqueue([batch(0, 1)]);
  await queue.take(1);
  const earlierMs = Date.now() - 3_600_000;
  vi.spyOn(Date, 'now').mockReturnValue(earlierMs);
  await queue.enqueue([batch(1, 2)]);
  expect(await queue.take(5)).toHaveLength(1);
  await queue.close();
});

test('a job that is queued and retried while the wall clock is 405 days ahead is not held until then', async () => {
  const directory = freshPath();
  const aheadMs = Date.now() + 405 * 86_400_000;
  vi.spyOn(Date, 'now').mockReturnValue(aheadMs);
  let queue = await LevelQueue.open(directory);
  await queue.enqueue([firstMark(0)]);
  await queue.enqueue([batch(0, 1)]);
  const [lease] = await queue.take(1);
  vi.restoreAllMocks();
  await lease.retry(20, 1);
  await expect.poll(() => queue.take(1), { timeout: 60_000 }).toHaveLength(1);
  await queue.close();
  queue = await LevelQueue.open(directory);
  await expect.poll(() => queue.take(1), { timeout: 60_000 }).toHaveLength(1);
  await queue.close();
});

test('a recreated log does not meet the marks of the old one', async () => {
  const directory = freshPath();
  const marks = [];
  for (const logId of ['old', 'new']) {
    const store = await openLevelStore({ directory, logId });
    const queue = await store.open('hook', 1000);
    marks.push((await queue.state()).marks);
    await queue.enqueue([firstMark(500)]);
    await store.close();
  }
  expect(marks).toEqual([{}, {}]);
});
