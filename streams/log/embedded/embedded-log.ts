import { type ClockNote, EmbeddedClock } from '../../clock/embedded-clock.js';
import { type MachineClocks, thisMachine } from '../../clock/machine.js';
import { silentLogger, type Logger } from '../../logger.js';
import { LocalLog } from '../local/local-log.js';
import type { NewRecord, Position, TopicSpec } from '../log.js';
import { compact, isCompactionDue, type CleanupContext } from './compaction.js';
import { Database, putJson, type DatabaseChange } from './database.js';
import { DiskPartition } from './disk-partition.js';
import { GroupCommit } from './group-commit.js';
import { positionKey, positionsPrefix, topicKey, topicsPrefix, under } from './layout.js';
import { dropBytes, dropOlderThan, type Droppable } from './retention.js';
import { TailCache } from './tail-cache.js';

export { LogInUseError } from './database.js';

export interface EmbeddedLogOptions {
  /** A folder for the log alone. It is made if it is missing. */
  readonly directory: string;
  /** Stamps records just as it says, for a simulation. Otherwise the log keeps a clock of its own. */
  readonly now?: () => number;
  readonly machine?: MachineClocks;
  /** With false, a write survives the death of the process but not of the machine. */
  readonly sync?: boolean;
  /** The oldest records go once the log holds more than this, before compression. 10 GB by default. */
  readonly maxBytes?: number;
  readonly logger?: Logger;
}

const clockKey = 'clock';
const clockNoteEveryMs = 10_000;
const tailCacheBytes = 32 << 20;
const cleanupIntervalMs = 30_000;
/** Giving space back makes LevelDB rewrite tables, so it waits for this much, or for an hour. */
const reclaimAboveBytes = 64 << 20;
const reclaimIntervalMs = 3_600_000;

/** Throws `LogInUseError` if another process has the folder. */
export async function openEmbeddedLog(options: EmbeddedLogOptions): Promise<EmbeddedLog> {
  const log = new EmbeddedLog(await Database.open(options.directory, options.sync ?? true), options);
  try {
    await log.load();
  } catch (error) {
    await log.close();
    throw error;
  }
  return log;
}

/** The log in LevelDB. A commit is one synced batch, and readers see it only once that is done. */
export class EmbeddedLog extends LocalLog<DiskPartition> {
  private readonly cache = new TailCache(tailCacheBytes);
  private readonly commits: GroupCommit;
  private readonly givenNow: (() => number) | undefined;
  private readonly machine: MachineClocks;
  private ownClock: EmbeddedClock | undefined;
  private clockNotedAtMs = -Infinity;
  private readonly maxBytes: number;
  private readonly logger: Logger;
  private readonly timer = setInterval(() => this.cleanUpInBackground(), cleanupIntervalMs).unref();
  private cleaning: Promise<void> | undefined;
  private readonly reclaimed = new Map<DiskPartition, { bytes: number; atMs: number }>();

  constructor(
    private readonly database: Database,
    { now, machine = thisMachine, maxBytes = 10e9, logger = silentLogger }: EmbeddedLogOptions,
  ) {
    super();
    this.givenNow = now;
    this.machine = machine;
    this.maxBytes = maxBytes;
    this.logger = logger;
    this.commits = new GroupCommit({
      database,
      now: now ?? (() => this.clock.now()),
      logger,
      reload: () => this.load(),
    });
  }

  get clock(): EmbeddedClock {
    if (!this.ownClock) throw new Error('The log has not been loaded.');
    return this.ownClock;
  }

  /** What counts against `maxBytes`. */
  get storedBytes(): number {
    return this.allPartitions().reduce((sum, partition) => sum + partition.storedBytes, 0);
  }

  async load(): Promise<void> {
    for (const spec of await this.database.allJson<TopicSpec>(under(topicsPrefix))) this.defineTopic(spec);
    for (const partition of this.allPartitions()) await partition.load();
    for (const [group, position] of await this.database.allJson<[string, Position]>(under(positionsPrefix))) {
      this.rememberPositions(group, [position]);
    }
    const note = await this.database.getJson<ClockNote>(clockKey);
    this.ownClock ??= new EmbeddedClock(this.machine, { newestMs: this.newestMs(), note });
  }

  /** Takes the wall clock's word at once, and resolves when a restart would remember that. */
  async followWall(): Promise<void> {
    this.clock.followWall();
    await this.apply(this.clockNote());
  }

