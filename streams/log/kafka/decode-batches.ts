import { crc32c } from '../../../state/stores/crc32c.js';
import type { LogRecord, Position, RecordHeaders } from '../log.js';
import { batchAttribute, batchField } from './batch-format.js';
import { ByteReader } from './bytes.js';
import { decompress } from './compression.js';

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

const noHeaders: RecordHeaders = Object.freeze({});
const messageFormat = 2;
const abortMarkerType = 0;

/** The committed records at or after a position, out of what a fetch gave for one partition. */
export function decodeCommitted(
  bytes: Buffer,
  abortedTransactions: readonly AbortedTransaction[],
  from: Position,
): { records: LogRecord[]; nextOffset: number } {
  // The broker lists them in the order in which they ended. Here the next to begin is last.
  const upcoming = abortedTransactions.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const abortedProducers = new Set<number>();
  const records: LogRecord[] = [];
  let nextOffset = from.offset;

  for (let start = 0, end; start + batchField.records <= bytes.length; start = end) {
    end = start + batchField.leaderEpoch + bytes.readInt32BE(start + batchField.length);
    // The size limit of a fetch may cut its last batch short.
    if (end > bytes.length) break;
    const whole = bytes.subarray(start, Math.max(start, end));
    if (!isIntact(whole)) {
      // What came before it is good, and the next fetch begins here.
      if (nextOffset > from.offset) break;
      throw new Error(
        `The batch at offset ${nextOffset} of ${from.topic} partition ${from.partition} fails its checksum. ` +
          "If this lasts, the leader's disk is damaged: stop that broker, so that another replica takes over.",
      );
    }
    const batch = new RecordBatch(whole);
    for (let next = upcoming.at(-1); next && next.firstOffset <= batch.lastOffset; next = upcoming.at(-1)) {
      abortedProducers.add(next.producerId);
      upcoming.pop();
    }
    if (batch.has(batchAttribute.control)) {
      if (batch.isAbortMarker()) abortedProducers.delete(batch.producerId);
    } else if (!(batch.has(batchAttribute.transactional) && abortedProducers.has(batch.producerId))) {
      batch.decodeInto(records, from);
    }
    // The header still spans the records that compaction has removed, even if that is all of them.
    nextOffset = Math.max(nextOffset, batch.lastOffset + 1);
  }
  return { records, nextOffset };
}

function isIntact(batch: Buffer): boolean {
  return (
    batch.length >= batchField.records &&
    batch[batchField.magic] === messageFormat &&
    batch.readUInt32BE(batchField.crc) === crc32c(batch.subarray(batchField.attributes))
  );
}

class RecordBatch {
  readonly lastOffset: number;
  readonly producerId: number;
  private readonly baseOffset: number;
  private readonly attributes: number;
  private readonly recordCount: number;

  constructor(private readonly bytes: Buffer) {
    this.baseOffset = this.int64(batchField.baseOffset);
    this.lastOffset = this.baseOffset + bytes.readInt32BE(batchField.lastOffsetDelta);
    this.producerId = this.int64(batchField.producerId);
    this.attributes = bytes.readInt16BE(batchField.attributes);
    this.recordCount = bytes.readInt32BE(batchField.recordCount);
  }

  has(attribute: number): boolean {
    return (this.attributes & attribute) !== 0;
  }

  isAbortMarker(): boolean {
    if (this.recordCount === 0) return false;
    const reader = new ByteReader(this.bytes, batchField.records);
    // Skips the length, attributes, time, offset and key length. The key is a version and a type.
    for (let field = 0; field < 5; field++) reader.varint();
    reader.int16();
    return reader.int16() === abortMarkerType;
  }

  decodeInto(records: LogRecord[], from: Position): void {
    if (this.recordCount === 0) return;
    const { topic, partition } = from;
    const reader = this.openRecords(from);
    const stampedByBroker = this.has(batchAttribute.appendTime);
    const baseTimeMs = this.int64(stampedByBroker ? batchField.maxTime : batchField.firstTime);
    for (let left = this.recordCount; left > 0; left--) {
      const end = reader.varint() + reader.at++;
      const timeDeltaMs = reader.varint();
      const offset = this.baseOffset + reader.varint();
      if (offset >= from.offset) {
        const timeMs = stampedByBroker ? baseTimeMs : baseTimeMs + timeDeltaMs;
        const key = reader.text(reader.varint());
        const value = reader.slice(reader.varint());
        records.push({ topic, partition, offset, timeMs, key, value, headers: readHeaders(reader) });
      }
      reader.at = end;
    }
  }

  private openRecords({ topic, partition }: Position): ByteReader {
    const codec = this.attributes & batchAttribute.codec;
    if (codec === 0) return new ByteReader(this.bytes, batchField.records);
    try {
      return new ByteReader(decompress(codec, this.bytes.subarray(batchField.records)));
    } catch (cause) {
      const batch = `The batch at offset ${this.baseOffset} of ${topic} partition ${partition}`;
      throw new Error(`${batch} cannot be decompressed: ${(cause as Error).message}`, { cause });
    }
  }

  private int64(at: number): number {
    return new ByteReader(this.bytes, at).int64();
  }
}

function readHeaders(reader: ByteReader): RecordHeaders {
  let left = reader.varint();
  if (left === 0) return noHeaders;
  const headers: Record<string, string> = {};
  for (; left > 0; left--) {
    const name = reader.text(reader.varint()) ?? '';
    const value = reader.text(reader.varint()) ?? '';
    // Assigning to this one name would not make a property.
    if (name === '__proto__')
      Object.defineProperty(headers, name, { value, enumerable: true, configurable: true });
    else headers[name] = value;
  }
  return headers;
}
