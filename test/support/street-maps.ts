import { movePoint, type Point } from '../../geo/distance.js';
import { buildMap } from '../../geo/streets/build/build-map.js';
import type { OsmItem, OsmSource, Tags } from '../../geo/streets/build/osm-file.js';
import { decodeMap, encodeMap } from '../../geo/streets/map-file.js';
import { Town, type TownPlan } from '../../replay/simulator/demand/town-plan.js';

/** Through a file's bytes, as a server would have it. */
export async function mapFrom(source: OsmSource) {
  const bytes = encodeMap(await buildMap(source));
  return { bytes, map: decodeMap(bytes) };
}

/** About 4 by 5 km by default. */
export async function testTown(center: Point, plan: Partial<TownPlan> = {}) {
  const town = new Town({ center, avenues: 22, streets: 40, ...plan });
  return { town, ...(await mapFrom(town.source)) };
}

export type Metres = readonly [east: number, north: number];

/** Streets drawn by hand, in metres from an origin. Ways that name the same place share a node there. */
export class Sketch {
  private readonly nodes = new Map<string, OsmItem>();
  private readonly others: OsmItem[] = [];

  constructor(private readonly origin: Point = { lat: 48.2, lng: 16.37 }) {}

  at([east, north]: Metres) {
    return { lat: movePoint(this.origin, 0, north).lat, lng: movePoint(this.origin, 90, east).lng };
  }

  node(place: Metres, tags?: Tags) {
    const known = this.nodes.get(place.join());
    const { lat, lng } = this.at(place);
    const id = known?.id ?? this.nodes.size + 1;
    this.nodes.set(place.join(), { type: 'node', id, lat, lon: lng, tags: tags ?? known?.tags });
    return id;
  }

  way(places: readonly Metres[], tags: Tags = {}) {
    const refs = places.map((place) => this.node(place));
    return this.others.push({
      type: 'way',
      id: this.others.length + 1,
      refs,
      tags: { highway: 'residential', ...tags },
    });
  }

  /** `via` is a place, or a list of ways. */
  restrict(tags: Tags, from: number, via: { node: Metres } | { ways: number[] }, to: number) {
    const members = [
      { type: 'way', ref: from, role: 'from' },
      ...('node' in via
        ? [{ type: 'node', ref: this.node(via.node), role: 'via' }]
        : via.ways.map((ref) => ({ type: 'way', ref, role: 'via' }))),
      { type: 'way', ref: to, role: 'to' },
    ];
    this.others.push({
      type: 'relation',
      id: this.others.length + 1,
      members,
      tags: { type: 'restriction', ...tags },
    });
  }

  readonly source: OsmSource = () => [[...this.nodes.values()], this.others];

  async build() {
    return (await mapFrom(this.source)).map;
  }
}
