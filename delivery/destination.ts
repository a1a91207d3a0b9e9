import type { Codec } from '../schemas/codec.js';
import type { TopicInfo } from '../schemas/topics.js';
import type { Log } from '../streams/log/log.js';
import type { Logger } from '../streams/logger.js';
import type { Tuning } from './config.js';
import type { DeliveryQueue } from './queue/queue.js';
import type { DeliveryEvent } from './webhooks/messages.js';

export type { DeliveryEvent };

/** What came of one attempt. */
export type AttemptResult =
  | { readonly kind: 'delivered' }
  /** There is nobody to tell any more, and no call was made. */
  | { readonly kind: 'skipped' }
  /** The service answered that the device has gone. */
  | { readonly kind: 'gone' }
  /** The service works, and will never take this. */
  | { readonly kind: 'refused'; readonly reason: string }
  /** The service works, and wants this one message later. */
  | { readonly kind: 'postponed'; readonly reason: string }
  /** The service is in trouble. */
  | { readonly kind: 'failed'; readonly reason: string; readonly retryAfterMs?: number };

/** An outside service. Each has its own position in the log, queue, workers and breaker. */
export interface Destination {
  readonly name: string;
  readonly sources: readonly TopicInfo[];
  readonly tuning: Tuning;
  readonly startFrom: 'now' | 'oldest';
  /** Which of these events are worth queueing. */
  select(events: readonly DeliveryEvent[]): Promise<readonly DeliveryEvent[]>;
  /** The service's faults are verdicts. It throws only for one of ours, which costs the job no attempt. */
  send(event: DeliveryEvent, deadline: AbortSignal): Promise<AttemptResult>;
  close(): void;
}

/** The destination's consumer group, and its name on dead letters. */
export const consumerOf = (name: string): string => `delivery.${name}`;

/** What one destination's intake and workers are given. */
export interface DestinationContext {
  readonly log: Log;
  readonly codec: Codec;
  readonly logger: Logger;
  readonly destination: Destination;
  readonly queue: DeliveryQueue;
}
