import { Cursor } from './bytes.js';

/** For a block whose checksum has already been checked. */
export function uncompress(compressed: Buffer): Buffer {
  const input = new Cursor(compressed);
  const output = Buffer.alloc(input.varint());
  for (let at = 0; !input.isAtEnd;) {
    const tag = input.fixed(1);
    const [kind, rest] = [tag & 3, tag >> 2];
    if (kind === 0) {
      at += input.take((rest < 60 ? rest : input.fixed(rest - 59)) + 1).copy(output, at);
      continue;
    }
    const end = at + (kind === 1 ? (rest & 7) + 4 : rest + 1);
    const distance = kind === 1 ? ((rest >> 3) << 8) | input.fixed(1) : input.fixed(kind === 2 ? 2 : 4);
    // Byte by byte, because a copy may overlap itself.
    for (; at < end; at++) output[at] = output[at - distance] as number;
  }
  return output;
}
