import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { ClassicLevel } from 'classic-level';
import { expect, onTestFinished, test, vi } from 'vitest';
import { harms, tableIn } from '../../test/damage/harms.js';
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

test('a table that changes after this process wrote it is read again, and the store opens empty', async () => {
  const folder = scratchFolder();
  for (const key of ['rides/a', 'rides/b']) {
    const store = await LevelLocalStore.open(folder);
    await store.write([[key, randomBytes(1000).toString('hex')]]);
    await store.close();
  }
  const writtenAtMs = statSync(tableIn(folder)).ctimeMs;
  // A file's time moves in steps.
  for (let bit = 0; statSync(tableIn(folder)).ctimeMs === writtenAtMs; bit++)
    harms.flipped(tableIn(folder), 0.1 + (bit % 997) / 2000);
  const store = await LevelLocalStore.open(folder);
  onTestFinished(() => store.close());
  expect([store.damage, store.get('rides/b')]).toEqual([
    expect.stringContaining('fails its checksum'),
    undefined,
  ]);
});
