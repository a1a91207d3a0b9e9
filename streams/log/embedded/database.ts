import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ClassicLevel } from 'classic-level';
import type { LevelChange } from '../../../state/stores/level-batch.js';
import { ChangingError } from '../../../state/stores/level-files/inspect.js';
import { WitnessedLevel } from '../../../state/stores/witnessed-level.js';
import { formatKey, formatVersion, type KeyRange } from './layout.js';

export type DatabaseChange = LevelChange<Buffer>;

export function putJson(key: string, value: unknown): DatabaseChange {
  return [key, Buffer.from(JSON.stringify(value))];
}

export class LogInUseError extends Error {
  override readonly name = 'LogInUseError';

  constructor(directory: string, options?: ErrorOptions) {
    super(
      `The log in ${directory} is in use by another Hailstream process. Stop that one, or choose another data directory.`,
      options,
    );
  }
}

const probeBytes = 1 << 20;
const maxPageEntries = 2000;
/** Larger than the defaults, because fewer and bigger tables are merged less often. */
const tuning = { valueEncoding: 'buffer', writeBufferSize: 16 << 20, maxFileSize: 8 << 20 };

async function explainingFailure<T>(directory: string, opening: Promise<T>): Promise<T> {
  try {
    return await opening;
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    if (cause.code === 'LEVEL_LOCKED' || error instanceof ChangingError)
      throw new LogInUseError(directory, { cause: error });
    throw new Error(`The log in ${directory} cannot be opened: ${cause.message}`, { cause: error });
  }
}

/** The embedded log's LevelDB. */
export class Database {
  private readonly level: ClassicLevel<string, Buffer>;

  private constructor(
    readonly directory: string,
    private readonly store: WitnessedLevel<Buffer>,
    private readonly sync: boolean,
  ) {
    this.level = store.level;
  }

  /** A log that is not whole is refused, with nothing touched. */
  static async open(directory: string, sync: boolean): Promise<Database> {
    const store = await explainingFailure(directory, WitnessedLevel.open<Buffer>(directory, tuning));
    const database = new Database(directory, store, sync);
    try {
      await database.checkFormat();
    } catch (error) {
      await database.close();
      throw error;
    }
    return database;
  }

  write(changes: DatabaseChange[]): Promise<void> {
    return this.store.write(changes, this.sync);
  }

  /**
   * Must follow every failed write. LevelDB would go on appending to its journal behind the torn
   * entry, and then discard those acknowledged writes at its next start; opening begins a new journal.
   * Opening needs room too, so we stay open, and readable, until a trial file fits.
   */
  async reopen(): Promise<void> {
    const probe = join(this.directory, 'room.probe');
    try {
      await writeFile(probe, randomBytes(probeBytes));
    } finally {
      await rm(probe, { force: true });
    }
    await explainingFailure(this.directory, this.store.reopen());
  }

  async getJson<T>(key: string): Promise<T | undefined> {
    const value = await this.level.get(key);
    return value && (JSON.parse(value.toString()) as T);
  }

  async allJson<T>(range: KeyRange): Promise<T[]> {
    return (await this.level.values(range).all()).map((value) => JSON.parse(value.toString()) as T);
  }

  keys(range: KeyRange, options: { limit: number; reverse?: boolean }): Promise<string[]> {
    return this.level.keys({ ...range, ...options }).all();
  }

  /** The range's first entries, ending with the one that passes `maxBytes`. */
  async page(range: KeyRange, maxBytes: number): Promise<[string, Buffer][]> {
    const iterator = this.level.iterator({ ...range, highWaterMarkBytes: maxBytes });
    try {
      return await iterator.nextv(maxPageEntries);
    } finally {
      await iterator.close();
    }
  }

  /** LevelDB frees deleted entries only when it merges their tables, which it may never do unasked. */
  reclaim({ gte, lt }: KeyRange): Promise<void> {
    return this.level.compactRange(gte, lt);
  }

  close(): Promise<void> {
    return this.store.close();
  }

  private async checkFormat(): Promise<void> {
    const found = (await this.level.get(formatKey))?.toString();
    if (found === String(formatVersion)) return;
    if (found !== undefined) {
      throw new Error(
        `The log in ${this.directory} has format ${found}, and this version of Hailstream reads format ${formatVersion}.`,
      );
    }
    if ((await this.level.keys({ limit: 1 }).all()).length > 0) {
      throw new Error(`${this.directory} holds a database that is not a Hailstream log.`);
    }
    await this.write([putJson(formatKey, formatVersion)]);
  }
}
