// The tree lies in a few flat arrays, because a search is ruled by how many pointers it has to follow.
import { type Point, radiansPerDegree } from './distance.js';

/** The world is a square of 360 degrees, cut into 2^30 columns and rows of about 4 cm. */
export const worldBits = 30;
export const worldSize = 1 << worldBits;
export const gridPerDegree = worldSize / 360;
export const blockSize = 24;
export const noBlock = -1;

const mergeAt = blockSize / 4;
/** About a metre. Cars at one spot share a leaf, however many they are. */
const minBits = 5;
/** Where each of an entry's four numbers lies. */
const [COLUMN, ROW, SLOT, leafBits] = [0, 1, 2, 3];
const noSlot = -1;

export function gridOf(degrees: number): number {
  return Math.min(worldSize - 1, (degrees + 180) * gridPerDegree) | 0;
}

/** Which child of a square of this size holds a place: bit 1 is north and bit 0 is east. */
export function sideOf(column: number, row: number, bits: number): number {
  return (((row >> (bits - 1)) & 1) << 1) | ((column >> (bits - 1)) & 1);
}

/** Squares that split when crowded, so that empty ground costs a search nothing. It holds entries by number. */
export class Quadtree {
  /**
   * Two numbers for each square, from the root at 0: a link and a count. A positive link is where its four
   * children begin. Any other is a leaf's, and is the complement of its newest block, the only one with room.
   */
  readonly squares: number[] = [~noBlock, 0];
  /** In blocks of `blockSize` slots. For each slot, x, y and z on the unit sphere, and its entry. */
  readonly slots: number[] = [];
  /** For each block, its leaf's next older one. */
  readonly olderBlock: number[] = [];
  private readonly entries: number[] = [];
  private readonly freeBlocks: number[] = [];
  private readonly freeChildren: number[] = [];

  /** Adds an entry or moves it. Numbers are first used in order, from 0. */
  place(entry: number, { lat, lng }: Point): void {
    const { entries } = this;
    const column = gridOf(lng);
    const row = gridOf(lat);
    const cosLat = Math.cos(lat * radiansPerDegree);
    const x = cosLat * Math.cos(lng * radiansPerDegree);
    const y = cosLat * Math.sin(lng * radiansPerDegree);
    const z = Math.sin(lat * radiansPerDegree);
    if (4 * entry === entries.length) entries.push(0, 0, noSlot, 0);
    const slot = this.read(entry, SLOT);
    const moved = (this.read(entry, COLUMN) ^ column) | (this.read(entry, ROW) ^ row);
    const staysInLeaf = slot !== noSlot && moved >> this.read(entry, leafBits) === 0;
    if (slot !== noSlot && !staysInLeaf) this.remove(entry);
    entries[4 * entry + COLUMN] = column;
    entries[4 * entry + ROW] = row;
    this.fill(staysInLeaf ? slot : this.insert(entry), entry, x, y, z);
  }

  remove(entry: number): void {
    let [square, sparse, sparseBits] = [0, -1, 0];
    for (let bits = worldBits; this.linkOf(square) > 0; bits--) {
      const left = (this.squares[square + 1] = this.countOf(square) - 1);
      if (sparse < 0 && left <= mergeAt) [sparse, sparseBits] = [square, bits];
      square = this.childFor(entry, this.linkOf(square), bits);
    }
    this.copy(this.takeLast(square), this.read(entry, SLOT));
    this.entries[4 * entry + SLOT] = noSlot;
    if (sparse >= 0) this.merge(sparse, sparseBits);
  }

  linkOf(square: number): number {
    return this.squares[square] as number;
  }

  countOf(square: number): number {
    return this.squares[square + 1] as number;
  }

  entryIn(slot: number): number {
    return (this.slots[4 * slot + 3] as number) | 0;
  }

  private read(entry: number, field: number): number {
    return this.entries[4 * entry + field] as number;
  }

  private childFor(entry: number, children: number, bits: number): number {
    return children + 2 * sideOf(this.read(entry, COLUMN), this.read(entry, ROW), bits);
  }

  /** Gives the slot to fill. */
  private insert(entry: number): number {
    for (let square = 0, bits = worldBits; ; bits--) {
      if (this.linkOf(square) <= 0) {
        if (this.countOf(square) < blockSize || bits === minBits) return this.slotFor(entry, square, bits);
        this.split(square, bits);
      }
      this.squares[square + 1] = this.countOf(square) + 1;
      square = this.childFor(entry, this.linkOf(square), bits);
    }
  }

  private fill(slot: number, entry: number, x: number, y: number, z: number): void {
    const { slots } = this;
    this.entries[4 * entry + SLOT] = slot;
    slots[4 * slot] = x;
    slots[4 * slot + 1] = y;
    slots[4 * slot + 2] = z;
    slots[4 * slot + 3] = entry;
  }

  private copy(from: number, to: number): void {
    const { slots } = this;
    const at = 4 * from;
    this.fill(to, this.entryIn(from), slots[at] as number, slots[at + 1] as number, slots[at + 2] as number);
  }

  private slotFor(entry: number, leaf: number, bits: number): number {
    const count = this.countOf(leaf);
    if (count % blockSize === 0) {
      const block = this.freeBlocks.pop() ?? this.addBlock();
      this.olderBlock[block] = ~this.linkOf(leaf);
      this.squares[leaf] = ~block;
    }
    this.squares[leaf + 1] = count + 1;
    this.entries[4 * entry + leafBits] = bits;
    return ~this.linkOf(leaf) * blockSize + (count % blockSize);
  }

  /** Gives up the leaf's last slot, which can be read until another is filled. */
  private takeLast(leaf: number): number {
    const left = (this.squares[leaf + 1] = this.countOf(leaf) - 1);
    const block = ~this.linkOf(leaf);
    if (left % blockSize === 0) {
      this.squares[leaf] = ~(this.olderBlock[block] as number);
      this.freeBlocks.push(block);
    }
    return block * blockSize + (left % blockSize);
  }

  private addBlock(): number {
    for (let slot = 0; slot < blockSize; slot++) this.slots.push(NaN, NaN, NaN, NaN);
    return this.olderBlock.push(noBlock) - 1;
  }

  private split(leaf: number, bits: number): void {
    const count = this.countOf(leaf);
    const children = this.freeChildren.pop() ?? this.squares.push(0, 0, 0, 0, 0, 0, 0, 0) - 8;
    while (this.countOf(leaf) > 0) {
      const slot = this.takeLast(leaf);
      const entry = this.entryIn(slot);
      this.copy(slot, this.slotFor(entry, this.childFor(entry, children, bits), bits - 1));
    }
    this.squares[leaf] = children;
    this.squares[leaf + 1] = count;
  }

  private merge(square: number, bits: number): void {
    const children = this.linkOf(square);
    this.squares[square] = ~noBlock;
    this.squares[square + 1] = 0;
    for (let child = children; child < children + 8; child += 2) {
      if (this.linkOf(child) > 0) this.merge(child, bits - 1);
      while (this.countOf(child) > 0) {
        const slot = this.takeLast(child);
        this.copy(slot, this.slotFor(this.entryIn(slot), square, bits));
      }
    }
    this.freeChildren.push(children);
  }
}
