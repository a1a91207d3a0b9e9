// A table is blocks that each end in a checksum, and a footer that locates the two blocks that list the rest.
// LevelDB as classic-level runs it never checks those sums, and merging tables gives damage a good one.
import { readFile, stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { Cursor, maskedCrc } from './bytes.js';
import { uncompress } from './snappy.js';

const footerBytes = 48;
const magic = Buffer.from('57fb808b247547db', 'hex');

/** Tables never change, so a process reads each once, however often its task is moved or reloaded. */
const proved = new LRUCache<string, true>({ max: 20_000 });

/** Takes a block's place from `handle`. Gives the block with its last byte, which says if it is compressed. */
function checkedBlock(table: Buffer, handle: Cursor): Buffer {
  const [offset, size] = [handle.varint(), handle.varint()];
  const block = table.subarray(offset, offset + size + 1);
  const crcAt = offset + size + 1;
  if (crcAt + 4 <= table.length && table.readUInt32LE(crcAt) === maskedCrc(block)) return block;
  throw new RangeError(`the block at byte ${offset} fails its checksum`);
}

function checkListedBlocks(table: Buffer, stored: Buffer): void {
  const list = stored.at(-1) === 0 ? stored.subarray(0, -1) : uncompress(stored.subarray(0, -1));
  const restartCount = list.readUInt32LE(list.length - 4);
  const entries = new Cursor(list.subarray(0, list.length - 4 * (restartCount + 1)));
  while (!entries.isAtEnd) {
    const [, keyBytes, valueBytes] = [entries.varint(), entries.varint(), entries.varint()];
    entries.take(keyBytes);
    checkedBlock(table, new Cursor(entries.take(valueBytes)));
  }
}

export const unfinishedTable = 'has no footer';

/** What is wrong with the table, in words that follow its name, or null. */
export async function tableProblem(path: string, expectedBytes?: number): Promise<string | null> {
  const { size, ino, ctimeMs } = await stat(path);
  if (size !== (expectedBytes ?? size)) return `has ${size} bytes, not ${expectedBytes}`;
  const identity = [path, ino, size, ctimeMs].join();
  if (proved.get(identity)) return null;
  const table = await readFile(path);
  if (table.length < footerBytes || !table.subarray(-magic.length).equals(magic)) return unfinishedTable;
  try {
    const footer = new Cursor(table.subarray(-footerBytes));
    checkListedBlocks(table, checkedBlock(table, footer));
    checkListedBlocks(table, checkedBlock(table, footer));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return `is damaged: ${error.message}`;
  }
  proved.set(identity, true);
  return null;
}
