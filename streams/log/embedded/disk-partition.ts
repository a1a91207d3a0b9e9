import { LocalPartition, type Slice } from '../local/partition.js';
import type { LogRecord, NewRecord, TopicPartition, TopicSpec } from '../log.js';
import { ChunkBuilder, decodeChunk } from './chunk.js';
import type { DatabaseChange, Database } from './database.js';
import {
  chunkKey,
  chunksBetween,
  chunksPrefix,
  cleanupKey,
  noCleanup,
  endOf,
  under,
  type Cleanup,
  type KeyRange,
  type PartitionEnd,
} from './layout.js';
import type { Chunk, TailCache } from './tail-cache.js';

export class DiskPartition extends LocalPartition {
  readonly place: TopicPartition;
  newest: PartitionEnd = noCleanup.dropped;
  cleanup: Cleanup = noCleanup;
  private readonly prefix: string;

  constructor(
    spec: TopicSpec,
    index: number,
    private readonly database: Database,
    private readonly cache: TailCache,
  ) {
    super(spec, index);
    this.place = { topic: spec.name, partition: index };
    this.prefix = chunksPrefix(this.place);
  }

  /** Before LevelDB's compression. */
  get storedBytes(): number {
    return this.newest.writtenBytes - this.cleanup.dropped.writtenBytes - this.cleanup.compactedAwayBytes;
  }

  /** Takes its state from the disk, where a write that seemed to fail may have landed. */
  async load(): Promise<void> {
    const cleanup = (await this.database.getJson<Cleanup>(cleanupKey(this.place))) ?? noCleanup;
    const [lastKey] = await this.database.keys(under(this.prefix), { limit: 1, reverse: true });
    this.cleanup = cleanup;
    // A removal that is under way has moved the start already.
    this.start = Math.max(this.start, cleanup.dropped.nextOffset);
    this.forgetCached();
    this.advance(lastKey === undefined ? cleanup.dropped : endOf(lastKey));
  }

  /** Adds the records' chunks to `changes`. Call the result once those are durable, to show them to readers. */
  stage(lists: readonly (readonly NewRecord[])[], timeMs: number, changes: DatabaseChange[]): () => void {
    const chunks: Chunk[] = [];
    let { newest } = this;
    let builder = new ChunkBuilder();
    let nextOffset = newest.nextOffset;
    const closeChunk = (): void => {
      const bytes = builder.finish();
      chunks.push({ firstOffset: newest.nextOffset, nextOffset, bytes });
      newest = {
        nextOffset,
        newestMs: Math.max(newest.newestMs, timeMs),
        writtenBytes: newest.writtenBytes + bytes.length,
      };
      changes.push([chunkKey(this.prefix, newest), bytes]);
      builder = new ChunkBuilder();
    };
    for (const records of lists) {
      for (const record of records) {
        builder.add(record, nextOffset++, timeMs);
        if (builder.isFull) closeChunk();
      }
    }
    if (!builder.isEmpty) closeChunk();
    return () => {
      for (const chunk of chunks) this.cache.add(this, chunk);
      this.advance(newest);
    };
  }

  read(offset: number, maxBytes: number): Slice | Promise<Slice> {
    const cached = this.cache.from(this, offset, maxBytes);
    const last = cached.at(-1);
    if (!last) return this.readDisk(offset, maxBytes);
    return this.decode(
      cached.map(({ bytes }) => bytes),
      offset,
      last.nextOffset,
    );
  }

  /** Stops at `end`, since the disk may already show a write that has not been acknowledged. */
  async readDisk(offset: number, maxBytes: number): Promise<Slice> {
    const { end } = this;
    const page = await this.database.page(this.range(offset, end), maxBytes);
    const last = page.at(-1);
    return this.decode(
      page.map(([, bytes]) => bytes),
      offset,
      last ? endOf(last[0]).nextOffset : end,
    );
  }

  /** Bisects the chunks' keys, which carry the newest time so far. */
  async offsetAt(timeMs: number): Promise<number> {
    const { end } = this;
    if (this.newest.newestMs < timeMs) return end;
    let low = this.start;
    let high = end;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const [key] = await this.database.keys(this.range(middle, end), { limit: 1 });
      if (key === undefined || endOf(key).newestMs >= timeMs) high = middle;
      else low = endOf(key).nextOffset;
    }
    if (low >= end) return end;
    const { records, nextOffset } = await this.readDisk(low, 1);
    return records.find((record) => record.timeMs >= timeMs)?.offset ?? nextOffset;
  }

  range(from: number, to: number): KeyRange {
    return chunksBetween(this.prefix, from, to);
  }

  forgetCached(): void {
    this.cache.forget(this);
  }

  decode(chunks: readonly Buffer[], offset: number, nextOffset: number): Slice {
    const records: LogRecord[] = [];
    let bytes = 0;
    for (const chunk of chunks) {
      decodeChunk(chunk, this.place, offset, records);
      bytes += chunk.length;
    }
    return { records, nextOffset, bytes };
  }

  private advance(newest: PartitionEnd): void {
    const hasGrown = newest.nextOffset !== this.end;
    this.newest = newest;
    this.end = newest.nextOffset;
    if (hasGrown) this.wakeReaders();
  }
}
