import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { backUp, restoreBackup } from '../../cli/storage/backup.js';
import { codeVersion } from '../../cli/version.js';
import { verifyLog } from '../../replay/verify/verify.js';
import { openEmbeddedLog } from '../../streams/log/embedded/embedded-log.js';
import { changelogTopic } from '../../streams/names.js';
import { readToEnd } from '../contracts/log.js';
import { scratchPaths } from '../contracts/scratch.js';
import { eventually } from '../delivery/rig.js';
import { ageFolder, rideIdsIn } from './aged-folder.js';
import { allWith, book, cancelAll, listed } from './bookings.js';
import { contentsOf, harms, journalIn, manifestIn, newest, tableIn } from './harms.js';

const freshPath = scratchPaths();
const perRun = 10;
const { bookings, ended, receiver, start, copy } = await ageFolder(freshPath, perRun);
afterAll(receiver.close);
const everyRide = { ...allWith(bookings, 'scheduled'), ...allWith(ended, 'cancelled') };

type Harm = (dataDir: string) => void | Promise<void>;
const inLog = (dataDir: string) => join(dataDir, 'log');
const inHistory = (dataDir: string) => join(dataDir, 'history');

/** Is refused, accepts the loss, and then starts as usual. The files that were replaced must be kept as they were. */
async function acceptAfter(harm: Harm) {
  const dataDir = copy();
  await harm(dataDir);
  const damaged = contentsOf(dataDir);
  const refusal = await start(dataDir).then((server) => server.stop(), String);
  receiver.calls.length = 0;
  await (await start(dataDir, { acceptLostData: true })).stop();

  const aside = join(dataDir, 'damaged');
  const kept = existsSync(aside) ? contentsOf(join(aside, readdirSync(aside)[0] ?? '')) : {};
  expect(damaged).toMatchObject(kept);
  const server = await start(dataDir);
  onTestFinished(server.stop);
  return { ...server, refusal, kept };
}

test.each<[string, Harm]>([
  ["the log's CURRENT", (data) => harms.removed(join(data, 'log/CURRENT'))],
  ["the log's manifest", (data) => harms.removed(manifestIn(inLog(data)))],
  ["the end of the log's manifest", (data) => harms.cut(manifestIn(inLog(data)), 0.9)],
  ['schemas.json', (data) => harms.flipped(join(data, 'schemas.json'))],
])('without %s, the other files give everything back', async (_name, harm) => {
  const { url, refusal } = await acceptAfter(harm);
  expect(refusal).toContain('loses nothing');
  expect(await listed(url)).toEqual(everyRide);
  expect(await cancelAll(url, bookings)).toEqual(bookings.map(() => 200));
});

