// Opening a damaged LevelDB skips what it cannot read and deletes what it does not expect. So its files are read first.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type JournalRun, lastSequenceOf, readJournals } from './journals.js';
import { type Manifest, parseManifest } from './manifest.js';
import { type Gap, patchTable } from './patch.js';
import { damagedTable, tableProblem, unfinishedTable } from './table.js';
import { markedTimeMs, readWitness, witnessName } from './witness.js';

/** `tail` leaves the database as it once was. `gaps` lack only the keys in them. `holes` may lack any. */
export type Loss =
  | { readonly kind: 'none' | 'holes' }
  | { readonly kind: 'gaps'; readonly gaps: readonly Gap[] }
  | { readonly kind: 'tail'; readonly afterMs: number | null; readonly untilMs: number | null };

export interface Inspection {
  /** Whether there is no database yet. */
  readonly isNew: boolean;
  /** Empty if it is whole. Each names a file. */
  readonly problems: readonly string[];
  /** What is worth a warning, but costs nothing that was acknowledged. */
  readonly remarks: readonly string[];
  readonly loss: Loss;
  readonly lastSequence: number;
  /** The files that can be believed. */
  readonly sound: {
    readonly manifest: string | null;
    readonly tables: readonly string[];
    /** Tables that are sound but for some blocks. */
    readonly patchable: readonly string[];
    readonly journals: JournalRun['wholeBytes'];
  };
}

/** Another process has the database open. */
export class ChangingError extends Error {
  override readonly name = 'ChangingError';
}

type NamedManifest = Manifest & { readonly name: string };

const manifestPattern = /^MANIFEST-\d+$/;
const numberOf = (name: string): number => Number(/\d+/.exec(name)?.[0]);
const fileName = (number: number, type: string): string => `${String(number).padStart(6, '0')}.${type}`;

function nullIfMissing(error: NodeJS.ErrnoException): null {
  if (error.code === 'ENOENT') return null;
  throw error;
}

/** In the order of their numbers. */
async function listFiles(folder: string): Promise<Record<'manifests' | 'tables' | 'journals', string[]>> {
  const names = (await readdir(folder).catch(nullIfMissing)) ?? [];
  const like = (pattern: RegExp): string[] =>
    names.filter((name) => pattern.test(name)).sort((a, b) => numberOf(a) - numberOf(b));
  return { manifests: like(manifestPattern), tables: like(/^\d+\.ldb$/), journals: like(/^\d+\.log$/) };
}

interface Root {
  readonly current: string | null;
  readonly name: string | undefined;
  readonly bytes: Buffer | null;
}

/** The manifest that CURRENT names or, failing that, the only one. */
async function readRoot(folder: string): Promise<Root> {
  const current = await readFile(join(folder, 'CURRENT'), 'latin1').catch(nullIfMissing);
  const { manifests } = await listFiles(folder);
  const only = manifests.length === 1 ? manifests[0] : undefined;
  const name = manifests.find((each) => current === `${each}\n`) ?? only;
  const bytes = name === undefined ? null : await readFile(join(folder, name)).catch(nullIfMissing);
  return { current, name, bytes };
}

function manifestOf({ current, name, bytes }: Root, problems: string[]): NamedManifest | null {
  if (current === null) problems.push('CURRENT is missing');
  else if (current !== `${name}\n`) {
    const isName = current.endsWith('\n') && manifestPattern.test(current.trim());
    problems.push(isName ? `CURRENT names ${current.trim()}, which is missing` : 'CURRENT is damaged');
  }
  if (name === undefined || bytes === null) return null;
  const manifest = parseManifest(bytes);
  if (typeof manifest !== 'string') return { ...manifest, name };
  problems.push(`${name} ${manifest}`);
  return null;
}

/** A manifest that has lost its last edits names files that were merged away, and not the tables made of them. */
async function hasLostEdits(folder: string, manifest: Manifest): Promise<boolean> {
  const { tables, journals } = await listFiles(folder);
  const numbers = new Set(tables.map(numberOf));
  const missingTables = [...manifest.tables.keys()].filter((number) => !numbers.has(number));
  const hasLaterJournal = numberOf(journals[0] ?? '') > manifest.journal;
  if (missingTables.length < 2 && !hasLaterJournal) return false;
  for (const name of tables.filter((each) => !manifest.tables.has(numberOf(each)))) {
    if ((await tableProblem(join(folder, name))) === null) return true;
  }
  return false;
}

interface CheckedTables {
  readonly sound: string[];
  /** One for each table that is not. */
  readonly problems: string[];
  /** For those of them that can be patched. */
  readonly gaps: Map<string, Gap[]>;
}

