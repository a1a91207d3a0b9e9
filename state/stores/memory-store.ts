import type { Change, LocalStore } from './local-store.js';

/** For simulation, replay and tests. It keeps its contents when closed, as a disk would. */
export class MemoryLocalStore implements LocalStore {
  private readonly entries = new Map<string, string>();

  get(key: string): string | undefined {
    return this.entries.get(key);
  }

  async write(changes: readonly Change[]): Promise<void> {
    for (const [key, json] of changes) {
      if (json === null) this.entries.delete(key);
      else this.entries.set(key, json);
    }
  }

  scan(prefix: string): AsyncIterableIterator<[string, string]> {
    const found = [...this.entries].filter(([key]) => key.startsWith(`${prefix}/`));
    return (async function* () {
      // As LevelDB orders them, which beyond U+D7FF is not as JavaScript does.
      const sortable = found.map((entry) => ({ entry, bytes: Buffer.from(entry[0]) }));
      yield* sortable.sort((a, b) => a.bytes.compare(b.bytes)).map(({ entry }) => entry);
    })();
  }

  async clear(): Promise<void> {
    this.entries.clear();
  }

  async close(): Promise<void> {}
}
