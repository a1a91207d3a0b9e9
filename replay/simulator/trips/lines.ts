import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../../schemas/input-error.js';
import { decodingStream } from '../../../schemas/text.js';

const maxLineChars = 1 << 20;

/** Ends a line that the file stops in the middle of, so that its last value cannot pass for a whole one. */
const cutMark = '\uFFFD';

/** How each begins once decoded, when a byte that is not UTF-8 has become U+FFFD. */
const otherFormats: readonly (readonly [magic: string, advice: string])[] = [
  ['PK\x03\x04', 'a zip archive or an Excel workbook. Unpack it, or save it as CSV'],
  ['\uFFFD\uFFFD\x11', 'an Excel workbook. Save it as CSV'],
  ['PAR1', 'a Parquet file. Convert it to CSV'],
  ['BZh9', 'compressed with bzip2. Unpack it, or use gzip'],
  ['\uFFFD7zXZ', 'compressed with xz. Unpack it, or use gzip'],
  ['(\uFFFD/\uFFFD', 'compressed with zstd. Unpack it, or use gzip'],
  ['version https://git-lfs', 'a Git LFS pointer. Fetch the data with `git lfs pull`'],
];

const fileErrors: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

type Bytes = AsyncIterable<Buffer>;

/** The lines of a text file in batches, whatever its encoding and line ends, and whether gzipped or not. */
export async function* readLines(path: string, warn: (message: string) => void): AsyncGenerator<string[]> {
  let rest = '';
  let isFirst = true;
  let isCutShort = false;
  const noteCut = (): void => {
    isCutShort = true;
    warn(`${path} is cut short. Only the rows before the cut were read.`);
  };
  try {
    const [head, bytes] = await peek(unzip(createReadStream(path), noteCut));
    // Trip files in UTF-16 with no mark have always been read. Their first letter has a zero byte.
    const encoding = ['utf-16be', 'utf-16le'][head.indexOf(0)];
    // A failure anywhere in the pipeline is thrown by the loop.
    const chunks = pipeline(bytes, decodingStream(encoding), () => undefined);
    for await (const chunk of chunks as AsyncIterable<string>) {
      const other = isFirst && otherFormats.find(([magic]) => chunk.startsWith(magic));
      if (other) throw new InputError(`${path} is ${other[1]}.`);
      isFirst = false;
      const text = rest + chunk;
      // A final CR waits for the next chunk, which may start with its LF.
      const end = text.endsWith('\r') ? text.length - 1 : text.length;
      const lines = text.slice(0, end).split(/\r\n|\n|\r/);
      rest = (lines.pop() ?? '') + text.slice(end);
      if (rest.length > maxLineChars) {
        throw new InputError(`${path} has a line of over ${maxLineChars} characters, so it is not CSV.`);
      }
      yield lines;
    }
  } catch (error) {
    throw explain(path, error);
  }
  if (rest.endsWith('\r')) yield [rest.slice(0, -1)];
  else if (rest !== '') yield [isCutShort ? rest + cutMark : rest];
}

function explain(path: string, error: unknown): unknown {
  if (error instanceof InputError || !(error instanceof Error) || !('code' in error)) return error;
  const code = String(error.code);
  const cause = code.startsWith('Z_') ? `its gzip data is damaged (${error.message})` : fileErrors[code];
  return new InputError(`Cannot read ${path}: ${cause ?? error.message}.`);
}

/** Shows the first two bytes without using them up, so that a pipe can be read too. */
async function peek(source: Bytes): Promise<[head: Buffer, all: Bytes]> {
  const chunks = source[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < 2) {
    const next = await chunks.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => chunks };
    } finally {
      await chunks.return?.();
    }
  }
  return [head, all()];
}

async function* unzip(source: Bytes, onCutShort: () => void): AsyncGenerator<Buffer> {
  const [head, bytes] = await peek(source);
  if (head[0] !== 0x1f || head[1] !== 0x8b) {
    yield* bytes;
    return;
  }
  const gunzip = createGunzip();
  const unpacked: Buffer[] = [];
  // Iterating over the stream would lose the text that it still holds when it meets a cut.
  gunzip.on('data', (chunk: Buffer) => unpacked.push(chunk));
  const outcome = finished(gunzip).catch((error: NodeJS.ErrnoException) => error);
  try {
    for await (const chunk of bytes) {
      await new Promise((resolve) => {
        gunzip.once('close', resolve).write(chunk, () => resolve(gunzip.off('close', resolve)));
      });
      yield* unpacked.splice(0);
      if (gunzip.destroyed || gunzip.readableEnded) break;
    }
    gunzip.end();
    const error = await outcome;
    yield* unpacked.splice(0);
    if (error?.code === 'Z_BUF_ERROR') onCutShort();
    else if (error) throw error;
  } finally {
    gunzip.destroy();
  }
}
