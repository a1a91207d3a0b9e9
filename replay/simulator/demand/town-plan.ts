// A made-up town, as OpenStreetMap would describe it: a grid of mostly one-way streets, and a river with few bridges.
import { movePoint, type Point } from '../../../geo/distance.js';
import type { OsmItem, OsmSource, Tags } from '../../../geo/streets/build/osm-file.js';

export const townAttribution = 'A made-up street plan by the Hailstream project';

export interface TownPlan {
  readonly center: Point;
  /** Avenues run up the town, and streets across it. */
  readonly avenues: number;
  readonly streets: number;
  /** Of the avenues, clockwise from north. */
  readonly headingDegrees?: number;
  /** Junctions elsewhere are left out. */
  readonly isLand?: (place: Point) => boolean;
}

export const blockMeters = { across: 190, up: 130 };
/** Every so many is a main road, two-way and quicker. Only main avenues have bridges. */
const mainEvery = { avenue: 6, street: 8 };
const trees = 'Alder Birch Cedar Elm Hazel Juniper Larch Linden Maple Oak Poplar Rowan Willow Yew'.split(' ');
const landmarks = [
  'Market Hall',
  'Central Station',
  'Town Library',
  'Café Étoile',
  'General Hospital',
  'Opera House',
];
const ordinals = new Intl.PluralRules('en', { type: 'ordinal' });
const ordinalEndings: Partial<Record<string, string>> = { one: 'st', two: 'nd', few: 'rd' };

const streetName = (street: number): string =>
  `${street + 1}${ordinalEndings[ordinals.select(street + 1)] ?? 'th'} Street`;

function avenueName(avenue: number): string {
  const series = Math.floor(avenue / trees.length);
  return `${trees[avenue % trees.length]} ${['Avenue', 'Road', 'Way'][series] ?? `Avenue ${series}`}`;
}

export class Town {
  constructor(private readonly plan: TownPlan) {}

  /** Whole numbers give a junction. */
  place(avenue: number, street: number): Point {
    const { center, avenues, streets, headingDegrees = 0 } = this.plan;
    const level = movePoint(center, headingDegrees, (street - (streets - 1) / 2) * blockMeters.up);
    return movePoint(level, headingDegrees + 90, (avenue - (avenues - 1) / 2) * blockMeters.across);
  }

  /** The street whose place the river takes, which winds across the town. */
  riverAt(avenue: number): number {
    return 0.42 * this.plan.streets + 1.6 * Math.sin(avenue / 2.5);
  }

  readonly source: OsmSource = (wanted) => (wanted === 'nodes' ? this.nodes() : this.ways());

  private isLand(avenue: number, street: number): boolean {
    return this.plan.isLand?.(this.place(avenue, street)) ?? true;
  }

  private junctionId(avenue: number, street: number): number {
    return 1 + 2 * (street * this.plan.avenues + avenue);
  }

  private node(id: number, avenue: number, street: number, tags?: Tags): OsmItem {
    const { lat, lng } = this.place(avenue, street);
    return { type: 'node', id, lat, lon: lng, tags };
  }

  /** Along one bank and back along the other. */
  private shore(): { id: number; avenue: number; street: number }[] {
    const { avenues, streets } = this.plan;
    const along = Array.from({ length: 3 * avenues - 2 }, (_, at) => at / 3).filter((avenue) =>
      this.isLand(avenue, this.riverAt(avenue)),
    );
    return [...along, ...along.toReversed()].map((avenue, at) => ({
      id: this.junctionId(0, streets) + at,
      avenue,
      street: this.riverAt(avenue) + (at < along.length ? -0.45 : 0.45),
    }));
  }

  private *nodes(): Generator<OsmItem[]> {
    const { avenues, streets } = this.plan;
    for (let street = 0, named = 0; street < streets; street++) {
      const items: OsmItem[] = [];
      for (let avenue = 0; avenue < avenues; avenue++) {
        if (!this.isLand(avenue, street)) continue;
        const id = this.junctionId(avenue, street);
        items.push(this.node(id, avenue, street));
        if (!this.hasStreetBlock(avenue, street)) continue;
        const isNotable =
          Math.abs(avenue - avenues / 2) < 3 && Math.abs(street - streets / 2) < 12 && id % 23 === 0;
        const name = isNotable ? landmarks[named++] : undefined;
        const address = { 'addr:street': streetName(street), 'addr:housenumber': String(10 * avenue + 5) };
        items.push(
          this.node(
            id + 1,
            avenue + 0.5,
            street + 0.1,
            name ? { ...address, name, building: 'yes' } : address,
          ),
        );
      }
      yield items;
    }
    yield this.shore().map(({ id, avenue, street }) => this.node(id, avenue, street));
  }

  private hasStreetBlock(avenue: number, street: number): boolean {
    const [west, east] = [street - this.riverAt(avenue), street - this.riverAt(avenue + 1)];
    const isDry = west * east > 0 && Math.min(Math.abs(west), Math.abs(east)) > 0.55;
    return isDry && avenue + 1 < this.plan.avenues && this.isLand(avenue + 1, street);
  }

  private hasAvenueBlock(avenue: number, street: number): boolean {
    const isDry = Math.abs(street + 0.5 - this.riverAt(avenue)) > 1.05;
    return (
      (isDry || isMain(avenue, mainEvery.avenue)) &&
      street + 1 < this.plan.streets &&
      this.isLand(avenue, street + 1)
    );
  }

  private *ways(): Generator<OsmItem[]> {
    const { avenues, streets } = this.plan;
    let id = 0;
    for (let street = 0; street < streets; street++) {
      const items: OsmItem[] = [];
      for (let avenue = 0; avenue < avenues; avenue++) {
        if (!this.isLand(avenue, street)) continue;
        const from = this.junctionId(avenue, street);
        // Near the water and the edge, one-way streets would end in traps.
        const isEdge = Math.min(avenue, street, avenues - 2 - avenue, streets - 2 - street) < 1;
        const isTwoWay = isEdge || Math.abs(street - this.riverAt(avenue)) < 2.6;
        if (this.hasStreetBlock(avenue, street)) {
          const tags = roadTags(streetName(street), street, mainEvery.street, isTwoWay);
          items.push({ type: 'way', id: ++id, refs: [from, this.junctionId(avenue + 1, street)], tags });
        }
        if (this.hasAvenueBlock(avenue, street)) {
          const tags = roadTags(avenueName(avenue), avenue, mainEvery.avenue, isTwoWay);
          items.push({ type: 'way', id: ++id, refs: [from, this.junctionId(avenue, street + 1)], tags });
        }
      }
      yield items;
    }
    const refs = this.shore().map((point) => point.id);
    yield [{ type: 'way', id: id + 1, refs: [...refs, ...refs.slice(0, 1)], tags: { natural: 'water' } }];
  }
}

function isMain(number: number, every: number): boolean {
  return number % every === every / 2;
}

function roadTags(name: string, number: number, every: number, isTwoWay: boolean): Tags {
  if (isMain(number, every)) return { name, highway: 'secondary', maxspeed: '50' };
  return { name, highway: 'residential', oneway: isTwoWay ? 'no' : number % 2 === 0 ? 'yes' : '-1' };
}
