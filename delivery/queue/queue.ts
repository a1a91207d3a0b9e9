import type { DeliveryJob } from '../../schemas/types.generated.js';
import type { TopicPartition } from '../../streams/log/log.js';
import type { BreakerState } from '../breaker.js';

/** Stamped on every stored key or folder name. */
export const queueFormat = 'v1';

/** A redriven letter is known again until this many later offsets of the dead-letter topic have been. */
export const rememberedLetters = 1_000_000;

export interface IntakeRecord {
  readonly offset: number;
  /** Null for a record that the destination does not want. */
  readonly job: DeliveryJob | null;
  /** A redriven letter's id. The second entry with the same one is skipped. */
  readonly letterId?: number;
}

/** Consecutive records of one partition. */
export interface IntakeBatch {
  readonly partition: string;
  /** The mark that the reader last saw, or null to give a partition its first. */
  readonly after: number | null;
  readonly entries: readonly IntakeRecord[];
  readonly nextOffset: number;
}

export type DeliveryOutcome = 'delivered' | 'skipped' | 'deadLettered';

/** `consumed` is the sum of the other four. */
export type Accounts = Readonly<Record<'consumed' | DeliveryOutcome | 'pending', number>>;

/** All of it from one instant. */
export interface QueueState {
  readonly accounts: Accounts;
  /** For each partition, the offset below which every record has been queued or skipped. */
  readonly marks: Readonly<Record<string, number>>;
  /** The least `timeMs` of the pending jobs. */
  readonly oldestPendingMs: number | null;
}

/** A job that nobody else is given, until it is handed back or its holder is taken for dead. */
export interface Lease {
  readonly job: DeliveryJob;
  /** Counts the job once, however often and by whomever it is called. */
  settle(outcome: DeliveryOutcome): Promise<void>;
  retry(delayMs: number, failedAttempts: number): Promise<void>;
}

/** The queue has lost writes that it had acknowledged. Read again from its marks. */
export class QueueBehindError extends Error {
  override readonly name = 'QueueBehindError';

  constructor(partition: string) {
    super(`The queue has lost records of ${partition}. They will be read again from the log.`);
  }
}

/** One destination's durable jobs and accounts. Any call may be repeated after a rejection. */
export interface DeliveryQueue {
  /** Entries below their partition's mark have been counted, and are neither counted nor queued again. */
  enqueue(batches: readonly IntakeBatch[]): Promise<void>;
  /** Jobs that are due, oldest first. It does not wait for any. */
  take(max: number): Promise<Lease[]>;
  /** Jobs stored: due, waiting for a retry, or leased. */
  depth(): Promise<number>;
  state(): Promise<QueueState>;
}

/** What one process knows of a destination. */
export interface Health {
  readonly breaker: BreakerState;
  /** Whether reading waits for room in the queue. */
  readonly isPaused: boolean;
  readonly problem: string | null;
}

export interface DestinationReport extends QueueState, Health {
  readonly destination: string;
  readonly queueDepth: number;
}

/** Where all the queues are, with the reports that `delivery status` reads. */
export interface QueueStore {
  readonly postEveryMs: number;
  open(destination: string, leaseMs: number): Promise<DeliveryQueue>;
  post(reports: readonly DestinationReport[]): Promise<void>;
  /** Settings of the store that could lose jobs, in words. */
  risks(): Promise<string[]>;
  close(): Promise<void>;
}

export const partitionName = ({ topic, partition }: TopicPartition): string => `${topic}/${partition}`;

export function oldestPendingSeconds({ oldestPendingMs }: QueueState, nowMs: number): number | null {
  return oldestPendingMs === null ? null : Math.max(0, nowMs - oldestPendingMs) / 1000;
}
