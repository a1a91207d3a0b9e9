import { topics } from '../schemas/topics.js';
import type { Log, Position } from '../streams/log/log.js';
import { partitionsOf, positionsAt } from '../streams/reading.js';
import { consumerOf, type Destination } from './destination.js';
import { type QueueState, partitionName } from './queue/queue.js';

export function topicsOf({ sources }: Destination): string[] {
  return [...sources, topics.deliveryRedrive].map(({ name }) => name);
}

/**
 * Where a destination reads from when its queue knows nothing: it is new, or the queue has been lost.
 * They are kept in the log, and everything before them has been settled.
 */
export class RestartPoints {
  private readonly group: string;

  constructor(
    private readonly log: Log,
    private readonly destination: Destination,
  ) {
    this.group = `${consumerOf(destination.name)}.settled`;
  }

  load(): Promise<Position[]> {
    return this.log.loadPositions(this.group, topicsOf(this.destination));
  }

  /** Fixes where a new destination begins. It needs no queue, so nothing is missed while that is away. */
  async pin(beginAt: number | 'end'): Promise<void> {
    const known = new Set((await this.load()).map(partitionName));
    const partitions = await partitionsOf(this.log, topicsOf(this.destination));
    const fresh = partitions.filter((each) => !known.has(partitionName(each)));
    if (fresh.length === 0) return;
    const where = this.destination.startFrom === 'oldest' ? 'start' : beginAt;
    await this.log.savePositions(this.group, await positionsAt(this.log, fresh, where));
  }

  async advance({ marks, oldestPendingMs }: QueueState): Promise<void> {
    const points = (await this.load()).map(async (point) => {
      const { topic, partition, offset } = point;
      const mark = marks[partitionName(point)] ?? offset;
      const isAllSettled = oldestPendingMs === null || mark <= offset;
      const unsettled = isAllSettled ? mark : await this.log.offsetAt(topic, partition, oldestPendingMs);
      return { topic, partition, offset: Math.max(offset, Math.min(mark, unsettled)) };
    });
    await this.log.savePositions(this.group, await Promise.all(points));
  }
}
