import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { expect, onTestFinished, vi } from 'vitest';
import { withDefaults } from '../../cli/config/load.js';
import type { ConfigFile } from '../../cli/config/schema.js';
import { readDeliveryReports, startDelivery } from '../../cli/node/delivery.js';
import { prepareStorage } from '../../cli/storage/storage.js';
import type { DeliveryConfig } from '../../delivery/config.js';
import type { DeliveryEvent } from '../../delivery/destination.js';
import { type DestinationStatus, statusOf } from '../../delivery/status.js';
import { type TopicDefinition, topics } from '../../schemas/topics.js';
import type { LogRecord } from '../../streams/log/log.js';
import { silentLogger } from '../../streams/logger.js';
import { readMerged } from '../../streams/reading.js';
import { rideEvent } from '../contracts/view-events.js';
import { hookSecret, startReceiver } from './receiver.js';

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 90_000, interval: 20 });

const topicOf = {
  RideEvent: topics.rideEvents,
  OfferEvent: topics.dispatchEvents,
  DriverEvent: topics.driverEvents,
};

export const quickly = {
  retrySeconds: 0.005,
  maxRetrySeconds: 0.02,
  breakerOpenSeconds: 0.05,
  breakerMaxOpenSeconds: 0.2,
};

export const rides = (count: number, prefix = 'ride') =>
  Array.from({ length: count }, (_, n) => rideEvent(`${prefix}-${n}`, 1));

/** As webhooks give them. */
export const idsOf = (events: readonly { id: string }[]) =>
  events.map(({ id }) => id.replace('.', '_')).sort();

/** A receiver that lasts as long as the test, with its entry for `webhooks`. */
export async function webhook(name: string, script?: Parameters<typeof startReceiver>[0]) {
  const receiver = await startReceiver(script);
  onTestFinished(receiver.close);
  return Object.assign(receiver, { config: { name, url: receiver.url, secret: hookSecret } });
}

/** A log with nothing but delivery on it, embedded unless `place` names a cluster. It lasts as long as the test. */
export async function openRig(place: ConfigFile = {}) {
  const dataDir = await mkdtemp(join(tmpdir(), 'hailstream-delivery-'));
  const config = withDefaults({ dataDir, partitions: 2, ...place });
  const storage = await prepareStorage(config, pino({ level: 'silent' }), { sync: false });
  const { log, codec, partitions } = storage;
  const running = new Set<{ stop(): Promise<void> }>();
  onTestFinished(async () => {
    await Promise.all([...running].map((delivery) => delivery.stop()));
    await log.close();
    await rm(dataDir, { recursive: true, force: true });
  });

  async function start(given: DeliveryConfig) {
    const [metrics, errors] = [new Registry(), [] as unknown[]];
    const logger = { ...silentLogger, error: (fields: unknown) => void errors.push(fields) };
    const delivery = await startDelivery({ ...config, ...given }, storage, logger, metrics);
    running.add(delivery);
    return { metrics, errors, stop: () => (running.delete(delivery), delivery.stop()) };
  }

  const publish = (events: readonly DeliveryEvent[]) =>
    log.append(
      events.map((event) =>
        codec.record(topicOf[event.type] as TopicDefinition<DeliveryEvent>, event, partitions),
      ),
    );

  /** Waits until the destination's status has these values. It must balance at every look. */
  async function until(name: string, expected: Partial<DestinationStatus>) {
    const looks: boolean[] = [];
    const reached = await eventually(async () => {
      const { reports } = await readDeliveryReports(config, storage.logId);
      const report =
        reports.find(({ destination }) => destination === name) ?? expect.fail(`No report on ${name}.`);
      const status = await statusOf(log, report);
      looks.push(status.isBalanced);
      expect(status).toMatchObject(expected);
      return status;
    });
    expect(looks).not.toContain(false);
    return reached;
  }

  async function deadLetters() {
    const letters: LogRecord[] = [];
    for await (const letter of readMerged(log, [
      { topic: topics.deadLetters.name, partition: 0, offset: 0 },
    ])) {
      letters.push(letter);
    }
    return letters;
  }

  const redrive = (letters: readonly LogRecord[]) =>
    log.append(
      letters.map(({ key, value, headers, offset }) => ({
        topic: topics.deliveryRedrive.name,
        partition: 0,
        key,
        value,
        headers: { ...headers, 'dlq.id': String(offset) },
      })),
    );

  return { ...storage, config, start, publish, until, deadLetters, redrive };
}
