import { randomBytes } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import fc from 'fast-check';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { logContract, patience, readToEnd, record, texts } from '../../../test/contracts/log.js';
import { scratchPaths } from '../../../test/contracts/scratch.js';
import { FakeMachine } from '../../../test/support/fake-machine.js';
import { PositionLostError } from '../errors.js';
import type { TopicSpec } from '../log.js';
import { MemoryLog } from '../memory/memory-log.js';
import { Database } from './database.js';
import { openEmbeddedLog } from './embedded-log.js';
import { TailCache } from './tail-cache.js';

const newDirectory = scratchPaths();
const dayMs = 86_400_000;
const topics: TopicSpec[] = [
  { name: 'events', partitions: 2, retention: { ms: 7 * dayMs } },
  { name: 'inbox', partitions: 1, retention: { ms: 7 * dayMs }, heldFor: 'tasks' },
  { name: 'changelog', partitions: 1, retention: 'compact' },
];

afterEach(() => void vi.restoreAllMocks());

logContract('embedded', () => openEmbeddedLog({ directory: newDirectory() }));

async function onClock(maxBytes?: number) {
  const directory = newDirectory();
  const open = () => openEmbeddedLog({ directory, now: () => world.nowMs, sync: false, maxBytes });
  const world = {
    directory,
    nowMs: 100 * dayMs,
    log: undefined as unknown as Awaited<ReturnType<typeof openEmbeddedLog>>,
    async restart() {
      await world.log.close();
      world.log = await open();
    },
    values: async (topic: string) => texts(await readToEnd(world.log, topic)),
  };
  world.log = await open();
  await world.log.ensureTopics(topics);
  onTestFinished(() => world.log.close());
  return world;
}

test('through restarts and clean-ups it reads as the memory log does', async () => {
  const write = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.option(fc.constantFrom(0, 9, 70_000))), {
    minLength: 1,
    maxLength: 4,
  });
  const step = fc.record({ write, passMs: fc.constantFrom(-5, 0, 5, dayMs / 2), restart: fc.boolean() });
  const state = (records: Awaited<ReturnType<typeof readToEnd>>) =>
    new Map(
      [...new Map(records.map((read) => [read.key, read]))]
        .filter(([, read]) => read.value)
        .map(([key, read]) => [key, read.offset]),
    );
  const outline = (records: Awaited<ReturnType<typeof readToEnd>>) =>
    records.map((read) => ({ ...read, value: read.value?.toString('latin1') }));
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 12, size: 'max' }), async (steps) => {
      const world = await onClock();
      const model = new MemoryLog({ now: () => world.nowMs });
      await model.ensureTopics(topics);
      for (const { write, passMs, restart } of steps) {
        world.nowMs += passMs;
        const records = write.flatMap(([key, size]) =>
          ['events', 'changelog'].map((topic) =>
            record(topic, 0, size === null ? null : key.repeat(size), key),
          ),
        );
        await Promise.all([world.log.append(records), model.append(records), world.log.cleanUp()]);
        if (restart) await world.restart();
      }
      const expected = await readToEnd(model, 'events');
      expect(outline(await readToEnd(world.log, 'events'))).toEqual(outline(expected));
      expect(state(await readToEnd(world.log, 'changelog'))).toEqual(
        state(await readToEnd(model, 'changelog')),
      );
      for (const timeMs of new Set(expected.flatMap((read) => [read.timeMs, read.timeMs + 1]))) {
        expect(await world.log.offsetAt('events', 0, timeMs)).toBe(await model.offsetAt('events', 0, timeMs));
      }
      await world.log.close();
    }),
    { seed: 7, numRuns: 20 },
  );
});

