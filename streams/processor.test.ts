import { expect, test } from 'vitest';
import { type CounterMessage, counterTopology, jsonCodec } from '../test/support/counter.js';
import { TestDriver } from './test-driver.js';

function counter() {
  const { topology, inbox, said } = counterTopology();
  const driver = new TestDriver({ topologies: [topology], codec: jsonCodec });
  const send = (...messages: CounterMessage[]) => messages.forEach((message) => driver.send(inbox, message));
  return { driver, send, said: () => driver.read(said).map(({ text }) => text), topology };
}

test('a topology describes itself', () => {
  expect(counter().topology.describe().split('\n')).toEqual([
    'counter',
    '  source: counter.inbox',
    '  stores: counts (durable), keys (resident), seenAt (volatile)',
    '  records: Add, Count, Remove, Alarm, Ask',
    '  frames: Seen',
    '  timers: alarm',
    '  sinks: counter.said',
  ]);
});

test('due timers fire in order, before the record that moved the clock', () => {
  const { driver, send, said } = counter();
  send({ type: 'Alarm', key: 'c', afterMs: 20 }, { type: 'Alarm', key: 'b', afterMs: 20 });
  send({ type: 'Alarm', key: 'z', afterMs: 10 }, { type: 'Alarm', key: 'later', afterMs: 99 });
  driver.now += 50;
  send({ type: 'Add', key: 'a' });
  expect(said()).toEqual(['alarm z', 'alarm b', 'alarm c', 'a=1 of 1']);
});

test('the clock does not follow an append time that goes backwards', () => {
  const { driver, send, said } = counter();
  send({ type: 'Tick' });
  driver.now -= 1000;
  send({ type: 'Alarm', key: 'a', afterMs: 10 });
  driver.advance(1009);
  expect(said()).toEqual([]);
  driver.advance(1);
  expect(said()).toEqual(['alarm a']);
});

test('a handler that throws leaves nothing but a dead letter with its raw bytes', () => {
  const { driver, send, said } = counter();
  const bad = { type: 'Add', key: 'b', fail: true } as const;
  send(
    { type: 'Add', key: 'a' },
    bad,
    { type: 'Ask', key: 'b' },
    { type: 'Add', key: 'a' },
    { type: 'Add', key: 'b' },
  );
  expect(said()).toEqual(['a=1 of 1', 'b unseen', 'a=2 of 1', 'b=1 of 2']);
  expect(driver.deadLetters()).toMatchObject([
    {
      value: jsonCodec.encode(bad),
      headers: {
        'dlq.topic': 'counter.inbox',
        'dlq.offset': '1',
        'dlq.error': 'told to fail',
        source: 'counter/0@1',
      },
    },
  ]);
});

test('one bad item does not cost its frame', () => {
  const { driver, send, said } = counter();
  send({ type: 'Seen', items: ['a', 'bad', 'b'] });
  send(...['a', 'bad', 'b'].map((key) => ({ type: 'Ask', key }) as const));
  expect(said()).toEqual(['a seen', 'bad unseen', 'b seen']);
  expect(driver.deadLetters().map(({ value }) => String(value))).toEqual(['{"type":"Seen","items":["bad"]}']);
});

test('a timer that throws becomes one dead letter, which fires it again when sent back', () => {
  const { driver, send, said } = counter();
  send({ type: 'Alarm', key: 'bad', afterMs: 10 });
  driver.advance(1000);
  expect(said()).toEqual([]);
  send({ type: 'Add', key: 'mended' });
  for (const letter of driver.deadLetters()) driver.sendRaw({ ...letter, topic: 'counter.inbox' });
  expect(said()).toEqual(['mended=1 of 1', 'alarm bad']);
});

test('a timer that throws again when sent back can be sent back once more', () => {
  const { driver, send, said } = counter();
  const sendBackLatest = () =>
    driver.sendRaw({ ...driver.deadLetters().at(-1), topic: 'counter.inbox' } as never);
  send({ type: 'Alarm', key: 'bad', afterMs: 10 });
  driver.advance(1000);
  sendBackLatest();
  send({ type: 'Add', key: 'mended' });
  sendBackLatest();
  expect(said()).toEqual(['mended=1 of 1', 'alarm bad']);
});

test('a refill brings back recent volatile state, and stores nothing', async () => {
  const { driver, send, said } = counter();
  send({ type: 'Seen', items: ['old'] });
  driver.advance(61_000);
  send({ type: 'Seen', items: ['new'] });
  await driver.restart('counter');
  send({ type: 'Ask', key: 'old' }, { type: 'Ask', key: 'new' }, { type: 'Add', key: 'sightings' });
  expect(said()).toEqual(['old unseen', 'new seen', 'sightings=3 of 1']);
});
