import { setTimeout as sleep } from 'node:timers/promises';
import { knownErrors } from './corrections.js';

/** The protocol's error codes that the log acts on. */
export const errorCode = {
  unexpected: -1,
  offsetOutOfRange: 1,
  unknownTopic: 3,
  notLeader: 6,
  illegalGeneration: 22,
  unknownMember: 25,
  invalidSessionTimeout: 26,
  rebalanceInProgress: 27,
  topicDenied: 29,
  groupDenied: 30,
  clusterDenied: 31,
  topicExists: 36,
  invalidSetting: 40,
  policyViolation: 44,
  staleProducerEpoch: 47,
  unknownProducerId: 49,
  concurrentTransactions: 51,
  transactionalIdDenied: 53,
  notAttempted: 55,
  unknownLeaderEpoch: 75,
  memberIdRequired: 79,
} as const;

/** Has the same `code` and `retriable` as the errors of kafkajs, so that both are handled alike. */
export class KafkaError extends Error {
  override readonly name = 'KafkaError';
  readonly retriable: boolean;
  readonly code: number | undefined;

  constructor(message: string, options: ErrorOptions & { retriable: boolean; code?: number }) {
    super(message, options);
    this.retriable = options.retriable;
    this.code = options.code;
  }
}

const denials: readonly number[] = [
  errorCode.topicDenied,
  errorCode.groupDenied,
  errorCode.clusterDenied,
  errorCode.transactionalIdDenied,
];

interface RefusalContext {
  /** What the broker said. */
  readonly detail?: string | null;
  /** The permission that the request takes, since Kafka's own denial names none. */
  readonly needs?: string;
}

export function onTopic(operation: string, topic: string): RefusalContext {
  return { needs: `${operation} on the topic ${topic}` };
}

/** `what` completes "Kafka refused to …". */
export function refusal(code: number, what: string, { detail, needs }: RefusalContext = {}): KafkaError {
  const known = knownErrors.find((error) => error.code === code);
  const reason = needs && denials.includes(code) ? `this user needs ${needs}` : (detail ?? known?.message);
  const message = `Kafka refused to ${what}: ${reason ?? 'no reason given'} (${known?.type ?? code})`;
  return new KafkaError(message, { code, retriable: known?.retriable ?? false });
}

/** For a request whose errors kafkajs throws. */
export function explainDenial(code: number, what: string, needs: string): (error: unknown) => never {
  return (error) => {
    throw hasCode(error, code) ? refusal(code, what, { needs }) : error;
  };
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(error.code as number);
}

export function isRetriable(error: unknown): boolean {
  return error instanceof Error && 'retriable' in error && error.retriable === true;
}

export function asError(error: unknown): Error {
  return error instanceof Error ? error : new Error(String(error));
}

/** How long a call keeps trying, unless it says otherwise. It covers the election of a new leader. */
export const patienceMs = 15_000;

/**
 * Paces the retries of one operation. The first come within milliseconds, because a transaction
 * that closely follows another is routinely told to wait for its markers.
 */
export class RetryPacer {
  private readonly deadline: number;
  private delayMs = 1;

  constructor(forMs = patienceMs) {
    this.deadline = performance.now() + forMs;
  }

  allows(error: unknown): boolean {
    return isRetriable(error) && performance.now() < this.deadline;
  }

  async wait(): Promise<void> {
    await sleep(Math.floor(this.delayMs));
    this.delayMs = Math.min(this.delayMs * 1.4, 250);
  }
}

export async function retrying<T>(attempt: () => Promise<T>, forMs?: number): Promise<T> {
  for (const backoff = new RetryPacer(forMs); ; await backoff.wait()) {
    try {
      return await attempt();
    } catch (error) {
      if (!backoff.allows(error)) throw error;
    }
  }
}
