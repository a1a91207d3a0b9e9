import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { attach, loadAttachment, retireOthers } from './attachments.js';
import { MemoryLog } from './log/memory/memory-log.js';
import { readTable } from './reading.js';

const kind = { topic: 'files', parse: (file: Buffer) => ({ file }) };
const [large, small] = [randomBytes(1_300_000), randomBytes(100)];

async function openLog() {
  const clock = { now: 0 };
  const log = new MemoryLog({ now: () => clock.now });
  await log.ensureTopics([
    { name: 'files', partitions: 1, retention: 'compact' },
    { name: 'inbox', partitions: 1, retention: { ms: 1e12 } },
  ]);
  const keys = async () => [...(await readTable(log, { topic: 'files', partition: 0 })).keys()];
  return { log, clock, keys };
}

test('a file comes back whole, is parsed once, and is not written twice', async () => {
  const { log } = await openLog();
  const [digest = ''] = await attach(log, 'files', [large, small]);
  await attach(log, 'files', [large]);
  const [one, other] = await Promise.all([1, 2].map(() => loadAttachment(log, kind, digest)));
  expect(one?.file.equals(large)).toBe(true);
  expect(other).toBe(one);
  expect((await log.bounds('files', 0)).end).toBe(4);
});

test('a file that lacks a chunk is an error until it is attached again', async () => {
  const { log } = await openLog();
  const [digest = ''] = await attach(log, 'files', [large]);
  await log.append([{ topic: 'files', partition: 0, key: `${digest}/1`, value: null }]);
  await expect(loadAttachment(log, kind, digest)).rejects.toThrow(/lacks all or part of/);
  await attach(log, 'files', [large]);
  expect((await loadAttachment(log, kind, digest)).file.equals(large)).toBe(true);
});

test('a replaced file is kept for as long as a record of its time is, however the clock steps', async () => {
  const { log, clock, keys } = await openLog();
  const input = () => log.append([{ topic: 'inbox', partition: 0, key: null, value: Buffer.of(1) }]);
  const [old = '', current = ''] = await attach(log, 'files', [large, small]);
  clock.now = 1e8;
  await input();
  for (const now of [1000, 2000, 1e9]) {
    clock.now = now;
    await retireOthers(log, 'files', [current], ['inbox']);
    expect(await keys()).toContain(`${old}/0`);
  }
  await input();
  log.dropBefore({ topic: 'inbox', partition: 0, offset: 1 });
  await retireOthers(log, 'files', [current], ['inbox']);
  expect(await keys()).toEqual([`${current}/0`]);
});

test('a file that was retired before it came into use is retired afresh when it is replaced', async () => {
  const { log, keys } = await openLog();
  const [digest = ''] = await attach(log, 'files', [small]);
  await retireOthers(log, 'files', [], ['inbox']);
  await retireOthers(log, 'files', [digest], ['inbox']);
  await log.append([{ topic: 'inbox', partition: 0, key: null, value: Buffer.of(1) }]);
  await retireOthers(log, 'files', [], ['inbox']);
  expect(await keys()).toContain(`${digest}/0`);
});
