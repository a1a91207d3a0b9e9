// A journal's records are batches. Each begins with its first sequence number (8 bytes) and its count of
// changes (4), so those that LevelDB would skip without a word show as a gap.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fragmentAt, readRecords } from './records.js';

/** The unbroken run of batches with which the journals begin. */
export interface JournalRun {
  /** How much of each journal belongs to it. */
  readonly wholeBytes: ReadonlyMap<string, number>;
  readonly lastBatch: Buffer | null;
  /** Set if there are batches beyond a break. */
  readonly problem: string | null;
  /** A journal that ends in part of a batch. Only a witness can tell whether that was acknowledged. */
  readonly tornJournal: string | null;
}

const firstSequenceOf = (batch: Buffer): number => batch.readUIntLE(0, 6);
export const lastSequenceOf = (batch: Buffer): number => firstSequenceOf(batch) + batch.readUInt32LE(8) - 1;

/** A power cut tears only the last synced write, so a batch beyond a bad fragment proves damage. */
function hasBatchAfter(file: Buffer, badAt: number): boolean {
  for (let at = badAt; at < file.length; at++) {
    // The top bytes of a sequence number are zero, which spares most places a checksum.
    if (file[at + 13] === 0 && file[at + 14] === 0 && fragmentAt(file, at)?.begins) return true;
  }
  return false;
}

/** `names` are in order. The run must begin no later than just after `flushedSequence`. */
export async function readJournals(
  folder: string,
  names: readonly string[],
  flushedSequence: number,
): Promise<JournalRun> {
  const wholeBytes = new Map<string, number>();
  let lastBatch: Buffer | null = null;
  let tornJournal: string | null = null;
  const run = (problem: string | null): JournalRun => ({ wholeBytes, lastBatch, problem, tornJournal });
  for (const name of names) {
    const file = await readFile(join(folder, name));
    const { records, stoppedAt } = readRecords(file);
    wholeBytes.set(name, 0);
    for (const { bytes, end } of records) {
      const before = firstSequenceOf(bytes) - 1;
      if (lastBatch ? before !== lastSequenceOf(lastBatch) : before > flushedSequence)
        return run(`writes are missing before byte ${wholeBytes.get(name)} of the journal ${name}`);
      wholeBytes.set(name, end);
      lastBatch = bytes;
    }
    if (hasBatchAfter(file, stoppedAt)) return run(`the journal ${name} is damaged at byte ${stoppedAt}`);
    if (wholeBytes.get(name) !== file.length) tornJournal = name;
  }
  return run(null);
}
