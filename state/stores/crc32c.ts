const castagnoli = 0x82f63b78;

/** Eight tables of 256: table `n` gives the effect of a byte that has `n` more after it. */
const tables = new Int32Array(8 * 256);
const entry = (index: number): number => tables[index] as number;

for (let byte = 0; byte < 256; byte++) {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? castagnoli : 0);
  tables[byte] = crc;
}
for (let index = 256; index < tables.length; index++) {
  const shorter = entry(index - 256);
  tables[index] = (shorter >>> 8) ^ entry(shorter & 0xff);
}

/** The checksum of Kafka and of LevelDB. It touches every byte, so it takes eight at a time. */
export function crc32c(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let crc = -1;
  let at = 0;
  for (const last = bytes.length - 8; at <= last; at += 8) {
    const low = crc ^ view.getInt32(at, true);
    const high = view.getInt32(at + 4, true);
    crc =
      entry(0x700 + (low & 0xff)) ^
      entry(0x600 + ((low >>> 8) & 0xff)) ^
      entry(0x500 + ((low >>> 16) & 0xff)) ^
      entry(0x400 + (low >>> 24)) ^
      entry(0x300 + (high & 0xff)) ^
      entry(0x200 + ((high >>> 8) & 0xff)) ^
      entry(0x100 + ((high >>> 16) & 0xff)) ^
      entry(high >>> 24);
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ entry((crc ^ view.getUint8(at)) & 0xff);
  return ~crc >>> 0;
}
