// A journal that has lost its end looks like one whose last write was torn. So a small file beside it says how far
// writes were acknowledged. It is written after each of them and needs no sync: it may lag, but it never leads.
import { constants, writeSync } from 'node:fs';
import { type FileHandle, open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32c } from '../crc32c.js';

/** In the database's own folder, so that whatever copies or removes one does the same to the other. */
export const witnessName = 'ACKNOWLEDGED';

/**
 * Ends every witnessed batch, and holds its time. It sorts before every other key, so once the batch is in a
 * table, the manifest gives its sequence number as that of the table's first key.
 */
export const markerKey = '!written';

export interface Acknowledged {
  /** LevelDB's own count of changes, which a release that knows of no witness can only raise. */
  readonly sequence: number;
  readonly atMs: number;
}

const digits = (number: number): string => String(number).padStart(16, '0');

function lineOf({ sequence, atMs }: Acknowledged): string {
  const text = `${digits(sequence)} ${digits(atMs)}`;
  return `${text} ${digits(crc32c(Buffer.from(text)))}\n`;
}

export const markerValue = digits;

export function markedTimeMs(batch: Buffer): number | null {
  const time = new RegExp(`${markerKey}.(\\d{16})$`).exec(batch.subarray(-32).toString('latin1'))?.[1];
  return time === undefined ? null : Number(time);
}

export async function readWitness(folder: string): Promise<Acknowledged | 'missing' | 'damaged'> {
  try {
    const text = await readFile(join(folder, witnessName), 'latin1');
    const [sequence = 0, atMs = 0] = text.split(' ').map(Number);
    return text.startsWith(lineOf({ sequence, atMs })) ? { sequence, atMs } : 'damaged';
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return 'missing';
    throw error;
  }
}

export class Witness {
  private file: Promise<FileHandle> | undefined;

  constructor(private readonly folder: string) {}

  /** Never fails, since the write that it notes is already durable. The next note tries again. */
  async note(acknowledged: Acknowledged): Promise<void> {
    this.file ??= open(join(this.folder, witnessName), constants.O_WRONLY | constants.O_CREAT);
    try {
      // One line, in place and to the page cache, costs less than a trip to the thread pool.
      writeSync((await this.file).fd, lineOf(acknowledged), 0);
    } catch {
      await this.close();
    }
  }

  async close(): Promise<void> {
    const opening = this.file;
    this.file = undefined;
    await opening?.then((file) => file.sync().finally(() => file.close())).catch(() => undefined);
  }
}
