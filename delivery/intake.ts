import { pause } from '../streams/backoff.js';
import type { Batch, Position } from '../streams/log/log.js';
import { Sink } from '../streams/sink.js';
import { consumerOf, type DestinationContext } from './destination.js';
import { entriesOf } from './jobs.js';
import { type IntakeBatch, partitionName, QueueBehindError } from './queue/queue.js';
import { type RestartPoints, topicsOf } from './restart-points.js';

const pauseAtShare = 0.8;
const roomCheckMs = 100;
const markCheckMs = 2000;

/**
 * Moves records from the log to one destination's queue. The queue's marks, not the group's saved
 * positions, say where to read, so whatever the queue has lost is read again.
 */
export class Intake {
  /** The queue's marks as this process last saw them. */
  private readonly marks = new Map<string, number>();
  private checkedAtMs = 0;
  private session: AbortSignal | null = null;
  private isWaitingForRoom = false;

  constructor(
    private readonly parts: DestinationContext,
    private readonly restartPoints: RestartPoints,
    private readonly onQueued: () => void,
  ) {}

  get isPaused(): boolean {
    return this.isWaitingForRoom;
  }

  start(): Promise<Sink> {
    const { log, logger, destination } = this.parts;
    const { batchSize, queueCapacity } = destination.tuning;
    return Sink.start({
      log,
      logger,
      group: consumerOf(destination.name),
      topics: topicsOf(destination),
      // A batch must fit in the room above the pause.
      maxRecords: Math.min(batchSize, queueCapacity - Math.ceil(queueCapacity * pauseAtShare)),
      write: (batches, signal) => this.write(batches, signal),
      rewind: (positions) => this.followMarks(positions),
    });
  }

  private async write(batches: readonly Batch[], signal: AbortSignal): Promise<void> {
    const { codec, destination, queue } = this.parts;
    this.session = signal;
    await this.untilRoom(signal);
    const intakes = await Promise.all(
      batches.map(async (batch): Promise<IntakeBatch> => {
        const partition = partitionName(batch);
        const entries = await entriesOf(codec, destination, batch.records);
        return { partition, after: this.marks.get(partition) ?? 0, entries, nextOffset: batch.nextOffset };
      }),
    );
    await queue.enqueue(intakes).catch((error: unknown) => {
      if (error instanceof QueueBehindError) this.checkedAtMs = 0;
      throw error;
    });
    for (const { partition, after, nextOffset } of intakes)
      this.marks.set(partition, Math.max(after ?? 0, nextOffset));
    this.onQueued();
  }

  private async untilRoom(signal: AbortSignal): Promise<void> {
    const { queue, destination } = this.parts;
    try {
      while ((await queue.depth()) >= destination.tuning.queueCapacity * pauseAtShare) {
        this.isWaitingForRoom = true;
        await pause(roomCheckMs, signal);
        signal.throwIfAborted();
      }
    } finally {
      this.isWaitingForRoom = false;
    }
  }

  /** Gives the partitions whose marks are not where this process left them. */
  private async followMarks(positions: readonly Position[]): Promise<Position[] | null> {
    const isSameShare =
      positions.length === this.marks.size && positions.every((each) => this.marks.has(partitionName(each)));
    if (!isSameShare || this.session?.aborted) {
      this.marks.clear();
      this.session = null;
    } else if (performance.now() < this.checkedAtMs + markCheckMs && this.checkedAtMs > 0) return null;

    const stored = await this.storedMarks(positions);
    const moved = stored.filter((each) => each.offset !== this.marks.get(partitionName(each)));
    if (moved.some((each) => each.offset < (this.marks.get(partitionName(each)) ?? 0))) {
      const { logger, destination } = this.parts;
      logger.warn({ destination: destination.name }, 'the delivery queue lost writes; reading them again');
    }
    for (const each of moved) this.marks.set(partitionName(each), each.offset);
    this.checkedAtMs = performance.now();
    return moved.length > 0 ? moved : null;
  }

  private async storedMarks(positions: readonly Position[]): Promise<Position[]> {
    const { queue } = this.parts;
    let { marks } = await queue.state();
    const unmarked = positions.map(partitionName).filter((name) => marks[name] === undefined);
    if (unmarked.length > 0) {
      const points = new Map(
        (await this.restartPoints.load()).map((each) => [partitionName(each), each.offset]),
      );
      await queue.enqueue(
        unmarked.map((partition) => ({
          partition,
          after: null,
          entries: [],
          nextOffset: points.get(partition) ?? 0,
        })),
      );
      ({ marks } = await queue.state());
    }
    return positions.map((each) => {
      const offset = marks[partitionName(each)];
      if (offset === undefined) throw new QueueBehindError(partitionName(each));
      return { ...each, offset };
    });
  }
}
