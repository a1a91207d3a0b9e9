// A snapshot is a run of consecutive records on the task's partition of its snapshot topic. Each
// holds a gzipped JSON list of [`store/key`, value] pairs, and the same label in its headers.
import { gunzipSync, gzipSync } from 'node:zlib';
import { NewerFormatError } from './checkpoint.js';
import type { LogRecord, NewRecord, TopicPartition } from './log/log.js';

export interface SnapshotLabel {
  /** The state is as it was before the record at this offset. */
  readonly inboxOffset: number;
  readonly clockMs: number;
  readonly codeVersion: string;
  /** A refill is not exact, so replay must load the state afresh at each `start`. */
  readonly reason: 'start' | 'periodic';
  /** If not, it lacks the durable stores, which are as the input before it left them. */
  readonly isWhole: boolean;
}

export interface ChunkLabel extends SnapshotLabel {
  /** From 0. A run that is cut short by another chunk 0 was never finished. */
  readonly chunk: number;
  readonly last: boolean;
}

/** A release that knows only whole snapshots must refuse the other kind, not take it for all there is. */
const formats = { whole: 1, partial: 2 };
const chunkCharacters = 256 * 1024;

export class SnapshotWriter {
  done = false;
  private chunk = 0;

  constructor(
    private readonly target: TopicPartition,
    readonly label: SnapshotLabel,
    private readonly entries: AsyncIterator<[key: string, json: string]>,
  ) {}

  async nextChunk(): Promise<NewRecord> {
    const pairs: string[] = [];
    for (let size = 0; size < chunkCharacters && !this.done;) {
      const entry = await this.entries.next();
      if (entry.done) this.done = true;
      else {
        const pair = `[${JSON.stringify(entry.value[0])},${entry.value[1]}]`;
        pairs.push(pair);
        size += pair.length;
      }
    }
    const value = gzipSync(`[${pairs.join(',')}]`, { level: 1 });
    const { isWhole, ...common } = this.label;
    const label = { ...common, chunk: this.chunk++, last: this.done };
    const headers = {
      format: String(isWhole ? formats.whole : formats.partial),
      snapshot: JSON.stringify(label),
    };
    return { ...this.target, key: null, value, headers };
  }
}

/** Throws if the record is damaged. */
export function chunkLabel({ headers }: LogRecord): ChunkLabel {
  const format = Number(headers.format);
  if (format > formats.partial) throw new NewerFormatError('The snapshot', format, formats.partial);
  return { ...(JSON.parse(headers.snapshot ?? '') as ChunkLabel), isWhole: format !== formats.partial };
}

/** Throws if the record is damaged: gzip carries a checksum. */
export function chunkEntries({ value }: LogRecord): [key: string, json: string][] {
  const pairs = JSON.parse(gunzipSync(value ?? Buffer.alloc(0)).toString()) as [string, unknown][];
  return pairs.map(([key, stored]) => [key, JSON.stringify(stored)]);
}
