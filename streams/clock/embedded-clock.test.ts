import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FakeMachine } from '../../test/support/fake-machine.js';
import { EmbeddedClock } from './embedded-clock.js';

const [minuteMs, hourMs, dayMs] = [60_000, 3_600_000, 86_400_000];
const seeded = { seed: 1, numRuns: 300 };
const sizes = [1, 1500, 5000, 10 * minuteMs, hourMs, 2 * dayMs, 405 * dayMs];
const errors = fc.constantFrom(0, ...sizes, ...sizes.map((ms) => -ms));

/** A server that stamps a record whenever it reads its clock. */
class Server {
  readonly machine = new FakeMachine();
  clock = new EmbeddedClock(this.machine, { newestMs: null, note: undefined });

  get errorMs() {
    return this.clock.now() - this.machine.trueMs;
  }

  run(ms: number, stepMs = ms / 20) {
    this.clock.now();
    for (let left = ms; left > 0; left -= Math.ceil(stepMs)) {
      this.machine.trueMs += Math.min(left, Math.ceil(stepMs));
      this.clock.now();
    }
  }

  restart(meanwhile: (machine: FakeMachine) => unknown) {
    const note = this.clock.note();
    meanwhile(this.machine);
    this.clock = new EmbeddedClock(this.machine, { newestMs: note.timeMs, note });
  }
}

test('whatever the wall clock does, through restarts, time never goes back or runs below nine tenths', () => {
  const step = fc.record({
    errorMs: errors,
    ms: fc.constantFrom(0, 7, 3000, 20 * minuteMs, 7 * hourMs),
    event: fc.constantFrom('none', 'none', 'sleep', 'restart', 'reboot'),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const server = new Server();
      for (const { errorMs, ms, event } of steps) {
        const beforeMs = server.clock.now();
        server.machine.wallErrorMs = errorMs;
        if (event === 'sleep') server.machine.sleep(ms);
        if (event === 'restart') server.restart((machine) => (machine.trueMs += ms));
        if (event === 'reboot') server.restart((machine) => machine.reboot(ms));
        server.run(ms);
        expect(server.clock.now() - beforeMs).toBeGreaterThanOrEqual(Math.max(0, 0.9 * ms - 1));
        expect(server.clock.certainMs()).toBeLessThanOrEqual(
          Math.min(server.clock.now(), server.machine.wallMs()),
        );
      }
    }),
    seeded,
  );
});

test('with a true wall clock it is that clock, through sleep, restarts and up to a week without power', () => {
  const step = fc.tuple(fc.constantFrom('run', 'sleep', 'restart', 'reboot'), fc.nat(7 * dayMs));
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const server = new Server();
      for (const [event, ms] of steps) {
        if (event === 'run') server.run(ms);
        if (event === 'sleep') server.machine.sleep(ms);
        if (event === 'restart') server.restart((machine) => (machine.trueMs += 100 * ms));
        if (event === 'reboot') server.restart((machine) => machine.reboot(ms));
        expect([server.errorMs, server.clock.followsInMs]).toEqual([0, null]);
      }
    }),
    seeded,
  );
});

test('a leap that ends within its hold leaves no trace, even with a restart in it', () => {
  const leaps = fc.integer({ min: 15 * minuteMs, max: 5000 * dayMs });
  fc.assert(
    fc.property(leaps, fc.nat(7 * minuteMs), (leapMs, halfMs) => {
      const server = new Server();
      server.machine.wallErrorMs = leapMs;
      server.run(halfMs);
      server.restart((machine) => (machine.trueMs += 5000));
      server.run(halfMs);
      expect(server.errorMs).toBe(0);
      server.machine.wallErrorMs = 0;
      expect([server.errorMs, server.clock.followsInMs]).toEqual([0, null]);
    }),
    seeded,
  );
});

test.each([
  [5000, 5000],
  [hourMs, 15 * minuteMs],
  [7 * dayMs, 15 * minuteMs],
  [405 * dayMs, 6 * hourMs],
])('a leap of %i ms is followed when it has lasted %i ms', (leapMs, holdMs) => {
  const server = new Server();
  server.machine.wallErrorMs = leapMs;
  server.run(holdMs - 1);
  expect([server.errorMs, server.clock.followsInMs]).toEqual([0, 1]);
  server.run(1);
  expect(server.errorMs).toBe(leapMs);
});

test('small steps during a hold do not put it off', () => {
  const server = new Server();
  for (let minutes = 0; minutes < 15; minutes++) {
    server.machine.wallErrorMs = hourMs + 5000 * minutes;
    server.run(minuteMs);
  }
  expect(server.clock.now()).toBe(server.machine.wallMs());
});

test('a wall clock up to a day behind is met in ten times as long, and one further behind slows nothing', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 3 * dayMs }), (behindMs) => {
      const server = new Server();
      server.machine.wallErrorMs = -behindMs;
      server.run(10 * behindMs + 10);
      expect(server.errorMs).toBe(behindMs <= dayMs ? -behindMs : 0);
    }),
    seeded,
  );
});

test('after a reboot a gap of over a week is held like a leap, and a shorter one deletes nothing at first', () => {
  const server = new Server();
  const stoppedAtMs = server.clock.now();
  server.restart((machine) => machine.reboot(405 * dayMs));
  expect([server.clock.now(), server.clock.followsInMs]).toEqual([stoppedAtMs, 6 * hourMs]);
  server.clock.followWall();
  expect(server.errorMs).toBe(0);

  server.restart((machine) => machine.reboot(6 * dayMs));
  expect(server.clock.now() - server.clock.certainMs()).toBe(6 * dayMs);
  server.run(15 * minuteMs);
  expect(server.clock.certainMs()).toBe(server.machine.trueMs);
});
