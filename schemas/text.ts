import { decodeBuffer, DecodeStream } from 'encoding-sniffer';

// Only a byte order mark outranks this label. A mere default would yield to a <meta charset> in the text.
const utf8UnlessMarked = { transportLayerEncodingLabel: 'utf-8' };

export function decodeText(bytes: Buffer): string {
  return decodeBuffer(bytes, utf8UnlessMarked);
}

export function decodingStream(): DecodeStream {
  return new DecodeStream(utf8UnlessMarked);
}
