// A map file is `HAILMAP`, a version byte, and a gzipped protocol buffer: a JSON header, then each column as differences.
import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { PbfReader, PbfWriter } from 'pbf';
import { columnNames, type MapData, MapError, type MapHeader } from './map-data.js';
import { StreetMap } from './street-map.js';

const magic = Buffer.from('HAILMAP');
export const mapFormat = 1;
export const maxMapBytes = 256 * 2 ** 20;
const maxBodyBytes = 2 ** 30;
const headerField = 1;
const firstColumnField = 2;

export function encodeMap(data: MapData): Buffer {
  const body = new PbfWriter();
  const { attribution, fit, texts } = data;
  body.writeStringField(headerField, JSON.stringify({ attribution, fit, texts } satisfies MapHeader));
  columnNames.forEach((name, at) => body.writeMessage(firstColumnField + at, writeColumn, data[name]));
  return Buffer.concat([magic, Buffer.of(mapFormat), gzipSync(body.finish())]);
}

function writeColumn(column: Int32Array, body: PbfWriter): void {
  body.writeVarint(column.length);
  let previous = 0;
  for (const value of column) {
    body.writeSVarint(value - previous);
    previous = value;
  }
}

function readColumn(bytes: Uint8Array): Int32Array {
  const body = new PbfReader(bytes);
  const column = new Int32Array(Math.min(body.readVarint(), bytes.length));
  for (let at = 0, value = 0; at < column.length; at++) column[at] = value += body.readSVarint();
  return column;
}

/** Its errors go on from the file's name. */
export function decodeMap(file: Buffer): StreetMap {
  if (!file.subarray(0, magic.length).equals(magic))
    throw new MapError('is not a street map. `hailstream map build` makes one from an .osm.pbf file.');
  const format = file[magic.length] ?? mapFormat;
  if (format > mapFormat)
    throw new MapError(`has map format ${format}, and this release reads up to ${mapFormat}. Upgrade first.`);
  try {
    const body = gunzipSync(file.subarray(magic.length + 1), { maxOutputLength: maxBodyBytes });
    const data = new PbfReader(body).readFields(readField, {}) as MapData;
    if (!isConsistent(data)) throw new Error('Its columns disagree.');
    return new StreetMap(data, createHash('sha256').update(file).digest('hex'));
  } catch (cause) {
    throw new MapError('is cut short or damaged. Copy it again, or build it again.', { cause });
  }
}

function readField(field: number, data: object, body: PbfReader): void {
  const name = columnNames[field - firstColumnField];
  if (field === headerField) Object.assign(data, JSON.parse(body.readString()));
  else if (name) Object.assign(data, { [name]: readColumn(body.readBytes()) });
}

/** Every worker will search it, so no index may point outside its column. */
function isConsistent(data: MapData): boolean {
  const links = data.linkFrom.length;
  const edges = 2 * links + data.copyArc.length;
  const isBelow = (column: Int32Array, end: number): boolean => column.every((at) => at >= 0 && at < end);
  const spans = (firsts: Int32Array, items: number, total: number): boolean =>
    firsts.length === items + 1 &&
    firsts[items] === total &&
    firsts.every((first, at) => first >= (firsts[at - 1] ?? 0));
  return (
    links > 0 &&
    data.arcMs.length === 2 * links &&
    spans(data.linkFirstPoint, links, data.pointLat.length) &&
    spans(data.edgeFirstTurn, edges, data.turnTo.length) &&
    isBelow(data.turnTo, edges) &&
    isBelow(data.turnMs, 2 ** 30) &&
    isBelow(data.copyArc, 2 * links) &&
    isBelow(data.linkName, data.texts.length)
  );
}