async function checkTables(
  folder: string,
  present: readonly string[],
  manifest: Manifest | null,
): Promise<CheckedTables> {
  const found: CheckedTables = { sound: [], problems: [], gaps: new Map() };
  const names = manifest ? [...manifest.tables.keys()].map((number) => fileName(number, 'ldb')) : present;
  for (const name of names) {
    const [path, bytes] = [join(folder, name), manifest?.tables.get(numberOf(name))?.bytes];
    const problem = await tableProblem(path, bytes).catch(
      (error: NodeJS.ErrnoException) => nullIfMissing(error) ?? 'is missing',
    );
    if (problem === null) found.sound.push(name);
    // A kill leaves an unfinished table behind, with all that it would have held still in other files.
    if (problem === null || (problem === unfinishedTable && !manifest)) continue;
    found.problems.push(`the table ${name} ${problem}`);
    const gaps = problem.startsWith(damagedTable) && patchTable(await readFile(path));
    if (gaps) found.gaps.set(name, gaps);
  }
  return found;
}

function lossWith(tables: CheckedTables, ofJournals: Loss): Loss {
  if (tables.gaps.size < tables.problems.length) return { kind: 'holes' };
  const gaps = [...tables.gaps.values()].flat();
  if (gaps.length === 0) return ofJournals;
  return ofJournals.kind === 'none' ? { kind: 'gaps', gaps } : { kind: 'holes' };
}

async function inspectFrom(folder: string, root: Root): Promise<Inspection> {
  const witness = await readWitness(folder);
  const files = await listFiles(folder);
  if (root.current === null && witness === 'missing' && files.tables.length + files.journals.length === 0) {
    const sound = { manifest: null, tables: [], patchable: [], journals: new Map<string, number>() };
    return { isNew: true, problems: [], remarks: [], loss: { kind: 'none' }, lastSequence: 0, sound };
  }

  // 1. The manifest. Without it, every table and journal that is there is taken to be live.
  const problems: string[] = [];
  let manifest = manifestOf(root, problems);
  if (manifest && (await hasLostEdits(folder, manifest))) {
    problems.push(`${manifest.name} is cut short or damaged`);
    manifest = null;
  }

  // 2. The tables.
  const tables = await checkTables(folder, files.tables, manifest);
  problems.push(...tables.problems);

  // 3. The journals.
  const journals = files.journals.filter((name) => numberOf(name) >= (manifest?.journal ?? 0));
  const run = await readJournals(folder, journals, manifest?.flushedSequence ?? Infinity);
  const first = manifest?.journal ? fileName(manifest.journal, 'log') : null;
  const isFirstMissing = first !== null && journals[0] !== first;
  if (isFirstMissing) problems.push(`the journal ${first}, which ${manifest?.name} names, is missing`);
  else if (run.problem !== null) problems.push(run.problem);

  // 4. Whether they reach as far as writes were acknowledged.
  const tableSequences = [...(manifest?.tables.values() ?? [])].map(({ firstSequence }) => firstSequence);
  const inTables = manifest ? tableSequences.reduce((a, b) => Math.max(a, b), 0) : Infinity;
  const reached = run.lastBatch ? lastSequenceOf(run.lastBatch) : inTables;
  const acknowledged = typeof witness === 'string' ? null : witness;
  const isShort = acknowledged !== null && reached < acknowledged.sequence;
  if (isShort && !isFirstMissing && run.problem === null) {
    const name = run.tornJournal ?? journals.at(-1);
    problems.push(`the journal ${name} is cut short or damaged: it lacks writes that were acknowledged`);
  }

  const remarks: string[] = [];
  if (witness === 'damaged')
    remarks.push(`${witnessName} is damaged, so the journal's end cannot be checked`);
  if (run.tornJournal !== null && !isShort && run.problem === null)
    remarks.push(`the journal ${run.tornJournal} ends in an unfinished write, which is dropped`);
  const tail: Loss = {
    kind: 'tail',
    afterMs: run.lastBatch && markedTimeMs(run.lastBatch),
    untilMs: isShort ? acknowledged.atMs : null,
  };
  const hasLostTail = isShort || run.problem !== null || (isFirstMissing && !run.lastBatch);
  return {
    isNew: false,
    problems,
    remarks,
    loss: lossWith(tables, hasLostTail ? tail : { kind: 'none' }),
    lastSequence: Math.max(manifest?.lastSequence ?? 0, run.lastBatch ? reached : 0),
    sound: {
      manifest: manifest?.name ?? null,
      tables: tables.sound,
      patchable: [...tables.gaps.keys()],
      journals: run.wholeBytes,
    },
  };
}

/** Reads every live file of a LevelDB, and writes nothing. Throws `ChangingError` if that looked like damage. */
export async function inspectLevel(folder: string): Promise<Inspection> {
  const root = await readRoot(folder);
  const inspection = await inspectFrom(folder, root).catch(nullIfMissing);
  if (inspection?.problems.length === 0) return inspection;
  // LevelDB deletes a file only after it has changed its manifest.
  const after = await readRoot(folder);
  const isSame = after.current === root.current && after.bytes?.length === root.bytes?.length;
  if (inspection && isSame) return inspection;
  throw new ChangingError(`${folder} is in use by another process.`);
}
