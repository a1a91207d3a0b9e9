// These drive the program, so that HAILSTREAM_PROGRAM can show them failing on a release.
import { cpSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { readRecords } from '../../state/stores/level-files/records.js';
import { scratchPaths } from '../contracts/scratch.js';
import { timesSquare } from '../contracts/view-events.js';
import { runCli, spawnServer } from '../support/cli.js';
import { testToken } from '../support/embedded.js';
import { type Booking, bookMany, cancelAll, riderAt } from './bookings.js';
import { contentsOf, harms, journalIn } from './harms.js';

const freshPath = scratchPaths();

async function serve(dataDir: string, ...flags: string[]) {
  const server = await spawnServer(['--data-dir', dataDir, '--partitions', '1', ...flags]);
  onTestFinished(async () => void (await server.kill()));
  return server;
}

const request = (url: string, riderId: string) =>
  riderAt(url, riderId).settle('POST', '/v1/requests', { body: { pickup: timesSquare }, key: 'k' });

test('after a restart, a rider whose id is long and not ASCII has one ride, and is found by an erasure', async () => {
  const [dataDir, riderId] = [freshPath(), `x${'王'.repeat(20)}`];
  const first = await serve(dataDir);
  const ride = (await request(first.url, riderId)).body;
  await first.stop();

  const { url } = await serve(dataDir);
  expect((await request(url, riderId)).body.id).toBe(ride.id);
  expect(await cancelAll(url, [{ riderId, id: ride.id }])).toEqual([200]);
  const erased = await fetch(`${url}/v1/riders/${encodeURIComponent(riderId)}`, {
    method: 'DELETE',
    headers: { authorization: `Bearer ${await testToken('operator', 'desk', 'admin')}` },
  });
  expect(erased.ok).toBe(true);
  // The task has forgotten the rider's key, so the same call is now a new ride.
  expect((await request(url, riderId)).body).toMatchObject({
    id: expect.not.stringMatching(ride.id),
    status: 'searching',
  });
});

test("a rider whose id is another's and one more character is not taken for that one", async () => {
  const [dataDir, shorter] = [freshPath(), 'a'.repeat(52)];
  const first = await serve(dataDir);
  expect((await request(first.url, shorter)).status).toBe(201);
  await first.stop();
  expect((await request((await serve(dataDir)).url, `${shorter}王`)).status).toBe(201);
});

const original = freshPath();
const bookings: Booking[] = [];

// The second run leaves the first one's bookings in tables, and its own in journals.
beforeAll(async () => {
  for (const [run, count] of [10, 60].entries()) {
    const server = await spawnServer(['--data-dir', original, '--partitions', '1']);
    try {
      bookings.push(...(await bookMany(server.url, `run${run}`, count)));
    } finally {
      await server.kill();
    }
  }
});

function copyOfData(): string {
  const dataDir = freshPath();
  cpSync(original, dataDir, { recursive: true, filter: (path) => !path.endsWith('.sock') });
  return dataDir;
}

test("a flipped bit in a task store's journal has the store rebuilt, and said so", async () => {
  const dataDir = copyOfData();
  harms.flipped(journalIn(join(dataDir, 'tasks/0/rides-0')), 0.1);
  const { url, logs } = await serve(dataDir);
  expect(await cancelAll(url, bookings)).toEqual(bookings.map(() => 200));
  expect(logs.join('\n')).toMatch(
    /"topology":"rides".*journal \d+\.log is damaged.*rebuilding the task's store/,
  );
});

function cutBetweenRecords(path: string): void {
  const { records } = readRecords(readFileSync(path));
  truncateSync(path, records[records.length >> 1]?.end);
}

test.each<[string, (log: string) => void, RegExp]>([
  ['its journal is cut', (log) => harms.cut(journalIn(log)), /journal \d+\.log is cut short/],
  [
    'its journal is cut between records',
    (log) => cutBetweenRecords(journalIn(log)),
    /journal \d+\.log is cut short/,
  ],
  ['its journal is damaged', (log) => harms.flipped(journalIn(log)), /journal \d+\.log is damaged at byte/],
  ['its journal is removed', (log) => harms.removed(journalIn(log)), /journal \d+\.log, .* is missing/],
  ['its CURRENT is removed', (log) => harms.removed(join(log, 'CURRENT')), /CURRENT is missing/],
  ['its folder is removed', harms.removed, /log: its files are missing/],
])('the log is refused, with nothing touched, if %s', async (_name, harm, cause) => {
  const dataDir = copyOfData();
  harm(join(dataDir, 'log'));
  const before = contentsOf(dataDir);
  const refusal = await serve(dataDir).then(() => 'It started.', String);
  expect(refusal).toMatch(cause);
  expect(refusal).toMatch(/exited with 1[^]*hailstream restore[^]*--accept-lost-data.* loses /);
  expect(contentsOf(dataDir)).toEqual(before);
});

test('commands that open the log by themselves refuse it too, and touch nothing', async () => {
  const dataDir = copyOfData();
  harms.removed(join(dataDir, 'log/CURRENT'));
  const before = contentsOf(dataDir);
  for (const command of [
    ['tail', 'ride.events'],
    ['replay', 'verify'],
    ['dlq', 'list'],
    ['export', 'rides'],
    ['backup', '--out', freshPath()],
  ]) {
    const { code, stderr } = await runCli([...command, '--data-dir', dataDir]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('log: CURRENT is missing')]);
  }
  expect(contentsOf(dataDir)).toEqual(before);
});

test('a jwt-secret that is missing beside existing data is said aloud', async () => {
  const server = await spawnServer(['--data-dir', copyOfData()], { HAILSTREAM_JWT_SECRET: '' });
  await server.kill();
  expect(server.logs.join('\n')).toContain('jwt-secret is missing beside existing data');
});
