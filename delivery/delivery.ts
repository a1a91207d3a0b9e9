import type { Registry } from 'prom-client';
import { pause } from '../streams/backoff.js';
import { errorText } from '../streams/dead-letters.js';
import type { Logger } from '../streams/logger.js';
import { DestinationRunner } from './destination-runner.js';
import type { Destination, DestinationContext } from './destination.js';
import { DeliveryMetrics } from './metrics.js';
import type { QueueStore } from './queue/queue.js';

export interface DeliveryOptions extends Pick<DestinationContext, 'log' | 'codec' | 'logger'> {
  readonly destinations: readonly Destination[];
  /** Closed with the rest. */
  readonly store: QueueStore;
  readonly metrics: Registry;
  /** How long before its first start a new destination begins. */
  readonly lookBackMs: number;
  /** The clock that stamps the log. */
  readonly stampNow: () => number;
}

export interface RunningDelivery {
  stop(): Promise<void>;
}

/** A lease outlasts an attempt by this much, for the dead letter and the hand-back. */
const leaseMarginMs = 5000;

function valuesOf<T>(results: readonly PromiseSettledResult<T>[]): T[] {
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

/** A queue that is away is thrown last, so that it hides no other destination's report. */
async function post(store: QueueStore, runners: readonly DestinationRunner[]): Promise<void> {
  const results = await Promise.allSettled(runners.map((runner) => runner.report()));
  await store.post(valuesOf(results));
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Posts reports, and checks the store's settings at the start and after each time that it was away. */
async function monitor(
  store: QueueStore,
  runners: readonly DestinationRunner[],
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  let [isChecked, wasAway] = [false, false];
  while (!signal.aborted) {
    try {
      await post(store, runners);
      if (!isChecked)
        for (const risk of await store.risks()) logger.error({ risk }, 'the delivery queue is not safe');
      [isChecked, wasAway] = [true, false];
    } catch (error) {
      if (!wasAway)
        logger.warn({ problem: errorText(error) }, 'the delivery queue is unavailable; it will retry');
      [isChecked, wasAway] = [false, true];
    }
    await pause(store.postEveryMs, signal);
  }
}

/** Resolves once every destination's beginning is fixed in the log. It waits for no queue and no receiver. */
export async function runDelivery(options: DeliveryOptions): Promise<RunningDelivery> {
  const { log, codec, logger, store, lookBackMs, stampNow } = options;
  const metrics = new DeliveryMetrics(options.metrics, stampNow);
  const beginAt = lookBackMs > 0 ? stampNow() - lookBackMs : 'end';
  const started = await Promise.allSettled(
    options.destinations.map(async (destination) => {
      const queue = await store.open(
        destination.name,
        destination.tuning.timeoutSeconds * 1000 + leaseMarginMs,
      );
      return DestinationRunner.start({ log, codec, logger, destination, queue }, metrics, beginAt);
    }),
  );
  const runners = valuesOf(started);
  const stopping = new AbortController();
  const monitoring = monitor(store, runners, logger, stopping.signal);

  async function stop(): Promise<void> {
    stopping.abort();
    await Promise.allSettled([monitoring, ...runners.map((runner) => runner.stop())]);
    await post(store, runners).catch(() => undefined);
    await store.close();
  }

  const failure = started.find((result) => result.status === 'rejected');
  if (!failure) return { stop };
  await stop();
  throw failure.reason;
}
