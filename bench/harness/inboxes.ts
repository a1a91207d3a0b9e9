// Feeds a deployment through its log, and reads there what it did.
import { strict as assert } from 'node:assert';
import type { Storage } from '../../cli/storage/storage.js';
import type { Message } from '../../schemas/codec.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { type TopicDefinition, topics } from '../../schemas/topics.js';
import type { Heartbeat, SetDriverStatus } from '../../schemas/types.generated.js';
import { addTo, inSlices } from '../../state/views/batches.js';
import { readCheckpoint } from '../../streams/checkpoint.js';
import type { NewRecord } from '../../streams/log/log.js';
import { changelogTopic } from '../../streams/names.js';
import { partitionsOf, positionsAt, readRange } from '../../streams/reading.js';
import { until } from './programs.js';

type Access = Pick<Storage, 'log' | 'codec' | 'partitions'>;

export async function* eventsOf<M extends Message>(
  { log, codec }: Access,
  topic: TopicDefinition<M>,
  name = topic.name,
): AsyncGenerator<M[]> {
  for (const end of await positionsAt(log, await partitionsOf(log, [name]), 'end')) {
    for await (const { records } of readRange(log, { ...end, offset: 0 }, end.offset))
      yield records.map(({ value }) => codec.decode(topic, value));
  }
}

export async function countOf<M extends Message>(access: Access, topic: TopicDefinition<M>): Promise<number> {
  let count = 0;
  for await (const events of eventsOf(access, topic)) count += events.length;
  return count;
}

export async function startShifts(access: Access, driverIds: readonly string[]): Promise<void> {
  const { log, codec, partitions } = access;
  for (const slice of inSlices(driverIds, 2000)) {
    const commands = slice.map((driverId): SetDriverStatus => ({
      type: 'SetDriverStatus',
      reply: null,
      actor: { role: 'driver', id: driverId },
      driverId,
      status: 'available',
      vehicle: null,
      afterRide: false,
      acceptsNextRide: false,
      key: null,
      reason: null,
    }));
    await log.append(commands.map((command) => codec.record(topics.driversInbox, command, partitions)));
  }
  await until('the shifts', async () => (await countOf(access, topics.driverEvents)) === driverIds.length);
}

export function framesOf(
  { codec, partitions }: Access,
  heartbeats: readonly Heartbeat[],
  frameItems: number,
  topic = topics.driversInbox.name,
): NewRecord[] {
  const byPartition = new Map<string, Heartbeat[]>();
  for (const each of heartbeats) addTo(byPartition, String(partitionOfKey(each.driverId, partitions)), each);
  return [...byPartition].flatMap(([partition, all]) =>
    inSlices(all, frameItems).map((items) => {
      const frame = { type: 'HeartbeatFrame', items };
      return { topic, partition: Number(partition), key: null, value: codec.encode(frame) };
    }),
  );
}

/** Throws unless every heartbeat was published, and the `cells` tasks of a stopped server had read all supply. */
export async function checkMatchable(access: Access, sent: number): Promise<void> {
  const { log } = access;
  let available = 0;
  for await (const events of eventsOf(access, topics.heartbeats))
    available += events.filter(({ status }) => status === 'available').length;
  assert.equal(available, sent, 'Heartbeats were lost or shed. Is the machine busy?');
  for (const end of await positionsAt(log, await partitionsOf(log, [topics.cellsInbox.name]), 'end')) {
    const offset = await committedOffset(log, 'cells', end.partition);
    for await (const { records } of readRange(log, { ...end, offset }, end.offset))
      assert.ok(records.length <= 1, `cells ${end.partition} left ${records.length} records unread.`);
  }
}

async function committedOffset(log: Access['log'], topology: string, partition: number): Promise<number> {
  const topic = changelogTopic(topology);
  const { start, end } = await log.bounds(topic, partition);
  const entries = new Map<string | null, string | undefined>();
  for await (const { records } of readRange(log, { topic, partition, offset: start }, end))
    for (const { key, value } of records) entries.set(key, value?.toString());
  return readCheckpoint({ get: (key) => entries.get(key) })?.inboxOffset ?? 0;
}
