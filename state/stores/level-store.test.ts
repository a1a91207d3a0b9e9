import { ClassicLevel } from 'classic-level';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../test/support/task-bench.js';
import { LevelLocalStore } from './level-store.js';

test('the range that a start scans is compacted as it changes, and no other', async () => {
  const compactRange = vi.spyOn(ClassicLevel.prototype, 'compactRange');
  const store = await LevelLocalStore.open(scratchFolder());
  onTestFinished(() => store.close().finally(() => compactRange.mockRestore()));
  store.keepScanQuick('timers');
  const remove = (prefix: string) =>
    store.write(Array.from({ length: 600 }, (_, at) => [`${prefix}/${at}`, null]));

  await remove('rides');
  expect(compactRange).not.toHaveBeenCalled();
  await remove('timers');
  await compactRange.mock.results[0]?.value;
  await remove('timers');
  expect(compactRange.mock.calls).toEqual([['timers/', 'timers0']]);
});
