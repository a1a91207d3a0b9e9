// The blocks of an .osm.pbf file. The parser's own stream throws outside its callbacks, and cannot say what is wrong.
import { type FileHandle, open } from 'node:fs/promises';
import { inflateSync } from 'node:zlib';
import { parse } from 'osm-pbf-parser-node';
import { PbfReader } from 'pbf';
import { MapError } from '../map-data.js';

export type Tags = Readonly<Partial<Record<string, string>>>;

export interface OsmNode {
  readonly type: 'node';
  readonly id: number;
  readonly lat: number;
  readonly lon: number;
  readonly tags?: Tags;
}

export interface OsmWay {
  readonly type: 'way';
  readonly id: number;
  readonly refs: readonly number[];
  readonly tags?: Tags;
}

export interface OsmRelation {
  readonly type: 'relation';
  readonly id: number;
  readonly members: readonly { readonly type: string; readonly ref: number; readonly role: string }[];
  readonly tags?: Tags;
}

export type OsmItem = OsmNode | OsmWay | OsmRelation;

/** Gives its items in batches, each time that it is called, and may leave out the kind that is not wanted. */
export type OsmSource = (
  wanted: 'nodes' | 'ways',
) => AsyncIterable<readonly OsmItem[]> | Iterable<readonly OsmItem[]>;

export const maxOsmBytes = 2 ** 30;
/** The format's own limits. */
const maxHeaderBytes = 64 * 1024;
const maxBlockBytes = 32 * 2 ** 20;
const readableFeatures = ['OsmSchema-V0.6', 'DenseNodes'];

const notOsm =
  'is not an .osm.pbf file. Download the extract in that format, or convert it with `osmium cat FILE -o city.osm.pbf`.';

interface Block {
  readonly type: string;
  readonly offset: number;
  readonly bytes: number;
}

/** `onProgress` is told the share of each reading that is done. Errors go on from the file's name. */
export function osmFile(path: string, onProgress: (wanted: string, share: number) => void): OsmSource {
  const withoutNodes = new Set<number>();
  return async function* (wanted) {
    const file = await open(path);
    try {
      const blocks = await listBlocks(file);
      for (const [at, block] of blocks.entries()) {
        if (wanted === 'ways' || !withoutNodes.has(at)) {
          const items = itemsOf(block, await read(file, block.offset, block.bytes));
          if (!items.some(({ type }) => type === 'node')) withoutNodes.add(at);
          yield items;
        }
        onProgress(wanted, (at + 1) / blocks.length);
      }
    } finally {
      await file.close();
    }
  };
}

async function read(file: FileHandle, offset: number, bytes: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(bytes), 0, bytes, offset);
  return buffer.subarray(0, bytesRead);
}

/** Reads only the headers, so that a download that was cut short is found at once. */
async function listBlocks(file: FileHandle): Promise<Block[]> {
  const { size } = await file.stat();
  if (size === 0) throw new MapError('is empty. Download it again.');
  if (size > maxOsmBytes)
    throw new MapError('is larger than 1 GiB. Cut out your area first, such as with `osmium extract`.');
  const cutShort = new MapError(
    `is cut short: it ends in the middle of a block, at byte ${size}. Download it again.`,
  );
  const blocks: Block[] = [];
  for (let offset = 0; offset < size;) {
    const start = await read(file, offset, 4 + maxHeaderBytes);
    if (offset === 0 && !start.subarray(4, 20).includes('OSMHeader')) throw new MapError(notOsm);
    const headerBytes = start.length < 4 ? 0 : start.readUInt32BE(0);
    if (headerBytes > maxHeaderBytes) throw damaged(offset);
    if (4 + headerBytes > start.length) throw cutShort;
    const block = { type: '', offset: offset + 4 + headerBytes, bytes: 0 };
    try {
      new PbfReader(start.subarray(4, 4 + headerBytes)).readFields((field, _result, header) => {
        if (field === 1) block.type = header.readString();
        if (field === 3) block.bytes = header.readVarint();
      }, null);
    } catch (cause) {
      throw damaged(offset, cause);
    }
    if (block.bytes === 0 || block.bytes > maxBlockBytes) throw damaged(offset);
    offset = block.offset + block.bytes;
    if (offset > size) throw cutShort;
    blocks.push(block);
  }
  return blocks;
}

function damaged(offset: number, cause?: unknown): MapError {
  return new MapError(`is damaged near byte ${offset}. Download it again.`, { cause });
}

function itemsOf({ type, offset }: Block, blob: Buffer): OsmItem[] {
  try {
    if (type === 'OSMHeader') checkFeatures(contentOf(blob));
    return type === 'OSMData' ? (parse(contentOf(blob), { withTags: true }) as OsmItem[]) : [];
  } catch (cause) {
    throw cause instanceof MapError ? cause : damaged(offset, cause);
  }
}

function contentOf(blob: Buffer): Buffer {
  let content: Buffer | undefined;
  new PbfReader(blob).readFields((field, _result, reader) => {
    if (field === 1) content = Buffer.from(reader.readBytes());
    if (field === 3) content = inflateSync(reader.readBytes(), { maxOutputLength: maxBlockBytes });
  }, null);
  if (content) return content;
  throw new MapError('is not compressed with zlib. Convert it with `osmium cat FILE -o city.osm.pbf`.');
}

function checkFeatures(header: Buffer): void {
  new PbfReader(header).readFields((field, _result, reader) => {
    const feature = field === 4 ? reader.readString() : undefined;
    if (feature === 'HistoricalInformation')
      throw new MapError("holds the map's history. Use an extract of today's map.");
    if (feature !== undefined && !readableFeatures.includes(feature))
      throw new MapError(`needs the feature ${JSON.stringify(feature)}, which this release cannot read.`);
  }, null);
}
