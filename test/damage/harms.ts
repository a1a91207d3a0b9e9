import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** `share` says where in the file, from 0 to 1. */
export const harms = {
  cut: (path: string, share = 0.5) => truncateSync(path, Math.floor(statSync(path).size * share)),
  flipped(path: string, share = 0.5, bit = 0) {
    const bytes = readFileSync(path);
    const at = Math.floor(bytes.length * share);
    bytes.writeUInt8(bytes.readUInt8(at) ^ (1 << bit), at);
    writeFileSync(path, bytes);
  },
  removed: (path: string) => rmSync(path, { recursive: true }),
};

export function filesUnder(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true }) as string[];
  return names.filter((name) => statSync(join(folder, name)).isFile()).sort();
}

/** Every file's digest, by its name. */
export function contentsOf(folder: string): Record<string, string> {
  const digestOf = (name: string) =>
    createHash('sha256')
      .update(readFileSync(join(folder, name)))
      .digest('hex');
  return Object.fromEntries(filesUnder(folder).map((name) => [name, digestOf(name)]));
}

/** The path of the last file whose name fits. */
export function newest(folder: string, pattern: RegExp): string {
  const name = filesUnder(folder).findLast((each) => pattern.test(each));
  if (name === undefined) throw new Error(`${folder} has nothing like ${pattern}.`);
  return join(folder, name);
}

export const journalIn = (folder: string) => newest(folder, /^\d+\.log$/);
export const tableIn = (folder: string) => newest(folder, /^\d+\.ldb$/);
export const manifestIn = (folder: string) => newest(folder, /^MANIFEST/);
