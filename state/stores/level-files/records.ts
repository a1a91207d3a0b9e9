// Journals and manifests are records, cut into fragments that never cross a block of 32 KiB.
// A fragment is a checksum (4 bytes), a length (2), a kind (1), and its share of the record.
import { maskedCrc } from './bytes.js';

const blockBytes = 32_768;
const headerBytes = 7;
const kinds = { whole: 1, first: 2, middle: 3, last: 4 };

export interface Fragment {
  readonly begins: boolean;
  readonly ends: boolean;
  readonly payload: Buffer;
}

export interface Records {
  /** Up to the first that is not whole. `end` is where each ends in the file. */
  readonly records: readonly { readonly bytes: Buffer; readonly end: number }[];
  /** Where reading stopped: the file's length, or the first fragment that is not whole. */
  readonly stoppedAt: number;
}

const roomAt = (at: number): number => blockBytes - (at % blockBytes);

/** Null unless a fragment with a good checksum begins there. */
export function fragmentAt(file: Buffer, at: number): Fragment | null {
  const kind = file[at + 6] ?? 0;
  if (kind < kinds.whole || kind > kinds.last) return null;
  const size = headerBytes + file.readUInt16LE(at + 4);
  if (size > roomAt(at) || at + size > file.length) return null;
  if (file.readUInt32LE(at) !== maskedCrc(file.subarray(at + 6, at + size))) return null;
  return {
    begins: kind === kinds.whole || kind === kinds.first,
    ends: kind === kinds.whole || kind === kinds.last,
    payload: file.subarray(at + headerBytes, at + size),
  };
}

export function readRecords(file: Buffer): Records {
  const records: { bytes: Buffer; end: number }[] = [];
  let parts: Buffer[] = [];
  for (let at = 0; ;) {
    if (roomAt(at) < headerBytes) at = Math.min(at + roomAt(at), file.length);
    const fragment = fragmentAt(file, at);
    if (!fragment || fragment.begins !== (parts.length === 0)) return { records, stoppedAt: at };
    parts.push(fragment.payload);
    at += headerBytes + fragment.payload.length;
    if (!fragment.ends) continue;
    records.push({ bytes: parts.length === 1 ? fragment.payload : Buffer.concat(parts), end: at });
    parts = [];
  }
}

/** Whether the file merely ends, or turns to zeros, in the fragment that begins there. */
export function isCutAt(file: Buffer, at: number): boolean {
  const rest = file.subarray(at);
  if (rest.length < headerBytes || rest.every((byte) => byte === 0)) return true;
  return rest.length < roomAt(at) && headerBytes + rest.readUInt16LE(4) > rest.length;
}
