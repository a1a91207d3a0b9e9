// What a map needs of an extract, in two readings: the ways first, and then only the nodes that they use.
import { MapError, maxLinks, microdegrees } from '../map-data.js';
import type { OsmNode, OsmSource, OsmWay, Tags } from './osm-file.js';
import { nodeDelayMs, type Restriction, restrictionOf, type RoadRules, roadRules } from './road-rules.js';

const maxNodeRefs = 40_000_000;
const maxPlaces = 5_000_000;
const maxTextLength = 120;
const placeKeys = [
  'amenity',
  'shop',
  'tourism',
  'leisure',
  'office',
  'historic',
  'healthcare',
  'building',
  'place',
  'aeroway',
];

export function tooLarge(what: string, limit: number): MapError {
  return new MapError(
    `has more than ${limit.toLocaleString('en')} ${what}. Cut out your area first, such as with \`osmium extract\`.`,
  );
}

/** Ways' lists of nodes, end to end. They hold ids until the nodes are read, and then indexes of nodes. */
class Shapes {
  readonly refs: number[] = [];
  readonly first = [0];

  add(refs: readonly number[]): void {
    for (const ref of refs) this.refs.push(ref);
    this.first.push(this.refs.length);
    if (this.refs.length > maxNodeRefs) throw tooLarge('points', maxNodeRefs);
  }

  at(shape: number): number[] {
    return this.refs.slice(this.first[shape], this.first[shape + 1]);
  }
}

export class Extract {
  readonly texts = [''];
  readonly roads = {
    ids: [] as number[],
    names: [] as number[],
    rules: [] as RoadRules[],
    shapes: new Shapes(),
  };
  readonly restrictions: Restriction[] = [];
  readonly waters = new Shapes();
  /** Five numbers each: latitude, longitude, name, street and house number. */
  readonly places: number[] = [];
  /** By node. */
  lats = new Int32Array();
  lngs = new Int32Array();
  isPresent = new Uint8Array();
  delaysMs = new Int32Array();
  private nodeIds = new Float64Array();
  private readonly textIndexes = new Map([['', 0]]);
  private readonly sharedRules = new Map<string, RoadRules>();
  private readonly outlined = { labels: [] as number[], corners: new Shapes() };

  static async read(source: OsmSource): Promise<Extract> {
    const extract = new Extract();
    for await (const items of source('ways')) {
      for (const item of items) {
        const restriction = item.type === 'relation' && restrictionOf(item);
        if (restriction) extract.restrictions.push(restriction);
        else if (item.type === 'way') extract.addWay(item);
      }
    }
    if (extract.roads.ids.length === 0) throw new MapError('has no roads that a car may use.');
    extract.numberNodes();
    for await (const items of source('nodes'))
      for (const item of items) if (item.type === 'node') extract.addNode(item);
    extract.placeOutlines();
    return extract;
  }

  /** -1 for a node that no way of ours uses. */
  nodeOf(id: number): number {
    const { nodeIds } = this;
    let [low, high] = [0, nodeIds.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((nodeIds[middle] as number) < id) low = middle + 1;
      else high = middle;
    }
    return nodeIds[low] === id ? low : -1;
  }

  private addWay({ id, refs, tags }: OsmWay): void {
    if (!tags || refs.length < 2) return;
    const rules = tags.highway === undefined ? null : roadRules(tags);
    if (rules) {
      const key = Object.values(rules).join();
      if (!this.sharedRules.has(key)) this.sharedRules.set(key, rules);
      this.roads.rules.push(this.sharedRules.get(key) ?? rules);
      this.roads.names.push(this.textIndex(tags.name ?? tags.ref));
      this.roads.shapes.add(refs);
      if (this.roads.ids.push(id) > maxLinks) throw tooLarge('roads', maxLinks);
      return;
    }
    if ((tags.natural === 'water' || tags.waterway === 'riverbank') && refs[0] === refs.at(-1))
      this.waters.add(refs);
    const label = this.labelOf(tags);
    if (!label) return;
    this.outlined.labels.push(...label);
    this.outlined.corners.add(
      [0, 1, 2, 3].map((quarter) => refs[(quarter * (refs.length - 1)) >> 2] as number),
    );
  }

  private numberNodes(): void {
    const lists = [this.roads.shapes.refs, this.waters.refs, this.outlined.corners.refs];
    const ids = new Float64Array(lists.reduce((sum, list) => sum + list.length, 0));
    lists.reduce((offset, list) => (ids.set(list, offset), offset + list.length), 0);
    let count = 0;
    for (const id of ids.sort()) if (count === 0 || id !== ids[count - 1]) ids[count++] = id;
    this.nodeIds = ids.slice(0, count);
    for (const list of lists) list.forEach((id, at) => (list[at] = this.nodeOf(id)));
    this.lats = new Int32Array(count);
    this.lngs = new Int32Array(count);
    this.delaysMs = new Int32Array(count);
    this.isPresent = new Uint8Array(count);
  }

  private addNode({ id, lat, lon, tags }: OsmNode): void {
    if (!(Math.abs(lat) <= 90 && Math.abs(lon) <= 180)) return;
    const label = tags && this.labelOf(tags);
    if (label) this.addPlace(lat * microdegrees, lon * microdegrees, label);
    const node = this.nodeOf(id);
    if (node < 0) return;
    this.lats[node] = Math.round(lat * microdegrees);
    this.lngs[node] = Math.round(lon * microdegrees);
    this.isPresent[node] = 1;
    if (tags) this.delaysMs[node] = nodeDelayMs(tags);
  }

  private placeOutlines(): void {
    const { labels, corners } = this.outlined;
    for (let shape = 0; 3 * shape < labels.length; shape++) {
      const nodes = corners.at(shape).filter((node) => this.isPresent[node]);
      const mean = (column: Int32Array): number =>
        nodes.reduce((sum, node) => sum + (column[node] as number), 0) / nodes.length;
      if (nodes.length > 0)
        this.addPlace(mean(this.lats), mean(this.lngs), labels.slice(3 * shape, 3 * shape + 3));
    }
  }

  private addPlace(lat: number, lng: number, label: readonly number[]): void {
    if (this.places.push(Math.round(lat), Math.round(lng), ...label) > 5 * maxPlaces)
      throw tooLarge('addresses and named places', maxPlaces);
  }

  /** Its name, street and house number, if it has a name worth searching for or a whole address. */
  private labelOf(tags: Tags): number[] | null {
    const isPlace =
      placeKeys.some((key) => key in tags) ||
      tags.railway === 'station' ||
      tags.public_transport === 'station';
    const name = isPlace ? tags.name : undefined;
    const street = tags['addr:street'] ?? tags['addr:place'];
    const number = street && tags['addr:housenumber'];
    return name || number ? [name, street, number].map((text) => this.textIndex(text)) : null;
  }

  private textIndex(tag = ''): number {
    const text = tag
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim()
      .slice(0, maxTextLength)
      .replace(/\p{Cs}/u, '');
    let index = this.textIndexes.get(text);
    if (index === undefined) this.textIndexes.set(text, (index = this.texts.push(text) - 1));
    return index;
  }
}
