import { createWriteStream, existsSync } from 'node:fs';
import { copyFile, type FileHandle, mkdir, open, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { witnessName } from './level-files/witness.js';

const maxAttempts = 100;

interface Manifest {
  readonly current: string;
  readonly bytes: Buffer;
}

async function readManifest(folder: string): Promise<Manifest> {
  const current = await readFile(join(folder, 'CURRENT'), 'utf8');
  return { current, bytes: await readFile(join(folder, current.trim())) };
}

async function openDataFiles(folder: string, into: Map<string, FileHandle>): Promise<void> {
  for (const name of (await readdir(folder)).filter((each) => /^\d+\.(ldb|sst|log)$/.test(each))) {
    try {
      into.set(name, await open(join(folder, name)));
    } catch (error) {
      // If the manifest still needed it, the manifest has changed, and this attempt is dropped.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
  }
}

/**
 * Copies a LevelDB that another process may be writing, as a crash at one instant would have left it.
 * LevelDB deletes a file only after recording that in its manifest. So if the manifest is the same
 * before and after its files are opened, those handles hold all of it, whatever is deleted later.
 */
export async function hotCopy(from: string, to: string): Promise<void> {
  // The witness goes first, so that it names no write that the copy lacks.
  await mkdir(to, { recursive: true });
  if (existsSync(join(from, witnessName))) await copyFile(join(from, witnessName), join(to, witnessName));
  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    const files = new Map<string, FileHandle>();
    try {
      const before = await readManifest(from);
      await openDataFiles(from, files);
      const after = await readManifest(from);
      if (before.current !== after.current || !before.bytes.equals(after.bytes)) continue;

      for (const [name, file] of files) {
        await pipeline(file.createReadStream(), createWriteStream(join(to, name)));
      }
      await writeFile(join(to, before.current.trim()), before.bytes);
      return await writeFile(join(to, 'CURRENT'), before.current);
    } finally {
      await Promise.all([...files.values()].map((file) => file.close()));
    }
  }
  throw new Error(`${from} kept changing through ${maxAttempts} attempts to copy it. Try at a quieter time.`);
}
