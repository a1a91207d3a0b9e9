const twoTo32 = 2 ** 32;

/** Reads Kafka's primitive types. 64-bit values are offsets, ids and times, which all fit a number. */
export class ByteReader {
  constructor(
    readonly bytes: Buffer,
    public at = 0,
  ) {}

  int16(): number {
    return this.bytes.readInt16BE((this.at += 2) - 2);
  }

  int32(): number {
    return this.bytes.readInt32BE((this.at += 4) - 4);
  }

  int64(): number {
    return this.int32() * twoTo32 + (this.int32() >>> 0);
  }

  varint(): number {
    let byte = this.bytes[this.at++] as number;
    if (byte < 0x80) return (byte >>> 1) ^ -(byte & 1);
    let zigzag = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.bytes[this.at++] as number;
      zigzag += (byte & 0x7f) * scale;
    }
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  /** A negative length means null. The result shares memory with what is being read. */
  slice(length: number): Buffer | null {
    return length < 0 ? null : this.bytes.subarray(this.at, (this.at += length));
  }

  text(length: number): string | null {
    return length < 0 ? null : this.bytes.toString('utf8', this.at, (this.at += length));
  }

  /** With its length before it, as in requests and answers. */
  shortText(): string | null {
    return this.text(this.int16());
  }

  array<T>(item: () => T): T[] {
    const items: T[] = [];
    for (let left = this.int32(); left > 0; left--) items.push(item());
    return items;
  }
}

/** Writes the primitive types of a request, growing as it must. */
export class ByteWriter {
  private buffer: Buffer;
  private length = 0;

  constructor(expectedBytes = 256) {
    this.buffer = Buffer.allocUnsafe(expectedBytes);
  }

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  int8(value: number): this {
    return this.put(1, (at) => this.buffer.writeUInt8(value, at));
  }

  int16(value: number): this {
    return this.put(2, (at) => this.buffer.writeInt16BE(value, at));
  }

  int32(value: number): this {
    return this.put(4, (at) => this.buffer.writeInt32BE(value, at));
  }

  int64(value: number): this {
    return this.put(8, (at) => writeInt64(this.buffer, value, at));
  }

  text(value: string | null): this {
    return value === null ? this.int16(-1) : this.int16(Buffer.byteLength(value)).raw(Buffer.from(value));
  }

  /** Its length plus one, seven bits at a time. */
  compactText(value: string): this {
    let left = Buffer.byteLength(value) + 1;
    for (; left >= 0x80; left >>>= 7) this.int8((left & 0x7f) | 0x80);
    return this.int8(left).raw(Buffer.from(value));
  }

  blob(value: Buffer): this {
    return this.int32(value.length).raw(value);
  }

  array<T>(items: readonly T[], write: (item: T) => unknown): this {
    this.int32(items.length);
    for (const item of items) write(item);
    return this;
  }

  private raw(value: Buffer): this {
    return this.put(value.length, (at) => value.copy(this.buffer, at));
  }

  private put(bytes: number, write: (at: number) => unknown): this {
    const needed = this.length + bytes;
    if (needed > this.buffer.length) this.buffer = Buffer.concat([this.bytes], 2 * needed);
    write(this.length);
    this.length = needed;
    return this;
  }
}

export function writeInt64(bytes: Buffer, value: number, at: number): void {
  bytes.writeInt32BE(Math.floor(value / twoTo32), at);
  bytes.writeUInt32BE(value >>> 0, at + 4);
}

/** Gives the position after the value. */
export function writeVarint(bytes: Buffer, value: number, at: number): number {
  let zigzag = (value << 1) ^ (value >> 31);
  for (; zigzag >= 0x80; zigzag >>>= 7) bytes[at++] = zigzag | 0x80;
  bytes[at] = zigzag;
  return at + 1;
}

export function varintBytes(value: number): number {
  return value < 0x40 ? 1 : Math.ceil((33 - Math.clz32(value)) / 7);
}

/** Keys and headers are nearly always short ASCII, for which a loop beats a native call. */
export function utf8Bytes(text: string): number {
  if (text.length > 64) return Buffer.byteLength(text);
  for (let index = 0; index < text.length; index++)
    if (text.charCodeAt(index) >= 0x80) return Buffer.byteLength(text);
  return text.length;
}
