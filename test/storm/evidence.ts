import { expect } from 'vitest';
import { loadConfig } from '../../cli/config/load.js';
import { type Storage, withStorage } from '../../cli/storage/storage.js';
import type { Message } from '../../schemas/codec.js';
import { type TopicDefinition, topics } from '../../schemas/topics.js';
import { deadLetterHeaders } from '../../streams/dead-letters.js';
import type { Log, LogRecord } from '../../streams/log/log.js';
import { partitionsOf, positionsAt, readMerged } from '../../streams/reading.js';
import { runCli } from '../support/cli.js';
import { audit, type Events } from './audit.js';
import type { Storm } from './storm.js';

/** The `HAILSTREAM_*` variables that say where a server's log is. */
export type Place = Readonly<Record<string, string>>;

export async function withLogAt<T>(place: Place, work: (storage: Storage) => Promise<T>): Promise<T> {
  return withStorage(await loadConfig({}, place), work);
}

export async function recordsOf(log: Log, topic: string): Promise<LogRecord[]> {
  const records: LogRecord[] = [];
  const starts = await positionsAt(log, await partitionsOf(log, [topic]), 'start');
  for await (const record of readMerged(log, starts)) records.push(record);
  return records;
}

export function readEvents(place: Place): Promise<Events> {
  return withLogAt(place, async ({ log, codec }) => {
    async function read<M extends Message>(topic: TopicDefinition<M>) {
      const records = await recordsOf(log, topic.name);
      await codec.prepare(records);
      return records.map(({ value }) => codec.decode(topic, value));
    }
    const letters = await recordsOf(log, topics.deadLetters.name);
    return {
      rides: await read(topics.rideEvents),
      offers: await read(topics.dispatchEvents),
      drivers: await read(topics.driverEvents),
      deadLetters: letters.map(({ headers }) => headers[deadLetterHeaders.error] ?? ''),
    };
  });
}

export async function expectPromisesKept(storm: Storm, place: Place): Promise<Events> {
  const events = await readEvents(place);
  expect(audit(events, storm.journal)).toEqual([]);
  return events;
}

export async function expectFaithfulReplay(place: Place): Promise<void> {
  const { code, stdout, stderr } = await runCli(['replay', 'verify', '--json'], place);
  expect(code, stdout + stderr).toBe(0);
  const { records, divergences } = JSON.parse(stdout);
  expect(divergences).toBe(0);
  expect(records).toBeGreaterThan(0);
}
