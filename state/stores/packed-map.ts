/**
 * Keeps values by number. One that packs them into flat arrays takes a third of the memory of objects, and
 * leaves the garbage collector nothing to move when a value is replaced.
 */
export interface Slots<T> {
  /** Numbers are first used in order, from 0. */
  put(entry: number, value: T): void;
  get(entry: number): T;
  /** As `get`, but the value may be overwritten by the next borrow. */
  borrow?(entry: number): T;
  /** Lets go of what the entry refers to. */
  clear(entry: number): void;
}

class ObjectSlots<T> implements Slots<T> {
  private readonly values: (T | undefined)[] = [];

  put(entry: number, value: T): void {
    this.values[entry] = value;
  }

  get(entry: number): T {
    return this.values[entry] as T;
  }

  clear(entry: number): void {
    this.values[entry] = undefined;
  }
}

/** A map whose values lie in slots, under numbers that are used again after a deletion. */
export class PackedMap<T> {
  private readonly entries = new Map<string, number>();
  private readonly ids: string[] = [];
  private readonly free: number[] = [];

  constructor(private readonly slots: Slots<T> = new ObjectSlots()) {}

  get size(): number {
    return this.entries.size;
  }

  keys(): Iterable<string> {
    return this.entries.keys();
  }

  entryOf(id: string): number | undefined {
    return this.entries.get(id);
  }

  idAt(entry: number): string {
    return this.ids[entry] as string;
  }

  valueAt(entry: number): T {
    return this.slots.get(entry);
  }

  /** The value is good only until the next borrow. */
  borrowAt(entry: number): T {
    return this.slots.borrow ? this.slots.borrow(entry) : this.slots.get(entry);
  }

  get(id: string): T | undefined {
    const entry = this.entries.get(id);
    return entry === undefined ? undefined : this.slots.get(entry);
  }

  /** Gives the entry's number. */
  set(id: string, value: T): number {
    let entry = this.entries.get(id);
    if (entry === undefined) {
      entry = this.free.pop() ?? this.ids.length;
      this.entries.set(id, entry);
      this.ids[entry] = id;
    }
    this.slots.put(entry, value);
    return entry;
  }

  delete(id: string): boolean {
    const entry = this.entries.get(id);
    if (entry === undefined) return false;
    this.ids[entry] = '';
    this.slots.clear(entry);
    this.free.push(entry);
    return this.entries.delete(id);
  }
}
