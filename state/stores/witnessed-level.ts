import { mkdir } from 'node:fs/promises';
import { ClassicLevel, type DatabaseOptions } from 'classic-level';
import { type LevelChange, writeBatch } from './level-batch.js';
import { inspectLevel } from './level-files/inspect.js';
import { markerKey, markerValue, Witness } from './level-files/witness.js';

export class DamagedLevelError extends Error {
  override readonly name = 'DamagedLevelError';

  constructor(problems: readonly string[]) {
    super(`${problems.join('; ')}. It has been left as it is. \`hailstream serve\` names the ways forward.`);
  }
}

/** Gives the sequence number that LevelDB will go on from. */
async function proveWhole(directory: string): Promise<number> {
  const { problems, lastSequence } = await inspectLevel(directory);
  if (problems.length > 0) throw new DamagedLevelError(problems);
  return lastSequence;
}

/** A LevelDB that nothing can rebuild. It opens only if it holds every write that it has acknowledged. */
export class WitnessedLevel<V extends string | Buffer> {
  private constructor(
    /** For reading. */
    readonly level: ClassicLevel<string, V>,
    private readonly witness: Witness,
    private sequence: number,
  ) {}

  /** Throws `DamagedLevelError` with nothing touched. */
  static async open<V extends string | Buffer>(
    directory: string,
    options: DatabaseOptions<string, V> = {},
  ): Promise<WitnessedLevel<V>> {
    const sequence = await proveWhole(directory);
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const level = new ClassicLevel<string, V>(directory, options);
    await level.open();
    return new WitnessedLevel(level, new Witness(directory), sequence);
  }

  async write(changes: readonly LevelChange<V>[], sync: boolean): Promise<void> {
    if (changes.length === 0) return;
    const atMs = Date.now();
    // Both encodings take text.
    await writeBatch(this.level, [...changes, [markerKey, markerValue(atMs) as V]], { sync });
    // Only what succeeded is counted, so the count never passes LevelDB's own.
    await this.witness.note({ sequence: (this.sequence += changes.length + 1), atMs });
  }

  /** Begins a new journal, as must follow a failed write. */
  async reopen(): Promise<void> {
    await this.close();
    this.sequence = await proveWhole(this.level.location);
    await this.level.open();
  }

  async close(): Promise<void> {
    await this.level.close();
    await this.witness.close();
  }
}
