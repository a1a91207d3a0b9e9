import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { decidingFiles } from './version.js';

test('the code version covers every file that a bundler finds behind the topologies and their runtime', async () => {
  const entryPoints = ['topologies/index.ts', 'streams/processor.ts', 'schemas/codec.ts'];
  const options = {
    bundle: true,
    write: false,
    metafile: true,
    packages: 'external',
    format: 'esm',
  } as const;
  const { metafile } = await build({ ...options, entryPoints, platform: 'node', outdir: 'unused' });
  const covered = [...decidingFiles().keys()].map((url) => relative('.', fileURLToPath(url)));
  expect(covered.sort()).toEqual(Object.keys(metafile.inputs).sort());
  expect(covered).toEqual(expect.arrayContaining(['schemas/matching-settings.ts', 'streams/timers.ts']));
});
