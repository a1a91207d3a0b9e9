import { ClassicLevel } from 'classic-level';
import { afterAll, expect, test, vi } from 'vitest';
import { allPages, historyViewContract, story } from '../../../test/contracts/history-view.js';
import { scratchPaths } from '../../../test/contracts/scratch.js';
import { erasure, rideEvent, t0 } from '../../../test/contracts/view-events.js';
import { markerKey } from '../../stores/level-files/witness.js';
import { WitnessedLevel } from '../../stores/witnessed-level.js';
import { openLevelHistoryView } from './level-history-view.js';
import { dayMs } from './store.js';

const newDirectory = scratchPaths();
const shared = await openLevelHistoryView({ directory: newDirectory(), sync: false });
afterAll(() => shared.close());

historyViewContract('LevelDB', () => shared);

async function contentsOf(directory: string) {
  const level = new ClassicLevel(directory);
  const entries = await level.iterator({ gt: markerKey }).all();
  await level.close();
  return entries.map((entry) => entry.join(' '));
}

test('only the marker names an erased person, and it holds across a restart', async () => {
  const directory = newDirectory();
  const { driver, events } = story();
  for (const batch of [events, [erasure('driver', driver, t0 + 10)], events]) {
    const view = await openLevelHistoryView({ directory });
    await view.apply(batch);
    await view.close();
  }
  expect((await contentsOf(directory)).filter((entry) => entry.includes(driver))).toEqual([
    `erased/driver:${driver} ${t0 + 10}`,
  ]);
});

test('a history from before the lists by time gains them at the first query, without the erased', async () => {
  const directory = newDirectory();
  const ended = Array.from({ length: 1200 }, (_, n) =>
    rideEvent(`0-${n}`, 1, { riderId: n % 2 ? 'stayer' : 'leaver', requestedAt: t0 - n, endedAt: t0 + n }),
  );
  const before = await openLevelHistoryView({ directory, sync: false });
  await before.apply([...ended, erasure('rider', 'leaver', t0 + 5000)]);
  await before.close();
  const store = await WitnessedLevel.open<string>(directory);
  const later = (await store.level.keys().all()).filter((key) => /^time-lists|list\/endedAt/.test(key));
  await store.write(
    later.map((key) => [key, null]),
    true,
  );
  await store.close();

  const view = await openLevelHistoryView({ directory, sync: false });
  await view.apply([rideEvent('0-new', 1)]);
  const pages = await vi.waitFor(() => allPages(view, { timeField: 'endedAt', limit: 1000 }), 60_000);
  expect(pages.flat()).toEqual(ended.map(({ ride }) => ride.id).reverse());
  await view.close();
  expect((await contentsOf(directory)).filter((entry) => entry.includes('leaver'))).toHaveLength(1);
});

test('old rides stay until newer ones arrive, and then leave nothing behind', async () => {
  const directory = newDirectory();
  const view = await openLevelHistoryView({ directory, now: () => t0 + 999 * dayMs });
  const { id, events, last } = story();
  await view.apply(events);
  expect(await view.ride(id)).toEqual(last);
  await view.apply([rideEvent('0-new', 1, { requestedAt: t0 + 402 * dayMs })]);
  await view.close();
  expect((await contentsOf(directory)).filter((entry) => !entry.includes('0-new'))).toEqual([
    'format 1',
    'time-lists ',
  ]);
});

test('a rare filter gives short pages of bounded work, and still finds everything', async () => {
  const view = await openLevelHistoryView({ directory: newDirectory(), sync: false });
  const status = (n: number) => (n === 0 ? 'in_progress' : 'completed');
  await view.apply(
    Array.from({ length: 2500 }, (_, n) =>
      rideEvent(`0-${n}`, 1, { requestedAt: t0 + n, status: status(n) }),
    ),
  );
  expect(await allPages(view, { status: 'in_progress', limit: 10 })).toEqual([[], ['0-0']]);
  await view.close();
});

test('a failed write rejects, and its repeat goes to a new journal', async () => {
  const view = await openLevelHistoryView({ directory: newDirectory() });
  const { id, events } = story();
  vi.spyOn(ClassicLevel.prototype, 'batch').mockImplementationOnce(() => {
    throw new Error('No space left on device');
  });
  const opened = vi.spyOn(ClassicLevel.prototype, 'open');
  await expect(view.apply(events)).rejects.toThrow('No space');
  await view.apply(events);
  expect(opened).toHaveBeenCalledOnce();
  expect(await view.timeline(id)).toEqual(events);
  vi.restoreAllMocks();
  await view.close();
});

test('a folder in use, or of another format, is refused by name', async () => {
  const directory = newDirectory();
  const level = new ClassicLevel(directory);
  await level.put('format', '2');
  await expect(openLevelHistoryView({ directory })).rejects.toThrow(`${directory} cannot be opened`);
  await level.close();
  await expect(openLevelHistoryView({ directory })).rejects.toThrow('has format 2');
});
