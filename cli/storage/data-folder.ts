import { mkdir, open, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError } from '../../schemas/input-error.js';

export const logFolder = (dataDir: string): string => join(dataDir, 'log');
export const historyFolder = (dataDir: string): string => join(dataDir, 'history');
export const tasksFolder = (dataDir: string): string => join(dataDir, 'tasks');
export const deliveryFolder = (dataDir: string): string => join(dataDir, 'delivery');
export const schemasFile = (dataDir: string): string => join(dataDir, 'schemas.json');

export async function ensureDataDir(dataDir: string): Promise<void> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((error: Error) => {
    throw new InputError(`--data-dir ${dataDir} cannot be used: ${error.message}`);
  });
}

/** Where damaged files are kept, until the operator removes them. */
export const asideName = 'damaged';

export function newAsideFolder(dataDir: string): string {
  return join(dataDir, asideName, new Date().toISOString().replaceAll(':', '-'));
}

/** A rename that a power cut will not undo. */
export async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  await rename(from, to);
  if (process.platform === 'win32') return;
  for (const path of [dirname(to), dirname(from)]) {
    const folder = await open(path, 'r');
    await folder.sync().finally(() => folder.close());
  }
}
