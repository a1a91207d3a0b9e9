import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { expect, onTestFinished, test, vi } from 'vitest';
import { OperatorClient, RiderClient } from '../../api/client/index.js';
import { backUp, restoreBackup } from '../../cli/storage/backup.js';
import { hotCopy } from '../../state/stores/hot-copy.js';
import { eventually } from '../api/callers.js';
import { runCli } from '../support/cli.js';
import { startEmbedded, testToken } from '../support/embedded.js';
import { scratchFolder } from '../support/task-bench.js';

const pickup = { lat: 40.758, lng: -73.9855 };
const rider = async (url: string, id: string) =>
  new RiderClient({ url, token: await testToken('rider', id) });

test('a backup of a busy server restores everything acknowledged before it began', async () => {
  const [out, dataDir] = [join(scratchFolder(), 'backup'), join(scratchFolder(), 'restored')];
  const server = await startEmbedded({ settings: { searchTimeoutSeconds: 3600 } });
  onTestFinished(server.stop);
  const rides: string[] = [];
  const request = async () =>
    rides.push((await (await rider(server.url, `r${rides.length}`)).request({ pickup })).id);
  while (rides.length < 20) await request();

  let isCopying = true;
  const backup = runCli(['backup', '--data-dir', server.dataDir, '--out', out]).finally(
    () => (isCopying = false),
  );
  while (isCopying && rides.length < 400) await request();
  expect((await backup).code).toBe(0);
  expect((await runCli(['restore', '--from', out, '--data-dir', dataDir])).code).toBe(0);

  const restored = await startEmbedded({ config: { dataDir } });
  onTestFinished(restored.stop);
  for (const [at, id] of rides.slice(0, 20).entries()) {
    const client = await rider(restored.url, `r${at}`);
    expect((await client.getRide(id)).status).toBe('searching');
    expect((await client.cancel(id)).status).toBe('cancelled');
  }
});

test('a restore lists the bookings that are due, and one whose grace has passed ends without a car', async () => {
  const [served, out, dataDir] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const [hourMs, nowMs] = [3_600_000, Date.now()];
  vi.useFakeTimers({ toFake: ['Date'], now: nowMs - 2 * hourMs, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const server = await startEmbedded({ config: { dataDir: served } });
  const client = await rider(server.url, 'bo');
  const book = (pickupAtMs: number) => client.request({ pickup, pickupAt: new Date(pickupAtMs) });
  const [due, soon, later] = [await book(nowMs - hourMs), await book(nowMs), await book(nowMs + hourMs)];
  await server.stop();
  await backUp(served, out);
  vi.useRealTimers();

  const { stdout } = await runCli(['restore', '--from', out, '--data-dir', dataDir]);
  expect(stdout).toContain(`${due.id}  its grace has passed`);
  expect(stdout).toContain(`${soon.id}  a car will be sent`);
  expect(stdout).not.toContain(later.id);
  const restored = await startEmbedded({ config: { dataDir } });
  onTestFinished(restored.stop);
  const desk = new OperatorClient({ url: restored.url, token: await testToken('operator', 'desk') });
  await eventually(async () =>
    expect((await desk.timeline(due.id)).map(({ status }) => status)).toEqual(['scheduled', 'no_driver']),
  );
});

test('a damaged or unfinished backup is refused, and nothing is overwritten', async () => {
  const [dataDir, out] = [scratchFolder(), scratchFolder()];
  await (await startEmbedded({ config: { dataDir } })).stop();
  await expect(backUp(dataDir, join(dataDir, 'copy'))).rejects.toThrow('outside the data directory');
  await backUp(dataDir, out);
  await expect(backUp(dataDir, out)).rejects.toThrow('not an empty folder');
  await expect(restoreBackup(out, dataDir)).rejects.toThrow('not an empty folder');

  const target = scratchFolder();
  appendFileSync(join(out, 'schemas.json'), ' ');
  await expect(restoreBackup(out, target)).rejects.toThrow('schemas.json has changed');
  rmSync(join(out, 'backup.json'));
  await expect(restoreBackup(out, target)).rejects.toThrow('not a finished backup');
  expect(readdirSync(target)).toEqual([]);
});

test('a copy taken while LevelDB compacts holds a whole prefix of its writes', async () => {
  const folder = scratchFolder();
  const db = new ClassicLevel(join(folder, 'live'), { writeBufferSize: 64 * 1024, compression: false });
  let written = 0;
  const write = async () => {
    const slot = `slot ${written % 500}`;
    await db.batch([slot, 'last'].map((key) => ({ type: 'put', key, value: String(written).padEnd(2000) })));
    written++;
  };
  while (written < 500) await write();

  for (let round = 0; round < 10; round++) {
    const [before, path] = [written, join(folder, `copy-${round}`)];
    let isCopying = true;
    const copying = hotCopy(join(folder, 'live'), path).finally(() => (isCopying = false));
    while (isCopying && written < before + 2000) await write();
    await copying;

    const copy = new ClassicLevel(path, { createIfMissing: false });
    const [last = 0, ...slots] = (await copy.values().all()).map(Number);
    await copy.close();
    expect(last).toBeGreaterThanOrEqual(before - 1);
    expect(slots.sort((a, b) => a - b)).toEqual(Array.from({ length: 500 }, (_, at) => last - 499 + at));
  }
  await db.close();
});
