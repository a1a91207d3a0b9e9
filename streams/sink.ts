import { Backoff, pause } from './backoff.js';
import { wallClock } from './clock/clock.js';
import { steadyMs } from './clock/machine.js';
import { errorText } from './dead-letters.js';
import { PositionLostError } from './log/errors.js';
import type { Batch, Log, Membership, Position, Reader, TopicPartition } from './log/log.js';
import type { Logger } from './logger.js';
import { positionsAt } from './reading.js';

export interface SinkOptions {
  readonly log: Log;
  readonly logger: Logger;
  readonly group: string;
  readonly topics: readonly string[];
  /** Where to begin a partition for which the group has no position. */
  readonly begin?: 'start' | 'end';
  /** The most records in one call of `write`. */
  readonly maxRecords?: number;
  /** A pause after a small poll, so that the next write is a larger one. */
  readonly lingerMs?: number;
  /**
   * Must be idempotent. It is retried, with reading paused, until it resolves; only then does the
   * position move. It may also wait, as backpressure, until the signal says that the share is gone.
   */
  readonly write: (batches: readonly Batch[], signal: AbortSignal) => Promise<void>;
  /** Runs before each poll, at least once a second. The positions it gives, if any, are read from next. */
  readonly rewind?: (positions: readonly Position[]) => Promise<readonly Position[] | null>;
  /** Told when this process's share changes, once the old share's last write has ended. */
  readonly onAssigned?: () => void;
  /** How long a moved position may go unsaved. A crash repeats that much. */
  readonly saveEveryMs?: number;
  /** The clock that stamps the log, by which lag is measured. */
  readonly stampNow?: () => number;
}

export interface SinkStatus {
  readonly group: string;
  /** The age of the oldest record that has been read and not yet written. */
  readonly lagMs: number;
  /** Whether it has reached the end of its share since it was given that share. */
  readonly hasCaughtUp: boolean;
  readonly problem: string | null;
}

const pollMs = 1000;
/** Kafka forgets the positions of a group that never saves them. */
const resaveMs = 3_600_000;

const nameOf = ({ topic, partition }: TopicPartition): string => `${topic}/${partition}`;

function* slices(batches: readonly Batch[], maxRecords: number): Generator<Batch[]> {
  let slice: Batch[] = [];
  let room = maxRecords;
  for (const batch of batches) {
    let at = 0;
    do {
      const records = batch.records.slice(at, at + room);
      at += records.length;
      room -= records.length;
      slice.push({ ...batch, records, nextOffset: batch.records[at]?.offset ?? batch.nextOffset });
      if (room > 0) continue;
      yield slice;
      [slice, room] = [[], maxRecords];
    } while (at < batch.records.length);
  }
  if (slice.length > 0) yield slice;
}

/** Feeds this process's share of some topics to an outside store, at least once and in bounded memory. */
export class Sink {
  private membership: Membership | null = null;
  private session = new AbortController();
  private running: Promise<void> = Promise.resolve();
  private reader: Reader | null = null;
  private shareName: string | null = '';
  private oldestUnwrittenMs: number | null = null;
  private problem: string | null = null;
  private hasCaughtUp = false;
  private savedAtMs = 0;
  private unsaved = false;

  private constructor(private readonly options: SinkOptions) {}

  static async start(options: SinkOptions): Promise<Sink> {
    const sink = new Sink(options);
    sink.membership = await options.log.join(options.group, options.topics, (share) => sink.assign(share));
    return sink;
  }

  get status(): SinkStatus {
    const { stampNow = wallClock.stampNow } = this.options;
    const lagMs = this.oldestUnwrittenMs === null ? 0 : Math.max(0, stampNow() - this.oldestUnwrittenMs);
    return { group: this.options.group, lagMs, hasCaughtUp: this.hasCaughtUp, problem: this.problem };
  }

  async stop(): Promise<void> {
    this.assign([]);
    this.shareName = null;
    await this.running;
    await this.membership?.leave();
  }

