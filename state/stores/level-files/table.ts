// A table is blocks that each end in a checksum, and a footer that locates the two blocks that list the rest.
// LevelDB as classic-level runs it never checks those sums, and merging tables gives damage a good one.
import { existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { uncompressSync } from 'snappy';
import { Cursor, maskedCrc } from './bytes.js';

const footerBytes = 48;
const magic = Buffer.from('57fb808b247547db', 'hex');

/** Tables never change, so a process reads each once, however often its task is moved or reloaded. By path. */
const trusted = new LRUCache<string, string>({ max: 20_000 });

const identityOf = ({ ino, size, ctimeMs }: Stats): string => [ino, size, ctimeMs].join();

/** For a database that this process has just closed: the tables that it wrote are as good as while it was open. */
export function trustNewTables(folder: string): void {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  for (const path of names.filter((name) => name.endsWith('.ldb')).map((name) => join(folder, name))) {
    const stats = trusted.has(path) ? undefined : statSync(path, { throwIfNoEntry: false });
    if (stats) trusted.set(path, identityOf(stats));
  }
}

/** After a block come one byte, which says if it is compressed, and the checksum of both. */
export interface BlockPlace {
  readonly offset: number;
  readonly size: number;
}

const placeFrom = (cursor: Cursor): BlockPlace => ({ offset: cursor.varint(), size: cursor.varint() });

export function listsOf(table: Buffer): { filters: BlockPlace; index: BlockPlace } {
  const footer = new Cursor(table.subarray(-footerBytes));
  return { filters: placeFrom(footer), index: placeFrom(footer) };
}

export function isSound(table: Buffer, { offset, size }: BlockPlace): boolean {
  const crcAt = offset + size + 1;
  return crcAt + 4 <= table.length && table.readUInt32LE(crcAt) === maskedCrc(table.subarray(offset, crcAt));
}

function check(table: Buffer, place: BlockPlace): void {
  if (!isSound(table, place)) throw new RangeError(`the block at byte ${place.offset} fails its checksum`);
}

/** `keyEnd` is what a key does not share with the one before, so all of the first. */
export function* entriesIn(table: Buffer, place: BlockPlace): Generator<{ keyEnd: Buffer; value: Buffer }> {
  check(table, place);
  const stored = table.subarray(place.offset, place.offset + place.size);
  const block = table[place.offset + place.size] === 0 ? stored : (uncompressSync(stored) as Buffer);
  const restartCount = block.readUInt32LE(block.length - 4);
  const entries = new Cursor(block.subarray(0, restartCount === 0 ? 0 : -4 * (restartCount + 1)));
  while (!entries.isAtEnd) {
    const [, keyBytes, valueBytes] = [entries.varint(), entries.varint(), entries.varint()];
    yield { keyEnd: entries.take(keyBytes), value: entries.take(valueBytes) };
  }
}

export function placesIn(table: Buffer, list: BlockPlace): BlockPlace[] {
  return Array.from(entriesIn(table, list), ({ value }) => placeFrom(new Cursor(value)));
}

export const unfinishedTable = 'has no footer';
export const damagedTable = 'is damaged';

/** What is wrong with the table, in words that follow its name, or null. */
export async function tableProblem(path: string, expectedBytes?: number): Promise<string | null> {
  // A trip to the thread pool for each table would make a task's reload cost what its day of rides does.
  const stats = statSync(path);
  const { size } = stats;
  if (size !== (expectedBytes ?? size)) return `has ${size} bytes, not ${expectedBytes}`;
  if (trusted.get(path) === identityOf(stats)) return null;
  const table = await readFile(path);
  if (table.length < footerBytes || !table.subarray(-magic.length).equals(magic)) return unfinishedTable;
  try {
    for (const list of Object.values(listsOf(table)))
      for (const place of placesIn(table, list)) check(table, place);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return `${damagedTable}: ${error.message}`;
  }
  trusted.set(path, identityOf(stats));
  return null;
}