  override async ensureTopics(specs: readonly TopicSpec[]): Promise<void> {
    this.checkLayout(specs);
    await this.apply(specs.map((spec) => putJson(topicKey(spec.name), spec)));
    for (const spec of specs) this.defineTopic(spec);
  }

  async offsetAt(topic: string, partition: number, timeMs: number): Promise<number> {
    return this.partition(topic, partition).offsetAt(timeMs);
  }

  override async savePositions(group: string, positions: readonly Position[]): Promise<void> {
    for (const { topic, partition } of positions) this.partition(topic, partition);
    await this.apply(positions.map((position) => putJson(positionKey(group, position), [group, position])));
    this.rememberPositions(group, positions);
  }

  /** One round of compaction and retention, after any that is under way. It also runs by itself, every 30 s. */
  cleanUp(): Promise<void> {
    const run = (): Promise<void> => this.compactAndDrop();
    const round: Promise<void> = (this.cleaning?.then(run, run) ?? run()).finally(() => {
      if (this.cleaning === round) this.cleaning = undefined;
    });
    return (this.cleaning = round);
  }

  override async close(): Promise<void> {
    clearInterval(this.timer);
    await super.close();
    await Promise.allSettled([this.cleaning, this.commits.drained()]);
    await this.database.close();
  }

  protected newPartition(spec: TopicSpec, index: number): DiskPartition {
    return new DiskPartition(spec, index, this.database, this.cache);
  }

  protected write(records: ReadonlyMap<DiskPartition, NewRecord[]>): Promise<Position[]> {
    const isNoteDue = records.size > 0 && this.clock.now() - this.clockNotedAtMs >= clockNoteEveryMs;
    return this.commits.submit(records, isNoteDue ? this.clockNote() : []);
  }

  private clockNote(): DatabaseChange[] {
    this.clockNotedAtMs = this.clock.now();
    const note: ClockNote = { ...this.clock.note(), ...(this.givenNow && { isSimulated: true }) };
    return [putJson(clockKey, note)];
  }

  /** Null if the log has never had a record. */
  private newestMs(): number | null {
    const written = this.allPartitions().filter(({ end }) => end > 0);
    return written.length > 0 ? Math.max(...written.map(({ newest }) => newest.newestMs)) : null;
  }

  private async apply(changes: DatabaseChange[]): Promise<void> {
    this.checkOpen();
    await this.commits.submit(new Map(), changes);
  }

  private cleanUpInBackground(): void {
    if (this.cleaning) return;
    this.cleanUp().catch((err: unknown) => {
      if (!this.closed) this.logger.warn({ err }, 'Cleaning up the log failed, and will be tried again');
    });
  }

  private async compactAndDrop(): Promise<void> {
    const partitions = this.allPartitions();
    const logTimeMs = Math.min(this.givenNow?.() ?? this.clock.certainMs(), this.newestMs() ?? 0);
    const context: CleanupContext = {
      database: this.database,
      logTimeMs,
      apply: (changes) => this.apply(changes),
    };
    const droppable: Droppable[] = [];
    for (const partition of partitions) {
      const { retention } = partition.spec;
      if (retention !== 'compact') {
        const target = { partition, heldFrom: this.heldFrom(partition) };
        droppable.push(target);
        await dropOlderThan(target, context, logTimeMs - retention.ms);
      } else if (isCompactionDue(partition, logTimeMs)) await compact(partition, context);
    }
    if (this.storedBytes > this.maxBytes) {
      const excessBytes = await dropBytes(droppable, context, this.storedBytes - this.maxBytes);
      if (excessBytes > 0) {
        this.logger.warn(
          { excessBytes },
          'The log is over its size limit, but the rest is state or still unread',
        );
      }
    }
    for (const partition of partitions) await this.reclaim(partition, logTimeMs);
  }

  private async reclaim(partition: DiskPartition, logTimeMs: number): Promise<void> {
    const bytes = partition.newest.writtenBytes - partition.storedBytes;
    const last = this.reclaimed.get(partition) ?? { bytes: 0, atMs: -Infinity };
    const enoughBytes = logTimeMs - last.atMs > reclaimIntervalMs ? 1 : reclaimAboveBytes;
    if (this.closed || bytes - last.bytes < enoughBytes) return;
    await this.database.reclaim(
      partition.range(0, Math.max(partition.start, partition.cleanup.compacted.nextOffset)),
    );
    this.reclaimed.set(partition, { bytes, atMs: logTimeMs });
  }
}
