import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { copyFile, cp, mkdir, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { isAbsolute, join, relative } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { InputError } from '../../schemas/input-error.js';
import { hotCopy } from '../../state/stores/hot-copy.js';
import { DamagedDataError, hasHadHistory, inspectData, problemsIn, refuseDamage } from './damage.js';
import { asideName, historyFolder, logFolder, tasksFolder } from './data-folder.js';
import { damagedQueues, type DamagedQueue } from './queues.js';

/** Written last, so a backup that was cut short has none. */
export interface BackupIndex {
  readonly formatVersion: number;
  readonly takenAt: string;
  /** Each file's SHA-256, by its path in the backup. */
  readonly files: Readonly<Record<string, string>>;
}

const formatVersion = 1;
const indexName = 'backup.json';

async function makeEmptyFolder(path: string, flag: string): Promise<void> {
  if (existsSync(path) && (!(await stat(path)).isDirectory() || (await readdir(path)).length > 0)) {
    throw new InputError(`${flag} ${path} is not an empty folder. Nothing is ever overwritten.`);
  }
  await mkdir(path, { recursive: true, mode: 0o700 });
}

/** Sockets and empty folders are left out. */
async function copyTree(from: string, to: string, except: readonly string[] = []): Promise<void> {
  if (existsSync(join(from, 'CURRENT'))) return hotCopy(from, to);
  for (const entry of await readdir(from, { withFileTypes: true })) {
    if (except.includes(entry.name)) continue;
    if (entry.isDirectory()) await copyTree(join(from, entry.name), join(to, entry.name));
    if (!entry.isFile()) continue;
    await mkdir(to, { recursive: true });
    await copyFile(join(from, entry.name), join(to, entry.name));
  }
}

async function filesUnder(folder: string): Promise<string[]> {
  const names = (await readdir(folder, { recursive: true })).filter((name) => name !== indexName).sort();
  const areFiles = await Promise.all(names.map(async (name) => (await stat(join(folder, name))).isFile()));
  return names.filter((_, at) => areFiles[at]).map((name) => name.replaceAll('\\', '/'));
}

async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

async function sync(path: string): Promise<void> {
  const file = await open(path, 'r+');
  await file.sync().finally(() => file.close());
}

/** It is the copy that is checked, since that holds still. Gives the damaged queues, which the log can refill. */
async function copyWhole(dataDir: string, out: string): Promise<DamagedQueue[]> {
  const history = hasHadHistory(dataDir) ? 'required' : 'optional';
  try {
    // The log goes first. It holds the readers' positions, so history and queues may be ahead of it but not behind.
    await copyTree(logFolder(dataDir), logFolder(out));
    await copyTree(dataDir, out, ['log', 'tasks', asideName]);
  } catch (error) {
    await refuseDamage(dataDir, history);
    throw error;
  }
  const findings = await inspectData(out, history);
  if (problemsIn(findings).length > 0) throw new DamagedDataError(dataDir, findings);
  const queues = await damagedQueues(out);
  for (const { path } of queues) await rm(join(out, path), { recursive: true });
  return queues;
}

/** Works while the server runs. Task stores are left out, since their changelogs rebuild them. */
export async function backUp(
  dataDir: string,
  out: string,
): Promise<BackupIndex & { readonly leftOut: DamagedQueue[] }> {
  if (!existsSync(logFolder(dataDir))) {
    await refuseDamage(dataDir, 'ignored');
    throw new InputError(`There is no embedded data in ${dataDir}.`);
  }
  const path = relative(dataDir, out);
  if (!path.startsWith('..') && !isAbsolute(path))
    throw new InputError('--out must be outside the data directory.');
  await makeEmptyFolder(out, '--out');
  const takenAt = new Date().toISOString();
  const leftOut = await copyWhole(dataDir, out);

  const files: Record<string, string> = {};
  for (const name of await filesUnder(out)) {
    await sync(join(out, name));
    files[name] = await digestOf(join(out, name));
  }
  const index = { formatVersion, takenAt, files };
  await writeFile(join(out, indexName), JSON.stringify(index, null, 2));
  await sync(join(out, indexName));
  return { ...index, leftOut };
}

async function readIndex(backup: string): Promise<BackupIndex> {
  const index = await readFile(join(backup, indexName), 'utf8')
    .then((text) => JSON.parse(text) as BackupIndex | null)
    .catch(() => null);
  if (!index?.files)
    throw new InputError(`${backup} is not a finished backup: it has no readable ${indexName}.`);
  if (index.formatVersion > formatVersion) throw new InputError(`${backup} was made by a newer release.`);
  return index;
}

export async function restoreBackup(backup: string, dataDir: string): Promise<BackupIndex> {
  const index = await readIndex(backup);
  const present = new Set(await filesUnder(backup));
  for (const [name, digest] of Object.entries(index.files)) {
    if (!present.has(name)) throw new InputError(`The backup is damaged: ${name} is missing.`);
    if ((await digestOf(join(backup, name))) !== digest)
      throw new InputError(`The backup is damaged: ${name} has changed.`);
  }
  // The first release's backups were not checked as they were taken.
  const problems = problemsIn(await inspectData(backup, 'optional'));
  if (problems.length > 0) {
    throw new InputError(
      `The backup was taken of damaged data: ${problems.join('; ')}. Use an older one, or copy this folder and serve the copy to be told what is lost.`,
    );
  }
  await makeEmptyFolder(dataDir, '--data-dir');
  // The log gets its name last, so that no server starts on half of it.
  const staged = join(dataDir, 'restoring');
  for (const name of Object.keys(index.files)) {
    const target = join(name.startsWith('log/') ? staged : dataDir, name);
    await cp(join(backup, name), target);
    await sync(target);
  }
  // So that the history is missed if it goes before the first start.
  if (existsSync(historyFolder(dataDir))) await mkdir(tasksFolder(dataDir));
  await rename(logFolder(staged), logFolder(dataDir));
  await rm(staged, { recursive: true });
  return index;
}
