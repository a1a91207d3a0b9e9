import { LRUCache } from 'lru-cache';
import { type Change, type LocalStore, parseStored } from './local-store.js';

const maxRecent = 2000;

/** UTF-8 turns every lone surrogate into one and the same character, so two such keys would share a value. */
function checkKey(key: string): void {
  if (/\p{Cs}/u.test(key))
    throw new Error('A key holds half of a surrogate pair, which is not valid Unicode.');
}

/** Holds writes back from the disk until the log has them. Undefined marks a deletion. */
export class WriteBuffer {
  private readonly pending = new Map<string, unknown>();
  /** What was lately read, kept current. A ride is read again at each step, seconds apart. */
  private readonly recent = new LRUCache<string, { readonly value: unknown }>({ max: maxRecent });

  constructor(private readonly disk: Pick<LocalStore, 'get'>) {}

  get size(): number {
    return this.pending.size;
  }

  get(key: string, values: { read(parsed: unknown): unknown }): unknown {
    checkKey(key);
    if (this.pending.has(key)) return this.pending.get(key);
    let known = this.recent.get(key);
    if (!known) {
      const json = this.disk.get(key);
      known = { value: json === undefined ? undefined : parseStored(key, json, values) };
      this.recent.set(key, known);
    }
    return known.value;
  }

  /** Gives a function that takes the write back. */
  set(key: string, value: unknown): () => void {
    checkKey(key);
    const wasPending = this.pending.has(key);
    const before = this.pending.get(key);
    this.pending.set(key, value);
    return wasPending ? () => void this.pending.set(key, before) : () => void this.pending.delete(key);
  }

  /** Empties the buffer. Write the changes to the disk before reading through it again. */
  drain(): Change[] {
    const changes: Change[] = [];
    for (const [key, value] of this.pending) {
      changes.push([key, value === undefined ? null : JSON.stringify(value)]);
      if (this.recent.has(key)) this.recent.set(key, { value });
    }
    this.pending.clear();
    return changes;
  }

  /** Drops the writes, and gives their keys. */
  discard(): string[] {
    const keys = [...this.pending.keys()];
    this.pending.clear();
    return keys;
  }
}
