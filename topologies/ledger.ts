import type { LedgerSpan } from '../schemas/types.generated.js';
import type { Store } from '../streams/types.js';

export type LedgerStore<V> = Store<{ readonly value: V | null; readonly span: LedgerSpan | null }>;

/** One owner's list, kept an entry to a key, so that a long list is as cheap to change as a short one. */
export class Ledger<V> {
  constructor(
    private readonly store: LedgerStore<V>,
    private readonly owner: string,
  ) {}

  /** Gives the entry's number, for `remove`. */
  append(value: V): number {
    const { first, next } = this.span;
    this.store.put(this.keyOf(next), { value, span: null });
    this.putSpan({ first, next: next + 1 });
    return next;
  }

  remove(entry: number): void {
    this.store.delete(this.keyOf(entry));
    const { next } = this.span;
    let { first } = this.span;
    while (first < next && !this.store.get(this.keyOf(first))) first++;
    if (first < next) this.putSpan({ first, next });
    else this.store.delete(this.keyOf('span'));
  }

  /** Oldest first. Entries may be removed along the way. */
  *entries(): Generator<[entry: number, value: V]> {
    const { first, next } = this.span;
    for (let entry = first; entry < next; entry++) {
      const value = this.store.get(this.keyOf(entry))?.value ?? null;
      if (value !== null) yield [entry, value];
    }
  }

  private get span(): LedgerSpan {
    return this.store.get(this.keyOf('span'))?.span ?? { first: 0, next: 0 };
  }

  private putSpan(span: LedgerSpan): void {
    this.store.put(this.keyOf('span'), { value: null, span });
  }

  private keyOf(entry: number | 'span'): string {
    return `${entry}:${this.owner}`;
  }
}
