import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { FakeMachine } from '../../test/support/fake-machine.js';
import { MemoryLog } from '../log/memory/memory-log.js';
import { Ticker } from '../ticker.js';
import { clockToleranceMs } from './clock.js';
import { ClusterClock } from './cluster-clock.js';
import { thisMachine } from './machine.js';
import { Prober } from './prober.js';

const hourMs = 3_600_000;
const patience = { timeout: 60_000, interval: 5 };

function probe(machine: FakeMachine, { partition = 0, outMs = 0, backMs = 0, brokerErrorMs = 0 } = {}) {
  const sentAtMs = machine.steadyMs();
  const stampMs = (machine.trueMs += outMs) + brokerErrorMs;
  machine.trueMs += backMs;
  return { partition, stampMs, sentAtMs };
}

test("neither lag, idleness nor the machine's own wall clock makes true brokers seem wrong", () => {
  const delay = fc.oneof(fc.nat(30), fc.nat(1000), fc.nat(60_000));
  const step = fc.record({
    partition: fc.nat(3),
    outMs: delay,
    backMs: delay,
    idleMs: fc.nat(hourMs),
    wallErrorMs: fc.constantFrom(0, 700, -hourMs, 9720 * hourMs),
  });
  fc.assert(
    fc.property(fc.array(step, { minLength: 1 }), (steps) => {
      const machine = new FakeMachine();
      let clock: ClusterClock | undefined;
      for (const each of steps) {
        machine.wallErrorMs = each.wallErrorMs;
        const echo = probe(machine, each);
        (clock ??= new ClusterClock(machine, echo)).hear(echo);
        machine.trueMs += each.idleMs;
        expect(clock.isAheadOfStamps).toBe(false);
        expect(Math.abs(clock.brokersAheadMs())).toBeLessThanOrEqual(clockToleranceMs);
        if (clock.isMeasured) expect(Math.abs(clock.now() - machine.trueMs)).toBeLessThanOrEqual(1000);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a broker's leap is not followed unless a task has followed it, and is then slowly given back", () => {
  const machine = new FakeMachine();
  const clock = new ClusterClock(machine, probe(machine));
  clock.hear(probe(machine, { partition: 1, brokerErrorMs: hourMs }));
  expect([clock.now(), clock.brokersAheadMs()]).toEqual([machine.trueMs, hourMs]);
  clock.raiseTo(machine.trueMs + hourMs);
  clock.hear(probe(machine, { partition: 1 }));
  expect([clock.isAheadOfStamps, clock.brokersAheadMs()]).toEqual([true, -hourMs]);
  machine.trueMs += 10 * hourMs;
  expect([clock.isAheadOfStamps, clock.now()]).toEqual([false, machine.trueMs]);
});

test("processes learn the brokers' time, one another's tasks' time, and who has a sound wall clock", async () => {
  let brokerErrorMs = 0;
  const log = new MemoryLog({ now: () => Date.now() + brokerErrorMs });
  async function start(wallErrorMs: number, servesCalls: boolean) {
    const machine = { ...thisMachine, wallMs: () => Date.now() + wallErrorMs };
    const prober = await Prober.start({ log, machine, servesCalls, partitions: 2, everyMs: 200 });
    onTestFinished(() => prober.stop());
    return prober;
  }
  const [worker, astray] = [await start(0, false), await start(hourMs, true)];
  expect(astray.clock.now()).toBeLessThan(Date.now() + clockToleranceMs);
  const taskMs = Date.now() + 5 * hourMs;
  worker.clock.raiseTo(taskMs);
  await expect.poll(astray.clock.now, patience).toBeGreaterThanOrEqual(taskMs);
  expect(astray.knowsSoundReplica).toBe(false);

  const late = await start(0, true);
  expect(late.clock.now()).toBeGreaterThanOrEqual(taskMs);
  await expect.poll(() => astray.knowsSoundReplica, patience).toBe(true);

  // When it is the brokers that step, no replica may take another's earlier agreement for proof against itself.
  brokerErrorMs = -hourMs;
  await expect.poll(astray.clock.stampNow, patience).toBeLessThan(Date.now() - hourMs / 2);
  expect(astray.knowsSoundReplica).toBe(false);
});

test('one tick that was stamped an hour behind does not put off the next for an hour', async () => {
  const [nowMs, stampErrorMs] = [10 * hourMs, -hourMs];
  const log = new MemoryLog({ now: () => nowMs + stampErrorMs });
  const inbox = { topic: 'inbox', partition: 0 };
  await log.ensureTopics([{ name: 'inbox', partitions: 1, retention: { ms: hourMs } }]);
  const ticker = new Ticker(log, inbox, Buffer.of(0), () => nowMs);
  await ticker.send();
  const [{ records }] = await log.openReader([{ ...inbox, offset: 0 }]).poll(0);
  ticker.notice(records[0]);
  expect([ticker.dueAtMs(nowMs - 5000), ticker.dueAtMs(nowMs + 5000)]).toEqual([nowMs + 1000, nowMs + 6000]);
});
