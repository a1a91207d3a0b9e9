import { crc32c } from '../crc32c.js';

/** Reads LevelDB's numbers and strings in turn. It throws a RangeError at the end of the bytes. */
export class Cursor {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  get isAtEnd(): boolean {
    return this.at >= this.bytes.length;
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 0x80) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  take(size: number): Buffer {
    if (this.at + size > this.bytes.length) throw new RangeError('A length runs past the end.');
    return this.bytes.subarray(this.at, (this.at += size));
  }

  sized(): Buffer {
    return this.take(this.varint());
  }
}

/** LevelDB stores a CRC rotated and offset. */
export function maskedCrc(bytes: Buffer): number {
  const crc = crc32c(bytes);
  return (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;
}
