import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratchPaths } from '../contracts/scratch.js';
import { type Booking, bookMany, cancelAll } from '../damage/bookings.js';
import { harms, tableIn } from '../damage/harms.js';
import { runCli, spawnServer } from '../support/cli.js';
import { type Build, buildRelease, releases, thisCode } from './releases.js';

const freshPath = scratchPaths();

async function serving<T>(
  { program }: Build,
  dataDir: string,
  work: (url: string) => Promise<T>,
): Promise<T> {
  const server = await spawnServer(['--data-dir', dataDir, '--partitions', '1'], {}, program);
  return work(server.url).finally(server.kill);
}

describe.each(releases)('beside $name', ({ commit }) => {
  let release: Build;
  beforeAll(() => void (release = buildRelease(commit)), 600_000);

  test('a folder that goes back and forth, and through its backup, is never taken for damaged', async () => {
    const [dataDir, out, restored] = [freshPath(), freshPath(), freshPath()];
    const bookings: Booking[] = [];
    for (const [turn, build] of [thisCode, release, thisCode, release].entries())
      bookings.push(...(await serving(build, dataDir, (url) => bookMany(url, `turn${turn}`, 3))));
    expect((await runCli(['backup', '--data-dir', dataDir, '--out', out], {}, release.program)).code).toBe(0);
    expect(
      (await runCli(['restore', '--from', out, '--data-dir', restored], {}, thisCode.program)).code,
    ).toBe(0);
    for (const folder of [dataDir, restored])
      expect(await serving(thisCode, folder, (url) => cancelAll(url, bookings))).toEqual(
        bookings.map(() => 200),
      );
  });

  test('damage that its backup copied is not restored', async () => {
    const [dataDir, out] = [freshPath(), freshPath()];
    for (const run of ['first', 'second']) await serving(release, dataDir, (url) => bookMany(url, run, 1));
    harms.flipped(tableIn(join(dataDir, 'log')));
    expect((await runCli(['backup', '--data-dir', dataDir, '--out', out], {}, release.program)).code).toBe(0);
    expect(
      await runCli(['restore', '--from', out, '--data-dir', freshPath()], {}, thisCode.program),
    ).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('taken of damaged data: log: the table'),
    });
  });
});
