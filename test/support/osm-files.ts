// Writes .osm.pbf files, for the maps that tests and benchmarks make.
import { closeSync, openSync, writeSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { PbfWriter } from 'pbf';
import type { OsmItem, OsmSource } from '../../geo/streets/build/osm-file.js';

const itemsPerBlock = 8000;
const memberTypes = ['node', 'way', 'relation'];

function message(write: (pbf: PbfWriter) => void) {
  const pbf = new PbfWriter();
  write(pbf);
  return pbf.finish();
}

const deltas = (values: readonly number[]) => values.map((value, at) => value - (values[at - 1] ?? 0));

function framed(type: string, content: Uint8Array) {
  const blob = message((pbf) => {
    pbf.writeVarintField(2, content.length);
    pbf.writeBytesField(3, deflateSync(content));
  });
  const header = message((pbf) => {
    pbf.writeStringField(1, type);
    pbf.writeVarintField(3, blob.length);
  });
  return Buffer.concat([Buffer.of(0, 0, 0, header.length), header, blob]);
}

/** The items must be of one type. */
function dataBlock(items: readonly OsmItem[]) {
  const strings = new Map([['', 0]]);
  const indexOf = (text = '') => strings.get(text) ?? strings.set(text, strings.size).size - 1;
  const encoded = (item: OsmItem) =>
    message((pbf) => {
      if (item.type === 'node') pbf.writeSVarintField(1, item.id);
      else pbf.writeVarintField(1, item.id);
      pbf.writePackedVarint(2, Object.keys(item.tags ?? {}).map(indexOf));
      pbf.writePackedVarint(3, Object.values(item.tags ?? {}).map(indexOf));
      if (item.type === 'way') pbf.writePackedSVarint(8, deltas(item.refs));
      else if (item.type === 'node') {
        pbf.writeSVarintField(8, Math.round(item.lat * 1e7));
        pbf.writeSVarintField(9, Math.round(item.lon * 1e7));
      } else {
        pbf.writePackedVarint(
          8,
          item.members.map(({ role }) => indexOf(role)),
        );
        pbf.writePackedSVarint(9, deltas(item.members.map(({ ref }) => ref)));
        pbf.writePackedVarint(
          10,
          item.members.map(({ type }) => memberTypes.indexOf(type)),
        );
      }
    });
  const fields = { node: 1, way: 3, relation: 4 };
  const group = message((pbf) =>
    items.forEach((item) => pbf.writeBytesField(fields[item.type], encoded(item))),
  );
  const table = message((pbf) => strings.forEach((_index, text) => pbf.writeStringField(1, text)));
  const block = message((pbf) => {
    pbf.writeBytesField(1, table);
    pbf.writeBytesField(2, group);
  });
  return framed('OSMData', block);
}

export async function writeOsmFile(path: string, source: OsmSource, features = ['OsmSchema-V0.6']) {
  const file = openSync(path, 'w');
  writeSync(
    file,
    framed(
      'OSMHeader',
      message((pbf) => features.forEach((feature) => pbf.writeStringField(4, feature))),
    ),
  );
  let block: OsmItem[] = [];
  const flush = () => {
    if (block.length > 0) writeSync(file, dataBlock(block));
    block = [];
  };
  for (const wanted of ['nodes', 'ways'] as const) {
    for await (const items of source(wanted)) {
      for (const item of items.filter(({ type }) => (type === 'node') === (wanted === 'nodes'))) {
        if (block.length === itemsPerBlock || item.type !== block[0]?.type) flush();
        block.push(item);
      }
    }
  }
  flush();
  closeSync(file);
  return path;
}
