import { decodeBuffer, DecodeStream } from 'encoding-sniffer';

// Only a byte order mark outranks such a label. A mere default would yield to a <meta charset> in the text.

export function decodeText(bytes: Buffer): string {
  return decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' });
}

export function decodingStream(unlessMarked = 'utf-8'): DecodeStream {
  return new DecodeStream({ transportLayerEncodingLabel: unlessMarked });
}
