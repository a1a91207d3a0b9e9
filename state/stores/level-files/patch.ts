import { maskedCrc } from './bytes.js';
import { type BlockPlace, entriesIn, isSound, listsOf, placesIn } from './table.js';

/** Entries were lost between these two keys, which were not. */
export interface Gap {
  readonly after: string;
  readonly before: string;
}

/** A key in a table ends in its sequence number and kind. */
const keySuffixBytes = 8;
/** How many blocks away a sound neighbour is looked for. */
const reach = 16;

/** A block of zeros has no entries. The table keeps its size, and so its place in the manifest. */
function empty(table: Buffer, { offset, size }: BlockPlace): void {
  table.fill(0, offset, offset + size + 1);
  table.writeUInt32LE(maskedCrc(table.subarray(offset, offset + size + 1)), offset + size + 1);
}

function firstKeyAmong(table: Buffer, places: readonly BlockPlace[]): string | undefined {
  for (const place of places.filter((each) => isSound(table, each))) {
    for (const { keyEnd } of entriesIn(table, place)) return keyEnd.subarray(0, -keySuffixBytes).toString();
  }
  return undefined;
}

/**
 * Empties the damaged blocks of a table, in place, and says where their entries were. Null if that cannot be told,
 * because the damage is in the table's index or at one of its ends.
 */
export function patchTable(table: Buffer): Gap[] | null {
  try {
    const { filters, index } = listsOf(table);
    const places = placesIn(table, index);
    const damaged = [...places.entries()].filter(([, place]) => !isSound(table, place));
    const gaps: Gap[] = [];
    for (const [at] of damaged) {
      const after = firstKeyAmong(table, places.slice(Math.max(0, at - reach), at).reverse());
      const before = firstKeyAmong(table, places.slice(at + 1, at + 1 + reach));
      if (after === undefined || before === undefined) return null;
      if (gaps.at(-1)?.before !== before) gaps.push({ after, before });
    }
    for (const [, place] of damaged) empty(table, place);
    // Filters only speed lookups up. Their list lies just before the index, unless the footer is damaged.
    if (filters.offset + filters.size + 5 !== index.offset) return null;
    if (!isSound(table, filters) || !placesIn(table, filters).every((place) => isSound(table, place)))
      empty(table, filters);
    return gaps;
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}
