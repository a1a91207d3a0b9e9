import type { PackedMap } from '../state/stores/packed-map.js';
import { earthRadiusMeters, type Point, radiansPerDegree } from './distance.js';
import {
  blockSize,
  gridPerDegree,
  gridOf,
  noBlock,
  type Quadtree,
  sideOf,
  worldSize,
  worldBits,
} from './quadtree.js';

export interface Neighbour<T> {
  readonly id: string;
  readonly value: T;
  readonly meters: number;
}

/** It must not keep the value, nor start another search. */
export type Accepts<T> = (value: T, id: string) => boolean;

const radiansPerGrid = radiansPerDegree / gridPerDegree;
/** Up to here it is quickest to keep the finds in order; beyond, to sort them at the end. */
const shortList = 64;

// Shared by all searches.
const path = new Int32Array(worldBits + 1);
const bestChords = new Float64Array(shortList + 1);
const bestSlots = new Int32Array(shortList + 1);

/** Two terms of the series for the chord across a gap, which never exceed it. The grid rounds, hence the 2. */
function chordAtLeast(gridGap: number): number {
  const angle = Math.max(0, gridGap - 2) * radiansPerGrid;
  return angle - (angle * angle * angle) / 24;
}

/** Within a city, two terms of the series are exact to a nanometre. */
function arcsine(sine: number): number {
  return sine < 1e-3 ? sine + (sine * sine * sine) / 6 : Math.asin(sine);
}

/** Begins in the centre's own leaf, and climbs only until the circle fits. Distances are squared chords. */
export class NearestSearch<T> {
  private readonly column: number;
  private readonly row: number;
  private readonly cosLat: number;
  private readonly x: number;
  private readonly y: number;
  private readonly z: number;
  private reach: number;
  private found = 0;
  private readonly longList: [chord: number, slot: number][] | null;

  constructor(
    private readonly tree: Quadtree,
    private readonly held: PackedMap<T>,
    { lat, lng }: Point,
    private readonly limit: number,
    radiusMeters: number,
    private readonly accepts: Accepts<T> | undefined,
  ) {
    this.column = gridOf(lng);
    this.row = gridOf(lat);
    this.cosLat = Math.cos(lat * radiansPerDegree);
    this.x = this.cosLat * Math.cos(lng * radiansPerDegree);
    this.y = this.cosLat * Math.sin(lng * radiansPerDegree);
    this.z = Math.sin(lat * radiansPerDegree);
    const arc = radiusMeters / earthRadiusMeters;
    const chord = arc >= Math.PI ? Infinity : 2 * Math.sin(arc / 2);
    this.reach = chord * chord;
    this.longList = limit > shortList ? [] : null;
  }

  run(): Neighbour<T>[] {
    const { tree, column, row } = this;
    let square = 0;
    let bits = worldBits;
    for (; tree.linkOf(square) > 0; bits--) {
      path[bits] = tree.linkOf(square);
      square = tree.linkOf(square) + 2 * sideOf(column, row, bits);
    }
    this.scan(square);
    while (bits < worldBits && !this.fitsIn(bits)) {
      bits++;
      const side = sideOf(column, row, bits);
      this.visitChildren(
        path[bits] as number,
        (column >> bits) << bits,
        (row >> bits) << bits,
        bits,
        side,
        1,
      );
    }
    if (this.longList) return this.trimmed(this.longList).map(([chord, slot]) => this.neighbour(chord, slot));
    const neighbours = new Array<Neighbour<T>>(this.found);
    for (let at = 0; at < neighbours.length; at++)
      neighbours[at] = this.neighbour(bestChords[at] as number, bestSlots[at] as number);
    return neighbours;
  }

  private neighbour(chord: number, slot: number): Neighbour<T> {
    const meters = 2 * earthRadiusMeters * arcsine(Math.min(1, Math.sqrt(chord) / 2));
    const entry = this.tree.entryIn(slot);
    return { id: this.held.idAt(entry), value: this.held.valueAt(entry), meters };
  }

  private idAt(slot: number): string {
    return this.held.idAt(this.tree.entryIn(slot));
  }

