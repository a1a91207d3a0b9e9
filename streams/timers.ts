import { createRequire } from 'node:module';
import type sortedBtree from 'sorted-btree';
import type { StoreIndex } from './types.js';

// Node and bundlers disagree on what an import of this package's default is.
const { default: BTree } = createRequire(import.meta.url)('sorted-btree') as typeof sortedBtree;

export interface Timer {
  /** The timer's name, a slash, and its key. */
  readonly id: string;
  readonly atMs: number;
}

function firingOrder(a: Timer, b: Timer): number {
  return a.atMs - b.atMs || Number(a.id > b.id) - Number(a.id < b.id);
}

/** Orders the timer store by deadline and then by id. A heap would not do, since most timers are cancelled. */
export class TimerQueue implements StoreIndex<number> {
  private readonly timers = new BTree<Timer, undefined>(undefined, firingOrder);

  get first(): Timer | undefined {
    return this.timers.minKey();
  }

  update(id: string, beforeMs: number | undefined, atMs: number | undefined): void {
    if (beforeMs !== undefined) this.timers.delete({ id, atMs: beforeMs });
    if (atMs !== undefined) this.timers.set({ id, atMs }, undefined);
  }
}
