import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { inspectLevel } from '../../state/stores/level-files/inspect.js';
import { deliveryFolder } from './data-folder.js';

export interface DamagedQueue {
  /** From the data folder. */
  readonly path: string;
  readonly problem: string;
}

async function foldersIn(parent: string): Promise<string[]> {
  const entries = existsSync(parent) ? await readdir(parent, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(parent, name));
}

/** A queue that has lost only its end is not among them: its marks went with it, and the log is read from those. */
export async function damagedQueues(dataDir: string): Promise<DamagedQueue[]> {
  const damaged: DamagedQueue[] = [];
  for (const ofOneLog of await foldersIn(deliveryFolder(dataDir))) {
    for (const queue of await foldersIn(ofOneLog)) {
      const { problems } = await inspectLevel(queue);
      if (problems.length > 0) damaged.push({ path: relative(dataDir, queue), problem: problems.join('; ') });
    }
  }
  return damaged;
}
