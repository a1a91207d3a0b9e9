import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { Governor, leastPerSecond } from './governor.js';
import { InboxLag } from './inbox-lag.js';
import { TokenBucket } from './token-bucket.js';
import { Turnstile } from './turnstile.js';

// Tests move the steady clock by setting the system's.
vi.mock('../../streams/clock/machine.js', () => ({ steadyMs: () => Date.now() }));

const t0 = 1_000_000;

afterEach(() => void vi.useRealTimers());

test('a bucket gives its burst at once, then its rate, and says how long to wait', () => {
  const bucket = new TokenBucket({ perSecond: 4, burst: 2 });
  expect([0, 0, 0, 125, 250, 250].map((ms) => bucket.take(t0 + ms))).toEqual([0, 0, 250, 125, 0, 250]);
  expect([1, 2, 3].map(() => bucket.take(t0 + 60_000))).toEqual([0, 0, 250]);
});

function shedAt(lag: InboxLag, ms: number) {
  const kinds = ['heartbeat', 'quote', 'request', 'command'] as const;
  // Twice, since the first may be the one a second that always passes.
  return kinds.filter((kind) => !(lag.admits(kind, t0 + ms) && lag.admits(kind, t0 + ms)));
}

const newLane = () => new InboxLag({ heartbeat: 2000, quote: 3000, request: 3000, command: 15_000 });

test('a silent task costs heartbeats first, then quotes and requests, and other commands last', () => {
  const lag = newLane();
  lag.sent(t0);
  expect([1999, 2000, 3000, 15_000].map((ms) => shedAt(lag, ms))).toEqual([
    [],
    ['heartbeat'],
    ['heartbeat', 'quote', 'request'],
    ['heartbeat', 'quote', 'request', 'command'],
  ]);
  expect([15_999, 16_000].map((ms) => lag.admits('request', t0 + ms))).toEqual([false, true]);
  lag.answered(10, t0 + 16_010);
  expect(shedAt(lag, 16_010)).toEqual([]);
});

test('neither a very late answer nor a lost one sheds for ever', () => {
  const lag = newLane();
  lag.answered(3_600_000, t0);
  expect([shedAt(lag, 4999).length, shedAt(lag, 5000).length]).toEqual([4, 0]);
  lag.sent(t0 + 5000);
  expect(shedAt(lag, 35_001)).toEqual([]);
  lag.sent(t0 + 40_000);
  expect(shedAt(lag, 40_001)).toEqual([]);
});

test('a turnstile admits in order, a few in each turn, and turns away those who waited too long', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: t0 });
  const turnstile = new Turnstile(3, 1000, () => 2);
  const outcomes: string[] = [];
  const join = (name: string) =>
    void turnstile.enter().then((isIn) => outcomes.push(isIn ? name : `not ${name}`));
  ['a', 'b', 'c', 'd', 'e'].forEach(join);
  expect(turnstile.length).toBe(3);
  await nextTurn();
  vi.setSystemTime(t0 + 600);
  expect([turnstile.length, turnstile.standstillMs(t0 + 600)]).toEqual([2, 600]);
  turnstile.leave();
  join('f');
  vi.setSystemTime(t0 + 1200);
  turnstile.leave();
  await nextTurn();
  expect(outcomes).toEqual(['a', 'b', 'c', 'd', 'not e', 'f']);
});

test('a line that has overflowed is kept short until nobody has been turned away for a while', () => {
  vi.useFakeTimers({ toFake: ['Date'], now: t0 });
  const turnstile = new Turnstile(2, 1000, () => 100);
  const joins = (ms: number) => turnstile.hasRoom(4, t0 + ms) && Boolean(turnstile.enter());
  expect(Array.from({ length: 7 }, () => joins(0))).toEqual([...Array(6).fill(true), false]);
  turnstile.leave();
  expect([turnstile.length, joins(900)]).toEqual([3, false]);
  turnstile.leave();
  turnstile.leave();
  expect([joins(1800), joins(1800)]).toEqual([true, false]);
  expect([joins(2800), joins(2800), joins(2800)]).toEqual([true, true, false]);
});

test('a pace below one lets the first in at once, and the rest some turns apart', async () => {
  const turnstile = new Turnstile(10, 60_000, () => 0.25);
  for (let joined = 0; joined < 3; joined++) void turnstile.enter();
  const lengths = [turnstile.length];
  while (turnstile.length > 0) lengths.push(await nextTurn().then(() => turnstile.length));
  expect(lengths).toEqual([2, 2, 2, 2, 1, 1, 1, 1, 0]);
});

test('a line that is ahead of its pace rests, and moves on by itself', () => {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout'], now: t0 });
  const share = new TokenBucket({ perSecond: 10, burst: 2 });
  const turnstile = new Turnstile(
    10,
    60_000,
    () => 100,
    () => share.take(Date.now()),
  );
  for (let joined = 0; joined < 4; joined++) void turnstile.enter();
  const lengthAfter = (ms: number) => (vi.advanceTimersByTime(ms), turnstile.length);
  expect([0, 99, 1, 100].map(lengthAfter)).toEqual([2, 2, 1, 0]);
});

/** Requests let in during the last of six seconds, when each keeps the loop busy for 2 ms. */
function governed(demand: Record<string, number>, otherWork: number, maxBusyShare = 0.75) {
  let [nowMs, busyMs, readAtMs] = [t0, 0, t0];
  const governor = new Governor(maxBusyShare, () => {
    const share = Math.min(1, otherWork + busyMs / Math.max(1, nowMs - readAtMs));
    [busyMs, readAtMs] = [0, nowMs];
    return share;
  });
  const entered: Record<string, number> = {};
  for (; nowMs < t0 + 6000; nowMs++) {
    for (const [market, perSecond] of Object.entries(demand)) {
      if (nowMs % (1000 / perSecond) !== 0) continue;
      // What a cell's limit refuses, before the governor is asked.
      for (let refused = 0; market === 'crowd' && refused < 2; refused++) governor.noteRefusal();
      if (governor.take(market, nowMs) > 0) continue;
      busyMs += 2;
      if (nowMs >= t0 + 5000) entered[market] = (entered[market] ?? 0) + 1;
    }
  }
  return entered;
}

test('a crowd gets what the loop can spare, and a smaller market all that it asks', () => {
  const { crowd, town } = governed({ crowd: 1000, town: 50 }, 0.25);
  expect(town).toBe(50);
  expect(crowd).toBeGreaterThan(190);
  expect(crowd).toBeLessThan(210);
});

test('nobody is held back while the loop has time, may be wholly busy, or refuses few', () => {
  expect(governed({ crowd: 250, town: 50 }, 0.05)).toEqual({ crowd: 250, town: 50 });
  expect(governed({ city: 500 }, 1)).toEqual({ city: 500 });
  expect(governed({ crowd: 1000 }, 0.5, 1)).toEqual({ crowd: 1000 });
});

test('a loop that other work saturates still takes some requests', () => {
  expect(governed({ crowd: 100 }, 1)).toEqual({ crowd: leastPerSecond });
});
