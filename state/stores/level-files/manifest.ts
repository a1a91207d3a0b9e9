// A manifest is a list of edits. Together they say which tables are live and which journals follow them.
import { Cursor } from './bytes.js';
import { isCutAt, readRecords } from './records.js';

export interface ListedTable {
  readonly bytes: number;
  /** The sequence number of its first key. */
  readonly firstSequence: number;
}

export interface Manifest {
  /** By file number. */
  readonly tables: ReadonlyMap<number, ListedTable>;
  /** The oldest journal that is not yet in a table, or 0 in a database that was never opened. */
  readonly journal: number;
  /** That journal begins no later than just after this. */
  readonly flushedSequence: number;
  readonly lastSequence: number;
}

const tags = {
  comparator: 1,
  journal: 2,
  lastSequence: 4,
  compactPointer: 5,
  deletedTable: 6,
  newTable: 7,
};

/** Applies the edit's tables, and gives its numbers by tag. */
function applyEdit(edit: Cursor, tables: Map<number, ListedTable>): Map<number, number> {
  const numbers = new Map<number, number>();
  while (!edit.isAtEnd) {
    const tag = edit.varint();
    if (tag === tags.comparator) edit.sized();
    // For the tags below this is a level, which does not matter here.
    else numbers.set(tag, edit.varint());
    if (tag === tags.compactPointer) edit.sized();
    if (tag === tags.deletedTable) tables.delete(edit.varint());
    if (tag !== tags.newTable) continue;
    const [number, bytes, firstKey] = [edit.varint(), edit.varint(), edit.sized(), edit.sized()];
    tables.set(number, { bytes, firstSequence: firstKey.readUIntLE(firstKey.length - 7, 6) });
  }
  return numbers;
}

/** Gives what is wrong, in words that follow the file's name, if LevelDB could not read it. */
export function parseManifest(file: Buffer): Manifest | string {
  const { records, stoppedAt } = readRecords(file);
  if (!isCutAt(file, stoppedAt)) return `is damaged at byte ${stoppedAt}`;
  const tables = new Map<number, ListedTable>();
  let [journal, flushedSequence, lastSequence] = [-1, 0, 0];
  for (const { bytes } of records) {
    const numbers = applyEdit(new Cursor(bytes), tables);
    lastSequence = numbers.get(tags.lastSequence) ?? lastSequence;
    const named = numbers.get(tags.journal) ?? journal;
    if (named !== journal) [journal, flushedSequence] = [named, lastSequence];
  }
  return journal < 0 ? 'is cut short or damaged' : { tables, journal, flushedSequence, lastSequence };
}
