import { expect, test, vi } from 'vitest';
import { MemoryLocalStore } from '../state/stores/memory-store.js';
import { patience } from '../test/contracts/log.js';
import { add } from '../test/contracts/runtime.js';
import { taskBench } from '../test/support/task-bench.js';
import { MemoryLog } from './log/memory/memory-log.js';
import { silentLogger } from './logger.js';
import { changelogTopic } from './names.js';

/** A task that has counted `a` once, and has stopped. */
async function afterOneAdd() {
  const [log, disk] = [new MemoryLog(), new MemoryLocalStore()];
  const bench = await taskBench(log);
  const openStore = async () => disk;
  await bench.send(add('a'));
  const task = await bench.start({ openStore });
  await bench.drain(task);
  await task.close();
  const reasons: unknown[] = [];
  const logger = {
    ...silentLogger,
    warn: ({ reason }: Record<string, unknown>) => reason && reasons.push(reason),
  };
  const logBadly = (key: string) =>
    log.append([{ topic: changelogTopic(bench.name), partition: 0, key, value: Buffer.from('{') }]);
  return { bench, disk, reasons, logBadly, run: () => bench.run({ openStore, logger }) };
}

test.each([
  ['counts/a', '{'],
  ['keys/a', 'tru'],
  ['checkpoint', '{"format":1,"inboxOffsed":1,"clockMs":0}'],
  ['stamp', '"'],
])('a local %s that cannot be read has the store rebuilt, and costs no record', async (key, json) => {
  const { bench, disk, reasons, run } = await afterOneAdd();
  await disk.write([[key, json]]);
  await bench.send(add('a'));
  await run();
  await vi.waitFor(async () => expect(await bench.said()).toEqual(['a=1 of 1', 'a=2 of 1']), patience);
  expect([reasons, await bench.deadLetters()]).toEqual([
    [expect.stringContaining('A stored value is damaged')],
    [],
  ]);
});

test('a value that the changelog holds too costs one rebuild, and then only the records that read it', async () => {
  const { bench, reasons, logBadly, run } = await afterOneAdd();
  await Promise.all([logBadly('counts/a'), logBadly('counts/b')]);
  await bench.send(add('a'), add('b'), add('c'));
  await run();
  await vi.waitFor(async () => expect(await bench.said()).toEqual(['a=1 of 1', 'c=1 of 2']), patience);
  expect([reasons.length, (await bench.deadLetters()).length]).toEqual([1, 2]);
});

test('if a start needs such a value, the task fails and says why', async () => {
  const { logBadly, run } = await afterOneAdd();
  await logBadly('keys/a');
  const runner = await run();
  await vi.waitFor(() => expect(runner.problem).toMatch(/is failed: .*The changelog holds it too/), patience);
});