test('writes made at once share a batch, which no reader sees before it is durable', async () => {
  const { log } = await onClock();
  const { write } = Database.prototype;
  const seenEarly: unknown[] = [];
  const batches = vi.spyOn(Database.prototype, 'write').mockImplementation(async function (
    this: Database,
    changes,
  ) {
    await write.call(this, changes);
    seenEarly.push(...(await log.openReader([{ topic: 'events', partition: 0, offset: 0 }]).poll(0)));
  });
  const diskReads = vi.spyOn(Database.prototype, 'page');
  await Promise.all(['a', 'b', 'c'].map((value) => log.append([record('events', 0, value)])));
  expect(batches).toHaveBeenCalledOnce();
  expect(seenEarly).toEqual([]);
  expect(texts(await readToEnd(log, 'events'))).toEqual(['a', 'b', 'c']);
  expect(diskReads).not.toHaveBeenCalled();
});

test('a commit that failed but reached the disk is there when its successor opens', async () => {
  const world = await onClock();
  const { write } = Database.prototype;
  vi.spyOn(Database.prototype, 'write').mockImplementationOnce(async function (this: Database, changes) {
    await write.call(this, changes);
    throw new Error('sync failed');
  });
  await expect((await world.log.openWriter('task')).commit([record('events', 0, 'unknown')])).rejects.toThrow(
    'sync failed',
  );
  const next = await vi.waitFor(() => world.log.openWriter('task'), patience);
  expect(await world.values('events')).toEqual(['unknown']);
  await next.commit([record('events', 0, 'next')]);
  await world.restart();
  expect(await world.values('events')).toEqual(['unknown', 'next']);
});

test('age counts from the newest record, and spares state and what is unread', async () => {
  const world = await onClock();
  for (const value of ['a', 'b'])
    await world.log.append(topics.map(({ name }) => record(name, 0, value, value)));
  await world.log.savePositions('tasks', [{ topic: 'inbox', partition: 0, offset: 1 }]);
  world.nowMs += 30 * dayMs;
  await world.restart();
  await world.log.cleanUp();
  expect(await world.values('events')).toEqual(['a', 'b']);

  await world.log.append([record('events', 1, 'today')]);
  await world.log.cleanUp();
  await world.restart();
  expect(await world.log.bounds('events', 0)).toEqual({ start: 2, end: 2 });
  await expect(readToEnd(world.log, 'events', 0, 1)).rejects.toThrow(PositionLostError);
  expect(await world.values('inbox')).toEqual(['b']);
  expect(await world.values('changelog')).toEqual(['a', 'b']);
});

test('a clean-up that is asked for during another counts from the later time', async () => {
  const world = await onClock();
  await world.log.append([record('events', 0, 'old')]);
  world.nowMs += 30 * dayMs;
  await world.log.append([record('events', 1, 'today')]);
  world.nowMs -= 29 * dayMs;
  const first = world.log.cleanUp();
  world.nowMs += 29 * dayMs;
  await Promise.all([first, world.log.cleanUp()]);
  expect(await world.log.bounds('events', 0)).toEqual({ start: 1, end: 1 });
});

