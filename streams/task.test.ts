import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { add, runtimeContract } from '../test/contracts/runtime.js';
import { scratchFolder, storesIn, taskBench } from '../test/support/task-bench.js';
import { openEmbeddedLog } from './log/embedded/embedded-log.js';
import { MemoryLog } from './log/memory/memory-log.js';
import { chunkLabel } from './snapshots.js';

const directory = await mkdtemp(join(tmpdir(), 'hailstream-test-'));
afterAll(() => rm(directory, { recursive: true, force: true }));

runtimeContract('the memory log', async () => new MemoryLog({ commitMarkers: true }));
runtimeContract('the embedded log', () => openEmbeddedLog({ directory }));

async function onVirtualClock() {
  const clock = { ms: Date.UTC(2026, 0, 1) };
  const now = () => clock.ms;
  const log = new MemoryLog({ now });
  return { clock, now, log, bench: await taskBench(log) };
}

test('a local store older than the tombstones is rebuilt, so a deleted key stays deleted', async () => {
  const { clock, now, log, bench } = await onVirtualClock();
  await bench.send(add('a'));
  const first = await bench.start({ now });
  await bench.drain(first);
  await first.close();
  await bench.send({ type: 'Remove', key: 'a' });
  await bench.drain(await bench.start({ now, openStore: storesIn(scratchFolder()) }));
  clock.ms += 25 * 3_600_000;
  log.compact();

  await bench.send(add('b'));
  await bench.drain(await bench.start({ now }));
  expect((await bench.said()).at(-1)).toBe('b=1 of 1');
});

test('a command is committed at once, and what frames store within 100 ms', async () => {
  const { clock, now, log, bench } = await onVirtualClock();
  const task = await bench.start({ now });
  const logged = () => log.endOffset(`${bench.name}.changelog`, 0);
  const atStart = logged();
  await bench.send({ type: 'Seen', items: ['a'] });
  await task.step(0);
  expect([logged(), task.dueAtMs]).toEqual([atStart, clock.ms + 100]);
  await bench.send(add('a'));
  await task.step(0);
  expect(await bench.said()).toEqual(['a=1 of 1']);
});

test('the last position before a lull is reported too, so that retention can pass it', async () => {
  const { clock, now, log, bench } = await onVirtualClock();
  const task = await bench.start({ now });
  const saved = async () => (await log.loadPositions(bench.name, [`${bench.name}.inbox`]))[0]?.offset;
  await bench.send(add('a'));
  await bench.drain(task);
  expect(await saved()).toBe(0);
  clock.ms = task.dueAtMs;
  await task.step(0);
  expect([await saved(), task.dueAtMs]).toEqual([1, Infinity]);
});

test("a log whose clock is behind this machine's gets no storm of ticks", async () => {
  const { clock, bench } = await onVirtualClock();
  const task = await bench.start({ now: () => clock.ms + 5000 });
  await bench.send({ type: 'Alarm', key: 'x', afterMs: 1000 });
  for (const until = clock.ms + 1100; clock.ms < until; clock.ms += 10) await task.step(0);
  expect(await bench.said()).toEqual(['alarm x']);
  expect(await bench.records(`${bench.name}.inbox`)).toHaveLength(3);
});

test('snapshots come every ten minutes, but never outweigh the inbox', async () => {
  const { clock, now, bench } = await onVirtualClock();
  const task = await bench.start({ now });
  const after = async (minutes: number, ...keys: string[]) => {
    clock.ms += minutes * 60_000;
    await bench.send(...keys.map(add));
    await bench.drain(task);
    await task.flush();
    return (await bench.records(`${bench.name}.snapshots`)).map(chunkLabel).filter(({ last }) => last).length;
  };
  const many = Array.from({ length: 200 }, (_, index) => `key ${index}`);
  expect([
    await after(0, ...many),
    await after(11, 'one'),
    await after(0, ...many),
    await after(9, ...many),
  ]).toEqual([2, 2, 3, 3]);
});

describe('a start', () => {
  async function withDurableState() {
    const { clock, now, log, bench } = await onVirtualClock();
    const task = await bench.start({ now });
    const keys = Array.from({ length: 900 }, (_, index) => `${index}`.padEnd(1000, '.'));
    await bench.send(...keys.map((key) => ({ type: 'Count', key }) as const));
    await bench.drain(task);
    while (task.dueAtMs <= now()) await task.step(0);
    await bench.send(...keys.map((key) => ({ type: 'Count', key }) as const));
    await bench.drain(task);
    await task.close();
    const topic = `${bench.name}.snapshots`;
    /** Starts a task, takes some steps and drops it. Gives the chunks that it wrote before and after starting. */
    async function restart(options = {}, steps = 10) {
      const from = log.endOffset(topic, 0);
      const chunks = async () => (await bench.records(topic)).filter(({ offset }) => offset >= from).length;
      const next = await bench.start({ now, ...options });
      const atStart = await chunks();
      for (let step = 0; step < steps; step++) await next.step(0);
      await next.close();
      return [atStart, (await chunks()) - atStart];
    }
    return { clock, log, bench, restart };
  }

  test('is one commit, however much is on disk, and no whole snapshot follows it', async () => {
    const { restart } = await withDurableState();
    expect([await restart(), await restart()]).toEqual([
      [1, 0],
      [1, 0],
    ]);
  });

  test('by new code is followed by a whole snapshot, at each start until one is finished', async () => {
    const { restart } = await withDurableState();
    const newer = { codeVersion: 'newer' };
    expect([await restart(newer, 2), await restart(newer), await restart(newer)]).toEqual([
      [1, 2],
      [1, 4],
      [1, 0],
    ]);
  });

  test.each(['snapshots', 'inbox'])(
    'is followed by one if retention has cut the %s after the last',
    async (cut) => {
      const { log, bench, restart } = await withDurableState();
      log.dropBefore({
        topic: `${bench.name}.${cut}`,
        partition: 0,
        offset: log.endOffset(`${bench.name}.${cut}`, 0),
      });
      expect([await restart(), await restart()]).toEqual([
        [1, 4],
        [1, 0],
      ]);
    },
  );

  test('every few minutes does not put the periodic snapshot off', async () => {
    const { clock, bench, restart } = await withDurableState();
    const written = [];
    for (let round = 0; round < 3; round++) {
      clock.ms += 4 * 60_000;
      await bench.send({ type: 'Count', key: 'a' }, { type: 'Ask', key: 'a' });
      written.push((await restart())[1]);
    }
    expect(written).toEqual([0, 0, 4]);
  });
});
