import type { LocalStore } from '../state/stores/local-store.js';
import { WriteBuffer } from '../state/stores/write-buffer.js';
import { HeldStore } from './held-store.js';
import { Journal } from './journal.js';
import { TimerQueue } from './timers.js';
import type { MemoryStore, Store, StoreDefinitions, StoreIndex, Table } from './types.js';

const running = { load: (_key: string, undo: () => void): void => undo() };

class DiskBackedStore<V> implements Store<V> {
  constructor(
    private readonly prefix: string,
    private readonly buffer: WriteBuffer,
    private readonly journal: Journal,
  ) {}

  get(key: string): V | undefined {
    return this.buffer.get(this.prefix + key) as V | undefined;
  }

  put(key: string, value: V): void {
    this.journal.note(running, key, this.buffer.set(this.prefix + key, value));
  }

  delete(key: string): void {
    this.journal.note(running, key, this.buffer.set(this.prefix + key, undefined));
  }
}

const timerStoreName = 'timers';

/** A task's stores and timers. Entries are named `store/key` on disk, in changelogs and in snapshots. */
export class TaskState {
  readonly buffer: WriteBuffer;
  /** By the names that stored keys begin with. */
  readonly stores: Record<string, Store<unknown>> = {};
  readonly timers: MemoryStore<number, TimerQueue>;
  private readonly held = new Map<string, HeldStore<unknown>>();
  readonly journal = new Journal();

  constructor(
    definitions: StoreDefinitions,
    private readonly disk: LocalStore,
  ) {
    this.buffer = new WriteBuffer(disk);
    for (const [usedAs, definition] of Object.entries(definitions)) {
      const { kind, storedAs: name = usedAs, createIndex, createTable } = definition;
      if (name === timerStoreName) throw new Error(`The store name "${name}" belongs to the runtime.`);
      const onDisk = this.onDisk(name);
      if (kind === 'durable') this.stores[name] = onDisk;
      else
        this.stores[name] = this.hold(
          name,
          createIndex?.(),
          kind === 'resident' ? onDisk : null,
          createTable?.(),
        );
    }
    this.timers = this.hold(timerStoreName, new TimerQueue(), this.onDisk<number>(timerStoreName));
  }

  /** Reads the resident stores and the timers from the disk. */
  async loadResident(): Promise<void> {
    for (const [name, store] of this.held) {
      if (!store.backing) continue;
      for await (const [key, json] of this.disk.scan(name)) this.load(key, json);
    }
  }

  /** Puts one stored entry in memory, if its store is held there. */
  load(name: string, json: string): void {
    const slash = name.indexOf('/');
    this.held.get(name.slice(0, slash))?.load(name.slice(slash + 1), JSON.parse(json));
  }

  /** Everything, volatile stores included, as it is at this call. The buffer must be empty. */
  capture(): AsyncIterableIterator<[key: string, json: string]> {
    const inMemory = [...this.held].map(([name, store]) => ({ name, entries: store.unsorted() }));
    const durable = Object.keys(this.stores).filter((name) => !this.held.has(name));
    const scans = durable.map((name) => this.disk.scan(name));
    return (async function* () {
      for (const { name, entries } of inMemory) {
        for (const [key, value] of entries) yield [`${name}/${key}`, JSON.stringify(value)] as const;
      }
      for (const scan of scans) yield* scan;
    })() as AsyncIterableIterator<[string, string]>;
  }

  /** Runs `work`, and keeps only what it wrote to volatile stores. */
  keepingOnlyVolatile(work: () => void): void {
    const before = new Map(
      [...this.held.values()].map((store) => [store, store.backing && new Map(store.unsorted())]),
    );
    work();
    for (const key of this.buffer.discard()) {
      const slash = key.indexOf('/');
      const store = this.held.get(key.slice(0, slash));
      store?.load(key.slice(slash + 1), before.get(store)?.get(key.slice(slash + 1)));
    }
  }

  private onDisk<V>(name: string): Store<V> {
    return new DiskBackedStore<V>(`${name}/`, this.buffer, this.journal);
  }

  private hold<V, I>(
    name: string,
    index: (I & StoreIndex<V>) | undefined,
    backing: Store<V> | null,
    table: Table<V> = new Map<string, V>(),
  ): HeldStore<V, I> {
    const store = new HeldStore<V, I>(table, index, backing, this.journal);
    this.held.set(name, store);
    return store;
  }
}
