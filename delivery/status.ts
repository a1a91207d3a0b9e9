import type { Log } from '../streams/log/log.js';
import { type Accounts, type Health, oldestPendingSeconds, type DestinationReport } from './queue/queue.js';

export interface DestinationStatus extends Accounts, Health {
  readonly name: string;
  readonly isBalanced: boolean;
  readonly queueDepth: number;
  /** Offsets of the log that it has yet to read. On Kafka, transaction markers take some. */
  readonly unreadOffsets: number;
  readonly oldestPendingSeconds: number | null;
}

async function unreadOffsets(log: Log, { marks }: DestinationReport): Promise<number> {
  const unread = Object.entries(marks).map(async ([name, mark]) => {
    const [topic = '', partition] = name.split('/');
    return Math.max(0, (await log.bounds(topic, Number(partition))).end - mark);
  });
  return (await Promise.all(unread)).reduce((sum, count) => sum + count, 0);
}

export async function statusOf(log: Log, report: DestinationReport): Promise<DestinationStatus> {
  const { destination: name, accounts, queueDepth, breaker, isPaused, problem } = report;
  const { consumed, delivered, skipped, deadLettered, pending } = accounts;
  return {
    name,
    ...accounts,
    isBalanced: consumed === delivered + skipped + deadLettered + pending,
    queueDepth,
    unreadOffsets: await unreadOffsets(log, report),
    oldestPendingSeconds: oldestPendingSeconds(report, Date.now()),
    breaker,
    isPaused,
    problem,
  };
}
