import { type Slots, PackedMap } from '../state/stores/packed-map.js';
import type { Point } from './distance.js';
import { type Accepts, NearestSearch, type Neighbour } from './nearest-search.js';
import { Quadtree } from './quadtree.js';

export type { Neighbour };

/**
 * Moving points by id, searched by great-circle distance anywhere on the globe. Equal distances are
 * ordered by id, so a result depends on what the index holds and never on how it came to hold it.
 */
export class NearestIndex<T> {
  private readonly held: PackedMap<T>;
  private readonly tree = new Quadtree();

  constructor(slots?: Slots<T>) {
    this.held = new PackedMap(slots);
  }

  get size(): number {
    return this.held.size;
  }

  has(id: string): boolean {
    return this.held.entryOf(id) !== undefined;
  }

  get(id: string): T | undefined {
    return this.held.get(id);
  }

  /** In no fixed order. */
  keys(): Iterable<string> {
    return this.held.keys();
  }

  /** In no fixed order. */
  values(): T[] {
    return Array.from(this.keys(), (id) => this.get(id) as T);
  }

  /** Adds a point, or moves it and replaces its value. */
  set(id: string, point: Point, value: T): void {
    this.tree.place(this.held.set(id, value), point);
  }

  delete(id: string): boolean {
    const entry = this.held.entryOf(id);
    if (entry !== undefined) this.tree.remove(entry);
    return this.held.delete(id);
  }

  /** Up to `limit` accepted points within the radius, nearest first. `limit` may be `Infinity`. */
  nearest(center: Point, limit: number, radiusMeters: number, accepts?: Accepts<T>): Neighbour<T>[] {
    if (limit < 1 || this.size === 0) return [];
    return new NearestSearch(this.tree, this.held, center, limit, radiusMeters, accepts).run();
  }
}