  /**
   * The haversine formula with each factor at its least, for what lies at least these gaps away and within
   * `rowSpan` of the centre's row. The margin keeps rounding from hiding one of two equally near points.
   */
  private isOutOfReach(columnGap: number, rowGap: number, rowSpan: number): boolean {
    const north = chordAtLeast(rowGap);
    const east = chordAtLeast(columnGap);
    const narrowing = this.cosLat * Math.max(0, this.cosLat - (rowSpan + 2) * radiansPerGrid);
    return (north * north + narrowing * east * east) * 0.99999 > this.reach;
  }

  /** Whether the centre's square of this size holds all that is in reach. */
  private fitsIn(bits: number): boolean {
    const size = 1 << bits;
    const column = this.column & (size - 1);
    const row = this.row & (size - 1);
    return (
      this.isOutOfReach(0, Math.min(row, size - row), 0) &&
      this.isOutOfReach(Math.min(column, size - column), 0, size)
    );
  }

  private visitChildren(
    children: number,
    west: number,
    south: number,
    bits: number,
    nearest: number,
    firstTurn: number,
  ): void {
    const { tree, column, row } = this;
    const size = 1 << (bits - 1);
    const half = size >> 1;
    for (let turn = firstTurn; turn < 4; turn++) {
      const side = nearest ^ turn;
      const child = children + 2 * side;
      if (tree.countOf(child) === 0) continue;
      const left = west + (side & 1) * size;
      const bottom = south + (side >> 1) * size;
      const across = Math.abs(column - left - half);
      const up = Math.abs(row - bottom - half);
      if (this.isOutOfReach(Math.min(across, worldSize - across) - half, up - half, up + half)) continue;
      const link = tree.linkOf(child);
      if (link <= 0) this.scan(child);
      else {
        const towards = (row >= bottom + half ? 2 : 0) | (column >= left + half ? 1 : 0);
        this.visitChildren(link, left, bottom, bits - 1, towards, 0);
      }
    }
  }

  private scan(leaf: number): void {
    const { tree, x, y, z } = this;
    const { slots } = tree;
    let filled = ((tree.countOf(leaf) + blockSize - 1) % blockSize) + 1;
    for (let block = ~tree.linkOf(leaf); block !== noBlock; block = tree.olderBlock[block] as number) {
      for (let slot = block * blockSize, end = slot + filled; slot < end; slot++) {
        const dx = (slots[4 * slot] as number) - x;
        const dy = (slots[4 * slot + 1] as number) - y;
        const dz = (slots[4 * slot + 2] as number) - z;
        const chord = dx * dx + dy * dy + dz * dz;
        if (chord <= this.reach) this.consider(chord, slot);
      }
      filled = blockSize;
    }
  }

  private consider(chord: number, slot: number): void {
    const { limit, accepts } = this;
    if (this.found === limit && !this.isBefore(chord, slot, limit - 1)) return;
    if (accepts && !accepts(this.held.borrowAt(this.tree.entryIn(slot)), this.idAt(slot))) return;
    if (this.longList) return this.addToLongList(this.longList, chord, slot);
    let place = this.found < limit ? this.found++ : limit - 1;
    for (; place > 0 && this.isBefore(chord, slot, place - 1); place--) {
      bestChords[place] = bestChords[place - 1] as number;
      bestSlots[place] = bestSlots[place - 1] as number;
    }
    bestChords[place] = chord;
    bestSlots[place] = slot;
    if (this.found === limit) this.reach = bestChords[limit - 1] as number;
  }

  private isBefore(chord: number, slot: number, place: number): boolean {
    const other = bestChords[place] as number;
    return chord < other || (chord === other && this.hasLowerId(slot, bestSlots[place] as number));
  }

  private hasLowerId(slot: number, other: number): boolean {
    return this.idAt(slot) < this.idAt(other);
  }

  private addToLongList(list: [number, number][], chord: number, slot: number): void {
    if (list.push([chord, slot]) >= 2 * this.limit) this.reach = this.trimmed(list).at(-1)?.[0] ?? this.reach;
  }

  private trimmed(list: [number, number][]): [number, number][] {
    list.sort((a, b) => a[0] - b[0] || (this.hasLowerId(a[1], b[1]) ? -1 : 1)).splice(this.limit);
    return list;
  }
}
