// Which letters have been dealt with. Each record of the compacted topic covers one block of letter ids:
// its key is the block's number, and its value is JSON with a bitmap, in base64, for each outcome.
import { topics } from '../../schemas/topics.js';
import type { Log, NewRecord } from '../../streams/log/log.js';
import { readTable } from '../../streams/reading.js';

export type LetterOutcome = 'redriven' | 'dismissed';
export type LetterStatus = LetterOutcome | 'waiting';

type Block = Record<LetterOutcome, Buffer>;
type StoredBlock = Record<LetterOutcome, string> & { readonly format: number };

const format = 1;
const idsPerBlock = 4096;
const outcomes: readonly LetterOutcome[] = ['redriven', 'dismissed'];

export const ledgerPartition = { topic: topics.redriven.name, partition: 0 };

function locate(id: number): { block: number; byte: number; bit: number } {
  return { block: Math.floor(id / idsPerBlock), byte: (id % idsPerBlock) >> 3, bit: 1 << (id % 8) };
}

export class LetterLedger {
  private readonly changed = new Set<number>();

  private constructor(private readonly blocks: Map<number, Block>) {}

  static async read(log: Log): Promise<LetterLedger> {
    const blocks = new Map<number, Block>();
    for (const [key, { value }] of await readTable(log, ledgerPartition)) {
      const stored = JSON.parse(String(value)) as StoredBlock;
      if (stored.format > format) {
        throw new Error(`${ledgerPartition.topic} has format ${stored.format}, which needs a newer release.`);
      }
      const { redriven, dismissed } = stored;
      blocks.set(Number(key), {
        redriven: Buffer.from(redriven, 'base64'),
        dismissed: Buffer.from(dismissed, 'base64'),
      });
    }
    return new LetterLedger(blocks);
  }

  statusOf(id: number): LetterStatus {
    const { block, byte, bit } = locate(id);
    const bitmaps = this.blocks.get(block);
    return outcomes.find((outcome) => (bitmaps?.[outcome][byte] ?? 0) & bit) ?? 'waiting';
  }

  mark(id: number, outcome: LetterOutcome): void {
    const { block, byte, bit } = locate(id);
    const empty = (): Buffer => Buffer.alloc(idsPerBlock / 8);
    const bitmaps = this.blocks.get(block) ?? { redriven: empty(), dismissed: empty() };
    bitmaps[outcome][byte] = (bitmaps[outcome][byte] ?? 0) | bit;
    this.blocks.set(block, bitmaps);
    this.changed.add(block);
  }

  /** Drops the blocks whose letters have all aged out. */
  forgetBefore(id: number): void {
    for (const block of this.blocks.keys()) {
      if (block < locate(id).block && this.blocks.delete(block)) this.changed.add(block);
    }
  }

  /** What has changed since the last call, to be committed with the letters that it speaks of. */
  drain(): NewRecord[] {
    const records = [...this.changed].map((block): NewRecord => {
      const bitmaps = this.blocks.get(block);
      const stored: StoredBlock | undefined = bitmaps && {
        format,
        redriven: bitmaps.redriven.toString('base64'),
        dismissed: bitmaps.dismissed.toString('base64'),
      };
      return {
        ...ledgerPartition,
        key: String(block),
        value: stored ? Buffer.from(JSON.stringify(stored)) : null,
      };
    });
    this.changed.clear();
    return records;
  }
}
