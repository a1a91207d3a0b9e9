import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect } from 'vitest';
import type { ConfigFile } from '../../cli/config/schema.js';
import { type Call, hookSecret, startReceiver } from '../delivery/receiver.js';
import { eventually } from '../delivery/rig.js';
import { startEmbedded, testSecret } from '../support/embedded.js';
import { allWith, type Booking, bookMany, cancelAll, listed } from './bookings.js';

export const rideIdsIn = (calls: readonly Call[]) =>
  new Set(calls.map(({ body }) => JSON.parse(body).data.id as string));

/**
 * A data folder of two runs, so that each database has tables and a journal. Its webhook's receiver was down
 * throughout, so every event is still in the queue.
 */
export async function ageFolder(freshPath: () => string, perRun: number) {
  const original = freshPath();
  const receiver = await startReceiver(() => 503);
  const webhooks = [{ name: 'billing', url: receiver.url, secret: hookSecret }];
  const delivery = { retrySeconds: 0.05, maxRetrySeconds: 0.05, maxAttempts: 1000, breakerFailures: 10_000 };

  async function start(dataDir: string, more: ConfigFile = {}) {
    const logs: string[] = [];
    const logger = pino({ level: 'warn' }, { write: (line) => logs.push(line) });
    const config = { dataDir, partitions: 1, auth: {}, webhooks, delivery, ...more };
    return { ...(await startEmbedded({ config, logger })), logs };
  }

  mkdirSync(original);
  writeFileSync(join(original, 'jwt-secret'), testSecret);
  const bookings: Booking[] = [];
  const ended: Booking[] = [];
  for (const run of ['first', 'second']) {
    const { url, stop } = await start(original);
    ended.push(...(await bookMany(url, `${run}-ended`, 1)));
    await cancelAll(url, ended);
    bookings.push(...(await bookMany(url, run, perRun)));
    const expected = { ...allWith(bookings, 'scheduled'), ...allWith(ended, 'cancelled') };
    await eventually(async () => expect(await listed(url)).toEqual(expected));
    await eventually(() => expect(rideIdsIn(receiver.calls)).toEqual(new Set(Object.keys(expected))));
    await stop();
  }
  receiver.script = () => 204;

  function copy(): string {
    const dataDir = freshPath();
    cpSync(original, dataDir, { recursive: true });
    return dataDir;
  }
  return { original, bookings, ended, receiver, start, copy };
}