test.each<[string, Harm]>([
  ['a table', (data) => harms.flipped(tableIn(inHistory(data)))],
  ['its journal', (data) => harms.cut(journalIn(inHistory(data)))],
  ['its folder', (data) => harms.removed(inHistory(data))],
])('a history that has lost %s is refilled from the log', async (_name, harm) => {
  const { url, refusal } = await acceptAfter(harm);
  expect(refusal).toMatch(/loses the history .*older than the log's retention/);
  expect(await listed(url)).toEqual(everyRide);
});

test.each<[string, Harm]>([
  ['cut', (data) => harms.cut(journalIn(inLog(data)))],
  ['damaged', (data) => harms.flipped(journalIn(inLog(data)))],
])('after a journal is %s, every part agrees on the bookings that came before', async (_name, harm) => {
  const { url, storage, refusal, kept } = await acceptAfter(harm);
  expect(refusal).toMatch(/loses every command that the log's journal took after 20\S+Z, up to 20\S+Z/);
  expect(Object.keys(kept)).toContainEqual(expect.stringMatching(/^log\/\d+\.log$/));

  const repeats = [];
  for (const { riderId } of bookings) repeats.push(await book(url, riderId));
  const keptCount = repeats.findIndex(({ id }, at) => id !== bookings[at]?.id);
  expect(keptCount).toBeGreaterThan(perRun);
  const rides = { ...allWith(repeats, 'scheduled'), ...allWith(ended, 'cancelled') };
  await eventually(async () => expect(await listed(url)).toEqual(rides));
  await eventually(() => expect(rideIdsIn(receiver.calls)).toEqual(new Set(Object.keys(rides))));
  expect(await cancelAll(url, repeats)).toEqual(repeats.map(() => 200));
  expect(await verifyLog({ ...storage, codeVersion: codeVersion() })).toMatchObject({ divergences: 0 });
});

test.each<[string, Harm]>([
  ['a table', (data) => harms.removed(tableIn(inLog(data)))],
  ['its folder', (data) => harms.removed(inLog(data))],
])('a log that has lost %s begins anew, and history keeps the rides that had ended', async (_name, harm) => {
  const { url, refusal } = await acceptAfter(harm);
  expect(refusal).toContain('loses the whole log');
  expect(await listed(url)).toEqual(allWith(ended, 'cancelled'));
  expect(await cancelAll(url, [await book(url, 'first-0')])).toEqual([200]);
});

/** Gives the topic most of a new table, and flips a bit in the middle of that. */
const flipAmong = (topic: string) => async (dataDir: string) => {
  const log = await openEmbeddedLog({ directory: inLog(dataDir) });
  for (let count = 0; count < 20; count++)
    await log.append([{ topic, partition: 0, key: 'filler/key', value: randomBytes(50_000) }]);
  await log.close();
  await (await openEmbeddedLog({ directory: inLog(dataDir) })).close();
  harms.flipped(tableIn(inLog(dataDir)));
};

test('a flipped bit among heartbeats costs only those around it', async () => {
  const { url, refusal, storage } = await acceptAfter(flipAmong('loc.heartbeats'));
  expect(refusal).toMatch(/loses at most 2 records of loc.heartbeats partition 0, from 20\S+Z to 20/);
  expect(await readToEnd(storage.log, 'loc.heartbeats', 0)).toHaveLength(19);
  expect(await listed(url)).toEqual(everyRide);
  expect(await cancelAll(url, bookings)).toEqual(bookings.map(() => 200));
});

test("a flipped bit in a task's changelog leaves nothing of the log that can be trusted", async () => {
  const { refusal } = await acceptAfter(flipAmong(changelogTopic('rides')));
  expect(refusal).toContain('loses the whole log');
});

test('with schemas.json and its spare both gone, there is no loss to accept', async () => {
  const dataDir = copy();
  for (const name of ['schemas.json', 'schemas.json.spare']) harms.removed(join(dataDir, name));
  await expect(start(dataDir, { acceptLostData: true })).rejects.toThrow('copy schemas.json from a backup');
});

test('the flag moves no file of a server that is running', async () => {
  const dataDir = copy();
  onTestFinished((await start(dataDir)).stop);
  harms.removed(join(dataDir, 'log/CURRENT'));
  await expect(start(dataDir, { acceptLostData: true })).rejects.toThrow('in use');
  expect(existsSync(join(dataDir, 'damaged'))).toBe(false);
});

test.each<[string, Harm]>([
  ['log: the journal', (data) => harms.cut(journalIn(inLog(data)))],
  ['log: CURRENT names', (data) => harms.removed(manifestIn(inLog(data)))],
  ['history: the table', (data) => harms.flipped(tableIn(inHistory(data)))],
  ['history: its files are missing', (data) => harms.removed(inHistory(data))],
  ['schemas.json is damaged', (data) => harms.flipped(join(data, 'schemas.json'))],
])('a backup is not finished if it would hold damage (%s)', async (cause, harm) => {
  const [dataDir, out] = [copy(), freshPath()];
  harm(dataDir);
  await expect(backUp(dataDir, out)).rejects.toThrow(cause);
  await expect(restoreBackup(out, freshPath())).rejects.toThrow('not a finished backup');
});

test('a backup leaves a damaged queue out, and its jobs come back from the log', async () => {
  const [dataDir, out, restored] = [copy(), freshPath(), freshPath()];
  harms.flipped(newest(join(dataDir, 'delivery'), /\.ldb$/));
  expect((await backUp(dataDir, out)).leftOut).toMatchObject([{ path: expect.stringMatching(/billing$/) }]);
  await restoreBackup(out, restored);
  receiver.calls.length = 0;
  onTestFinished((await start(restored)).stop);
  await eventually(() => expect(rideIdsIn(receiver.calls)).toEqual(new Set(Object.keys(everyRide))));
});