test('over its size the log drops its oldest records, and gives the space back', async () => {
  const world = await onClock(2_000_000);
  const noise = (topic: string, partition: number) => ({
    topic,
    partition,
    key: 'key',
    value: randomBytes(200_000),
  });
  await world.log.append([noise('inbox', 0), noise('changelog', 0)]);
  for (let round = 0; round < 30; round++, world.nowMs++)
    await world.log.append([noise('events', round < 25 ? 0 : 1)]);
  // Moves the records from the write buffer into tables, where those of a log at its real limit are.
  await world.restart();
  await world.log.cleanUp();
  await world.restart();
  expect(await world.log.bounds('events', 0)).toEqual({ start: 23, end: 25 });
  expect(await world.log.bounds('events', 1)).toEqual({ start: 0, end: 5 });
  expect(await world.log.bounds('inbox', 0)).toEqual({ start: 0, end: 1 });
  const sizes = readdirSync(world.directory).map((name) => statSync(join(world.directory, name)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(2_500_000);
});

test('compaction keeps last values for ever and deletions for a day, and the end never moves', async () => {
  const world = await onClock();
  for (const [key, value] of [
    ['a', '1'],
    ['b', '2'],
    ['a', '3'],
    ['b', null],
  ] as const) {
    await world.log.append([record('changelog', 0, value, key)]);
  }
  await world.log.cleanUp();
  expect(await world.values('changelog')).toEqual(['3', null]);
  world.nowMs += 400 * dayMs;
  await world.log.append([record('events', 0, 'today')]);
  await world.log.cleanUp();
  await world.restart();
  expect(await readToEnd(world.log, 'changelog')).toMatchObject([
    { key: 'a', offset: 2, timeMs: 100 * dayMs },
  ]);
  expect(world.log.endOffset('changelog', 0)).toBe(4);
});

test('the tail cache holds a bounded, unbroken run of the newest chunks', () => {
  const cache = new TailCache(10_000);
  const partition = {};
  for (let offset = 0; offset < 100; offset++) {
    cache.add(partition, { firstOffset: offset, nextOffset: offset + 1, bytes: Buffer.alloc(1000) });
  }
  expect(cache.from(partition, 89, Infinity)).toEqual([]);
  expect(cache.from(partition, 95, Infinity).map(({ firstOffset }) => firstOffset)).toEqual([
    95, 96, 97, 98, 99,
  ]);
});

test.each([
  ['format', /has format 2, .* reads format 1/],
  ['something', /not a Hailstream log/],
])('a database with a foreign %s is refused and left unlocked', async (key, message) => {
  const directory = newDirectory();
  const level = new ClassicLevel(directory);
  await level.put(key, '2');
  await level.close();
  await expect(openEmbeddedLog({ directory })).rejects.toThrow(message);
  await expect(openEmbeddedLog({ directory })).rejects.toThrow(message);
});

test.each([
  ['while it runs', null],
  ['at a restart', (machine: FakeMachine) => void (machine.trueMs += 5000)],
  ['at a reboot', (machine: FakeMachine) => machine.reboot(5000)],
])('a wall clock 405 days ahead %s stamps nothing and drops nothing', async (_when, whileStopped) => {
  const machine = new FakeMachine();
  const options = { directory: newDirectory(), machine, sync: false };
  let log = await openEmbeddedLog(options);
  onTestFinished(() => log.close());
  await log.ensureTopics(topics);
  await log.append([record('events', 0, 'before')]);
  machine.wallErrorMs = 405 * dayMs;
  if (whileStopped) {
    await log.close();
    whileStopped(machine);
    log = await openEmbeddedLog(options);
  }
  await log.append([record('events', 0, 'during')]);
  await log.cleanUp();
  const records = await readToEnd(log, 'events');
  expect(texts(records)).toEqual(['before', 'during']);
  expect(records[1].timeMs).toBeLessThanOrEqual(machine.trueMs);
});

test('a log that was stamped far ahead goes on from there, and keeps what the wall clock calls recent', async () => {
  const machine = new FakeMachine();
  const directory = newDirectory();
  let nowMs = machine.trueMs;
  let log = await openEmbeddedLog({ directory, now: () => nowMs });
  onTestFinished(() => log.close());
  await log.ensureTopics(topics);
  await log.append([record('events', 0, 'before')]);
  nowMs += 405 * dayMs;
  await log.append([record('events', 0, 'during')]);
  await log.close();

  log = await openEmbeddedLog({ directory, machine });
  machine.trueMs += 1000;
  await log.append([record('events', 0, 'after')]);
  await log.cleanUp();
  const times = (await readToEnd(log, 'events')).map(({ timeMs }) => timeMs - nowMs);
  expect(times).toEqual([-405 * dayMs, 0, 1000]);
});

test('a log that a simulation stamped years ago goes on at the present time', async () => {
  const world = await onClock();
  await world.log.append([record('events', 0, 'simulated')]);
  await world.log.close();
  const machine = new FakeMachine();
  world.log = await openEmbeddedLog({ directory: world.directory, machine });
  expect(world.log.clock.now()).toBe(machine.trueMs);
});
