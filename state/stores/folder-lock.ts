import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';

export interface ClaimedFolder {
  readonly path: string;
  close(): Promise<void>;
}

const maxFolders = 64;

const isHeld = (error: unknown): boolean =>
  (error as { cause?: { code?: string } }).cause?.code === 'LEVEL_LOCKED';

async function takeLock(folder: string): Promise<ClassicLevel> {
  const lock = new ClassicLevel(folder);
  try {
    await lock.open();
  } catch (error) {
    if (isHeld(error)) throw error;
    // The database holds nothing, so damage to it costs nothing. The lock's own file stays, for a rival may have it.
    for (const name of await readdir(folder))
      if (name !== 'LOCK') await rm(join(folder, name), { force: true });
    await lock.open();
  }
  return lock;
}

/**
 * The first numbered folder under `parent` that no other process holds, so that workers may share a
 * data directory. LevelDB's file lock is used because it dies with its process.
 */
export async function claimFolder(parent: string): Promise<ClaimedFolder> {
  for (let number = 0; number < maxFolders; number++) {
    const path = join(parent, String(number));
    await mkdir(path, { recursive: true });
    try {
      const lock = await takeLock(join(path, 'lock'));
      return { path, close: () => lock.close() };
    } catch (error) {
      if (!isHeld(error)) throw error;
    }
  }
  throw new Error(`${maxFolders} processes are already using ${parent}.`);
}
