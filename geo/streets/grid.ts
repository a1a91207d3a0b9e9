import { earthRadiusMeters, type Point, radiansPerDegree } from '../distance.js';
import { microdegrees } from './map-data.js';

export const metersPerMicrodegree = (earthRadiusMeters * radiansPerDegree) / microdegrees;

/** A cell's side is 2^10 microdegrees: 114 m from south to north. */
const cellBits = 10;

type Visit = (item: number, bucket: number) => void;

/**
 * Fixed points or short lines, found by place. Cells are hashed into buckets, so memory follows the items and not
 * the area. A search may thus name an item twice, or one that is far away.
 */
export class Grid {
  /** What the last `gather` found. */
  found = new Int32Array(256);
  private readonly bucketFirst: Int32Array;
  private readonly items: Int32Array;
  private readonly mask: number;

  /** `lastOf` gives an item itself for a point, the next for a line to it, and -1 to leave it out. */
  constructor(
    private readonly lats: Int32Array,
    private readonly lngs: Int32Array,
    private readonly lastOf: (item: number) => number,
  ) {
    this.mask = 2 ** Math.ceil(Math.log2(lats.length + 2)) - 1;
    const first = new Int32Array(this.mask + 2);
    this.visitAll((_item, bucket) => void (first[bucket] = (first[bucket] as number) + 1));
    for (let bucket = 1; bucket < first.length; bucket++)
      first[bucket] = (first[bucket] as number) + (first[bucket - 1] as number);
    const items = new Int32Array(first[this.mask + 1] as number);
    this.visitAll((item, bucket) => void (items[(first[bucket] = (first[bucket] as number) - 1)] = item));
    this.bucketFirst = first;
    this.items = items;
  }

  /** Puts in `found` at least the items within the radius, and says how many it put. */
  gather({ lat, lng }: Point, radiusMeters: number, cosLat: number): number {
    const { bucketFirst, items } = this;
    const up = radiusMeters / metersPerMicrodegree;
    const across = up / Math.max(cosLat, 0.05);
    const y = lat * microdegrees;
    const x = lng * microdegrees;
    let count = 0;
    for (let row = (y - up) >> cellBits; row <= (y + up) >> cellBits; row++) {
      for (let column = (x - across) >> cellBits; column <= (x + across) >> cellBits; column++) {
        const bucket = this.bucketOf(row, column);
        const end = bucketFirst[bucket + 1] as number;
        for (let at = bucketFirst[bucket] as number; at < end; at++) {
          if (count === this.found.length) this.found = Int32Array.from([...this.found, ...this.found]);
          this.found[count++] = items[at] as number;
        }
      }
    }
    return count;
  }

  /** Neighbours in a row stay neighbours in memory. */
  private bucketOf(row: number, column: number): number {
    return ((Math.imul(row, 0x9e3779b1) >>> 5) + column) & this.mask;
  }

  private visitAll(visit: Visit): void {
    for (let item = 0; item < this.lats.length; item++) {
      const last = this.lastOf(item);
      if (last >= 0) this.visitLine(item, last, visit);
    }
  }

  /** Row by row, the cells that the line passes through. */
  private visitLine(item: number, last: number, visit: Visit): void {
    const { lats, lngs } = this;
    const isNorthward = (lats[item] as number) <= (lats[last] as number);
    const south = lats[isNorthward ? item : last] as number;
    const north = lats[isNorthward ? last : item] as number;
    const from = lngs[isNorthward ? item : last] as number;
    const to = lngs[isNorthward ? last : item] as number;
    let entry = from;
    for (let row = south >> cellBits; row <= north >> cellBits; row++) {
      const top = (row + 1) << cellBits;
      const exit = top > north ? to : from + ((to - from) * (top - south)) / (north - south);
      const east = Math.ceil(Math.max(entry, exit)) >> cellBits;
      for (let column = Math.floor(Math.min(entry, exit)) >> cellBits; column <= east; column++)
        visit(item, this.bucketOf(row, column));
      entry = exit;
    }
  }
}