  private assign(share: readonly TopicPartition[]): void {
    const shareName = share.map(nameOf).sort().join();
    if (this.shareName === null || shareName === this.shareName) return;
    this.shareName = shareName;
    this.hasCaughtUp = false;
    this.session.abort();
    void this.reader?.close();
    const { signal } = (this.session = new AbortController());
    this.running = this.running.then(() => {
      this.options.onAssigned?.();
      return share.length > 0 ? this.run(share, signal) : undefined;
    });
  }

  private async run(share: readonly TopicPartition[], signal: AbortSignal): Promise<void> {
    const backoff = new Backoff();
    const positions = new Map<string, Position>();
    while (!signal.aborted) {
      try {
        if (positions.size === 0) this.move(positions, await this.firstPositions(share));
        await this.turn(positions, signal);
        if (this.problem !== null) this.options.logger.info({ group: this.options.group }, 'sink resumed');
        this.problem = null;
        backoff.reset();
      } catch (error) {
        await this.closeReader();
        if (!signal.aborted) this.diagnose(error, positions);
        await backoff.wait(signal);
      }
    }
    await this.closeReader();
    await this.save(positions, 0).catch(() => undefined);
    [this.oldestUnwrittenMs, this.problem] = [null, null];
  }

  private async turn(positions: Map<string, Position>, signal: AbortSignal): Promise<void> {
    const { log, write, rewind, maxRecords = 5000, lingerMs = 0, saveEveryMs = 1000 } = this.options;
    const rewound = await rewind?.([...positions.values()]);
    if (rewound) {
      this.move(positions, rewound);
      await this.closeReader();
    }
    if (signal.aborted) return;
    this.reader ??= log.openReader([...positions.values()]);
    const batches = await this.reader.poll(this.hasCaughtUp ? pollMs : 0);
    for (const slice of slices(batches, maxRecords)) {
      const times = slice.flatMap((batch) => batch.records[0]?.timeMs ?? []);
      if (times.length > 0) {
        this.oldestUnwrittenMs = Math.min(...times);
        await write(slice, signal);
      }
      this.move(
        positions,
        slice.map((batch) => ({ ...batch, offset: batch.nextOffset })),
      );
      await this.save(positions, saveEveryMs);
      signal.throwIfAborted();
    }
    await this.save(positions, saveEveryMs);
    if (batches.some((batch) => batch.nextOffset < batch.endOffset)) return;
    [this.oldestUnwrittenMs, this.hasCaughtUp] = [null, true];
    if (batches.length > 0 && lingerMs > 0) await pause(lingerMs, signal);
  }

  private async firstPositions(share: readonly TopicPartition[]): Promise<Position[]> {
    const { log, group, topics, begin = 'start' } = this.options;
    const saved = new Map((await log.loadPositions(group, topics)).map((each) => [nameOf(each), each]));
    const fresh = await positionsAt(
      log,
      share.filter((each) => !saved.has(nameOf(each))),
      begin,
    );
    return [...share.flatMap((each) => saved.get(nameOf(each)) ?? []), ...fresh];
  }

  private move(positions: Map<string, Position>, to: readonly Position[]): void {
    for (const { topic, partition, offset } of to)
      positions.set(nameOf({ topic, partition }), { topic, partition, offset });
    this.unsaved = true;
  }

  private async save(positions: Map<string, Position>, everyMs: number): Promise<void> {
    if (positions.size === 0 || steadyMs() - this.savedAtMs < (this.unsaved ? everyMs : resaveMs)) return;
    await this.options.log.savePositions(this.options.group, [...positions.values()]);
    [this.savedAtMs, this.unsaved] = [steadyMs(), false];
  }

  private diagnose(error: unknown, positions: Map<string, Position>): void {
    const { logger, group } = this.options;
    const problem = errorText(error);
    if (error instanceof PositionLostError) {
      // Unlike a task, a sink has no state to corrupt, and stopping would lose what is left as well.
      logger.error({ group, problem }, 'sink fell behind retention; going on from the oldest record kept');
      this.move(positions, [{ ...error.position, offset: error.bounds.start }]);
    } else if (problem !== this.problem) logger.warn({ group, problem }, 'sink paused; it will retry');
    this.problem = problem;
  }

  private async closeReader(): Promise<void> {
    const { reader } = this;
    this.reader = null;
    await reader?.close();
  }
}
