// The real program, with its wall clock stepped by libfaketime.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type ServerProcess, spawnServer } from '../support/cli.js';
import { fakeWall } from '../support/fake-wall.js';
import { scratchFolder } from '../support/task-bench.js';
import { callsTo, day, hour, patience, ready, readyBut, rules } from './clock-checks.js';

const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();

async function city(aheadSeconds = 0) {
  const folder = scratchFolder();
  const wall = fakeWall(folder);
  const settings = join(folder, 'rules.yaml');
  writeFileSync(settings, rules);
  const args = ['--data-dir', join(folder, 'data'), '--settings', settings, '--partitions', '1'];
  wall.set(aheadSeconds);
  let server: ServerProcess = await spawnServer(args, wall.env);
  onTestFinished(() => server.kill().then());

  return {
    wall,
    ...callsTo(() => server.url),
    logs: () => server.logs.join('\n'),
    async restart() {
      await server.kill();
      server = await spawnServer(args, wall.env);
    },
  };
}

test('with the wall clock back 10 minutes dispatch goes on, also after a restart, and says so', async () => {
  const { wall, call, ride, logs, readiness, restart } = await city();
  const first = await ride();
  expect(await readiness()).toEqual(ready);
  wall.set(-600);
  const second = await ride();
  expect(await readiness()).toEqual(readyBut(/clock is (9|10) minutes.* behind the log's time/));
  expect((await call('operator desk', 'GET /metrics')).body).toMatch(
    /hailstream_clock_offset_seconds\{clock="machine"\} -(5\d\d|600)/,
  );
  await expect.poll(logs, patience).toContain('clocks disagree');
  expect((await call('operator desk', 'POST /v1/clock/follow')).body.detail).toContain('cannot go back');

  await restart();
  const times = [first, second, await ride({ isQuoted: true })].map(({ requestedAt }) => requestedAt);
  expect(times).toEqual(times.toSorted());
  expect(await readiness()).toEqual(readyBut(/behind/));
});

test('with the wall clock forward an hour and back again dispatch goes on', async () => {
  const { wall, ride, logs, readiness } = await city();
  wall.set(hour);
  const during = await ride();
  wall.set(0);
  await ride();
  expect(Date.parse(during.requestedAt)).toBeLessThanOrEqual(Date.now());
  expect(await readiness()).toEqual(ready);

  wall.set(hour);
  expect(await readiness()).toEqual(
    readyBut(/1 hour ahead of the log's time, and the log follows it in 1\d minutes/),
  );
  await expect.poll(logs, patience).toContain('clocks disagree');
  wall.set(0);
  await expect.poll(logs, patience).toContain('clocks agree again');
});

test('a brief jump of 405 days, with a restart in it, drops no history or key and fires no booking', async () => {
  const { wall, call, ride, readiness, restart } = await city();
  const old = await ride();
  const booking = { pickup: { lat: 50, lng: 10 }, pickupAt: inSeconds(day) };
  const book = () => call('rider early', 'POST /v1/requests', booking, 'one-key');
  const { id } = (await book()).body;
  const timeline = async (rideId: string) =>
    (await call('operator desk', `GET /v1/requests/${rideId}/timeline`)).body.items;
  const story = await timeline(old.id);

  wall.set(405 * day);
  await timeline((await ride()).id);
  await restart();
  await timeline((await ride()).id);
  wall.set(0);

  expect(await timeline(old.id)).toEqual(expect.arrayContaining(story));
  expect(story.length).toBeGreaterThan(3);
  expect((await book()).body).toMatchObject({ id, status: 'scheduled' });
  expect((await call('rider early', `GET /v1/requests/${id}`)).body.status).toBe('scheduled');
  await ride();
  await expect.poll(readiness, patience).toEqual(ready);
});

test("a true correction is followed at an operator's word, and a restart remembers it", async () => {
  const { wall, call, ride, readiness, restart } = await city(-30 * day);
  wall.set(0);
  expect(await readiness()).toEqual(readyBut(/30 days ahead/));
  expect((await call('operator desk', 'POST /v1/clock/follow')).status).toBe(200);
  await restart();
  expect(await readiness()).toEqual(ready);
  const before = Date.now();
  expect(Date.parse((await ride()).requestedAt)).toBeGreaterThanOrEqual(before);
});

test('on data stamped 405 days ahead dispatch goes on, and a booking is refused, not sent a car today', async () => {
  const { wall, call, ride, readiness, restart } = await city(405 * day);
  await ride();
  wall.set(0);
  await restart();
  await ride();
  await ride({ isQuoted: true });
  expect(await readiness()).toEqual(readyBut(/40[45] days.* behind/));
  const booking = { pickup: { lat: 50, lng: 10 }, pickupAt: inSeconds(day) };
  expect(await call('rider early', 'POST /v1/requests', booking)).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining('cannot be booked') },
  });
});
