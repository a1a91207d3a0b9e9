import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LevelLocalStore } from '../../../state/stores/level-store.js';
import type { Change, LocalStore } from '../../../state/stores/local-store.js';

type StoreEntry = [key: string, json: string];

/**
 * A scratch store that is as quick as memory, and moves to a temporary folder whatever outgrows its
 * share. Tasks remember a day of rides, which in memory would grow with the hours simulated.
 */
export class SpillingStore implements LocalStore {
  private readonly recent = new Map<string, string | null>();
  private spilled: { readonly folder: string; readonly disk: LevelLocalStore } | undefined;

  constructor(private readonly maxRecent = 2000) {}

  get(key: string): string | undefined {
    const json = this.recent.get(key);
    return json === undefined ? this.spilled?.disk.get(key) : (json ?? undefined);
  }

  async write(changes: readonly Change[]): Promise<void> {
    for (const [key, json] of changes) this.recent.set(key, json);
    if (this.recent.size <= this.maxRecent) return;
    if (!this.spilled) {
      const folder = mkdtempSync(join(tmpdir(), 'hailstream-state-'));
      this.spilled = { folder, disk: await LevelLocalStore.open(folder) };
    }
    await this.spilled.disk.write([...this.recent]);
    this.recent.clear();
  }

  scan(prefix: string): AsyncIterableIterator<StoreEntry> {
    const changes = [...this.recent].filter(([key]) => key.startsWith(`${prefix}/`));
    return overlay(
      this.spilled?.disk.scan(prefix) ?? [],
      changes.sort(([a], [b]) => (a < b ? 1 : -1)),
    );
  }

  async clear(): Promise<void> {
    const { spilled } = this;
    this.recent.clear();
    this.spilled = undefined;
    await spilled?.disk.close();
    if (spilled) await rm(spilled.folder, { recursive: true, force: true });
  }

  close(): Promise<void> {
    return this.clear();
  }
}

/** The changes come last key first, and are used up. */
async function* overlay(
  older: AsyncIterable<StoreEntry> | StoreEntry[],
  changes: Change[],
): AsyncGenerator<StoreEntry> {
  for await (const entry of older) {
    let isChanged = false;
    for (let change = changes.at(-1); change && change[0] <= entry[0]; change = changes.at(-1)) {
      changes.pop();
      isChanged = change[0] === entry[0];
      if (change[1] !== null) yield [change[0], change[1]];
    }
    if (!isChanged) yield entry;
  }
  for (const [key, json] of changes.reverse()) if (json !== null) yield [key, json];
}
