import { randomBytes } from 'node:crypto';
import { copyFileSync, cpSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchPaths } from '../../test/contracts/scratch.js';
import { contentsOf, filesUnder, harms, journalIn, manifestIn, tableIn } from '../../test/damage/harms.js';
import { ChangingError, inspectLevel } from './level-files/inspect.js';
import { readRecords } from './level-files/records.js';
import { salvageLevel } from './level-files/salvage.js';
import { listsOf } from './level-files/table.js';
import { markerKey, witnessName } from './level-files/witness.js';
import { DamagedLevelError, WitnessedLevel } from './witnessed-level.js';

const freshPath = scratchPaths();
const small = { writeBufferSize: 64 << 10, blockSize: 1024 };
const share = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
const evenShare = fc.noBias(fc.nat(9999)).map((at) => at / 10_000);

function copyOf(folder: string): string {
  const copy = freshPath();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

async function entriesIn(folder: string) {
  const store = await WitnessedLevel.open<string>(folder);
  return store.level
    .iterator({ gt: markerKey })
    .all()
    .finally(() => store.close());
}

const keyOf = (number: number) => `a key that compresses well/${String(number % 700).padStart(8, '0')}`;

/** Tables that have been merged, and a journal in which some records span blocks. Each write raises `count`. */
async function aged() {
  const folder = freshPath();
  let count = 0;
  for (const [writes, options] of [
    [1500, small],
    [30, {}],
  ] as const) {
    const store = await WitnessedLevel.open<string>(folder, options);
    for (let done = 0; done < writes; done++) {
      const value = randomBytes(options === small ? 100 : 1500).toString('hex');
      await store.write(
        [
          [keyOf(++count), value],
          ['count', String(count)],
        ],
        false,
      );
      if (count === 1000) await store.level.compactRange('', '~');
    }
    await store.close();
  }
  return { folder, count, entries: await entriesIn(copyOf(folder)) };
}

const whole = await aged();

test('after any cut, flip or removal it has everything, or is refused untouched', async () => {
  const files = filesUnder(whole.folder).filter((name) => !/^LO/.test(name));
  const harm = fc.constantFrom('cut', 'flipped', 'flipped', 'removed');
  const property = fc.asyncProperty(
    fc.constantFrom(...files),
    harm,
    fc.oneof(share, evenShare),
    fc.nat(7),
    async (file, name, where, bit) => {
      const folder = copyOf(whole.folder);
      harms[name](join(folder, file), where, bit);
      const before = contentsOf(folder);
      const found = await entriesIn(folder).catch((error: unknown) => error);
      if (found instanceof DamagedLevelError)
        expect([found.message, contentsOf(folder)]).toEqual([expect.stringContaining(file), before]);
      else expect(found).toEqual(whole.entries);
    },
  );
  await fc.assert(property, { seed: 13, numRuns: 150 });
});

test('whichever byte of the manifest is flipped or is its last, a salvage loses nothing', async () => {
  const { size } = statSync(manifestIn(whole.folder));
  for (let at = 0; at < size; at += 13) {
    const [folder, salvaged] = [copyOf(whole.folder), freshPath()];
    harms[at % 2 ? 'cut' : 'flipped'](manifestIn(folder), at / size);
    const inspection = await inspectLevel(folder);
    expect(inspection.loss).toEqual({ kind: 'none' });
    await salvageLevel(folder, salvaged, inspection);
    expect(await entriesIn(salvaged)).toEqual(whole.entries);
  }
});

test('a salvage of a flipped table differs only within the gaps that were stated', async () => {
  const [largest = ''] = (await inspectLevel(whole.folder)).sound.tables.toSorted(
    (a, b) => statSync(join(whole.folder, b)).size - statSync(join(whole.folder, a)).size,
  );
  const kinds = new Set<string>();
  const table = readFileSync(join(whole.folder, largest));
  const { filters, index } = listsOf(table);
  const inLists = [filters.offset - 20, filters.offset + 1, index.offset + 1].map((at) => at / table.length);
  for (const where of [0, 0.2, 0.5, 0.8, ...inLists]) {
    const [folder, salvaged] = [copyOf(whole.folder), freshPath()];
    harms.flipped(join(folder, largest), where);
    const inspection = await inspectLevel(folder);
    await salvageLevel(folder, salvaged, inspection);
    const [{ loss }, entries] = [inspection, await entriesIn(salvaged)];
    kinds.add(loss.kind);
    if (loss.kind === 'holes') continue;
    const gaps = loss.kind === 'gaps' ? loss.gaps : [];
    const isOutside = ([key]: [string, string]) =>
      !gaps.some(({ after, before }) => key >= after && key <= before);
    expect(entries.filter(isOutside)).toEqual(whole.entries.filter(isOutside));
    expect(whole.entries.length - entries.filter(isOutside).length).toBeLessThan(20);
  }
  expect(kinds).toEqual(new Set(['holes', 'gaps', 'none']));
});

test('LevelDB by itself takes a flipped bit in a table for data', async () => {
  const folder = freshPath();
  const level = new ClassicLevel(folder, { compression: false });
  await level.put('key', 'a'.repeat(3000));
  await level.compactRange('', '~');
  await level.close();
  harms.flipped(tableIn(folder));
  expect((await inspectLevel(folder)).problems).toEqual([expect.stringContaining('fails its checksum')]);
  await level.open();
  expect(await level.get('key')).toMatch(/^a+`a+$/);
  await level.close();
});

test('a last write that a power cut tore, in any way, is dropped unaided', async () => {
  const written = copyOf(whole.folder);
  const store = await WitnessedLevel.open<string>(written);
  await store.write([['count', String(whole.count)]], false);
  const [from, witness] = [statSync(journalIn(written)).size, readFileSync(join(written, witnessName))];
  await store.write([['torn', randomBytes(50_000).toString('hex')]], false);
  await store.close();
  writeFileSync(join(written, witnessName), witness);

  const tear = fc.constantFrom('cut', 'zeros to the end', 'a lost page');
  const property = fc.asyncProperty(tear, fc.oneof(share, evenShare), async (how, where) => {
    const folder = copyOf(written);
    const bytes = readFileSync(journalIn(folder));
    const at = from + Math.floor(where * (bytes.length - from - 1));
    const end = how === 'a lost page' ? Math.min(at + 4096, bytes.length) : bytes.length;
    writeFileSync(journalIn(folder), how === 'cut' ? bytes.subarray(0, at) : bytes.fill(0, at, end));
    expect(await entriesIn(folder)).toEqual(whole.entries);
  });
  await fc.assert(property, { seed: 13, numRuns: 40 });
});

test('a journal that is cut to nothing is missed', async () => {
  const folder = copyOf(whole.folder);
  truncateSync(journalIn(folder));
  await expect(entriesIn(folder)).rejects.toThrow('lacks writes that were acknowledged');
});

test('with no witness, as the first release leaves it, damage inside a journal is still found', async () => {
  const folder = copyOf(whole.folder);
  harms.removed(join(folder, witnessName));
  const { records } = readRecords(readFileSync(journalIn(folder)));
  harms.flipped(journalIn(folder), ((records.at(-2)?.end ?? 0) - 1) / statSync(journalIn(folder)).size);
  await expect(entriesIn(folder)).rejects.toThrow('is damaged at byte');
});

test('a witness that lags, or writes that knew of none, are no damage', async () => {
  const folder = copyOf(whole.folder);
  const store = await WitnessedLevel.open<string>(folder);
  await store.write([['witnessed', '']], false);
  await store.close();
  const level = new ClassicLevel(folder);
  await level.del('witnessed');
  await level.compactRange('', '~');
  await level.close();
  expect(await entriesIn(folder)).toEqual(whole.entries);
  copyFileSync(join(whole.folder, witnessName), join(folder, witnessName));
  expect(await entriesIn(folder)).toEqual(whole.entries);
});

test('a database that is being written and merged never looks damaged', async () => {
  const folder = freshPath();
  const store = await WitnessedLevel.open<string>(folder, small);
  let isWriting = true;
  const writing = (async () => {
    for (let count = 0; count < 3000; count++)
      await store.write([[keyOf(count), randomBytes(1000).toString('hex')]], false);
  })().finally(() => (isWriting = false));
  const problems: string[] = [];
  while (isWriting) {
    await inspectLevel(folder).then(
      (inspection) => problems.push(...inspection.problems),
      (error) => void expect(error).toBeInstanceOf(ChangingError),
    );
  }
  await writing.finally(() => store.close());
  expect(problems).toEqual([]);
});
