import { onTestFinished } from 'vitest';
import type { Point } from '../../geo/distance.js';
import { collect, readTopic } from '../../replay/engine/recording.js';
import { Scheduler, VirtualClock } from '../../replay/simulator/virtual/scheduler.js';
import { openScratchStage, type Stage } from '../../replay/simulator/virtual/stage.js';
import { parseSettings } from '../../schemas/settings-validation.js';
import { type TopicDefinition, topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import { MemoryLocalStore } from '../../state/stores/memory-store.js';
import type { Log, LogRecord } from '../../streams/log/log.js';
import type { Topology } from '../../streams/types.js';
import { topologies as builtIn } from '../../topologies/index.js';
import { asDriver, heartbeat, operator, requestRide, setStatus } from '../support/messages.js';
import { overriding } from '../support/overriding.js';

export const startMs = Date.parse('2025-01-06T08:00:00Z');
export const pickup = { lat: 40.758, lng: -73.9855 };
export const north = (meters: number): Point => ({ ...pickup, lat: pickup.lat + meters / 111_195 });

const layout = { partitions: 2, shardResolution: 5 };
const heartbeatMs = 4000;

/** Real tasks on a log that keeps everything, with a snapshot a minute, and people who act when told to. */
class RecordedCity {
  private readonly phones = new Map<string, Point>();
  private scheduler?: Scheduler;

  constructor(
    private readonly stage: Stage,
    readonly clock: VirtualClock,
  ) {}

  /** What replay is given. */
  get recording() {
    const { log, codec } = this.stage;
    return { log, codec, ...layout, codeVersion: 'v1' };
  }

  async restart(topologies: readonly Topology[] = Object.values(builtIn), codeVersion = 'v1') {
    await this.scheduler?.close();
    this.scheduler = await Scheduler.start({
      ...this.stage,
      topologies,
      codeVersion,
      now: this.clock.now,
      mutedTopics: undefined,
      snapshotEveryMs: 60_000,
      deadLetterTopic: topics.deadLetters.name,
      openStore: async () => new MemoryLocalStore(),
    });
    await this.settle();
  }

  async settle() {
    await this.scheduler?.settle();
    await this.scheduler?.flush();
  }

  /** Messages sent together are all in their inboxes before any task runs. */
  async send<M extends { type: string }>(topic: TopicDefinition<M>, ...messages: M[]) {
    const { log, codec, partitions } = this.stage;
    await log.append(
      messages.map((message) => ({
        topic: topic.name,
        partition: topic.partitionOf(message, partitions),
        key: topic.keyOf(message),
        value: codec.encode(message),
      })),
    );
    await this.settle();
  }

  async read<M extends { type: string }>(topic: TopicDefinition<M>) {
    return (await collect(readTopic(this.recording, topic, {}))).map(({ message }) => message);
  }

  async addDriver(id: string, at: Point, vehicle: Avro.Vehicle | null = null) {
    await this.send(topics.driversInbox, setStatus(id, 'available', { vehicle }));
    await this.report(id, at);
  }

  /** The phone repeats this fix until `silence`. */
  async report(id: string, at: Point) {
    const { log, codec, partitions } = this.stage;
    this.phones.set(id, at);
    const partition = topics.driversInbox.partitionOf(setStatus(id, 'available'), partitions);
    const value = codec.encode({ type: 'HeartbeatFrame', items: [heartbeat(id, at)] } as Avro.HeartbeatFrame);
    await log.append([{ topic: topics.driversInbox.name, partition, key: null, value }]);
    await this.settle();
  }

  silence(id: string) {
    this.phones.delete(id);
  }

  async wait(seconds: number) {
    const endMs = this.clock.now() + seconds * 1000;
    for (let beatAtMs = this.clock.now() + heartbeatMs; this.clock.now() < endMs;) {
      this.clock.advanceTo(Math.min(endMs, beatAtMs, this.scheduler?.dueAtMs ?? Infinity));
      await this.settle();
      if (this.clock.now() < Math.min(beatAtMs, endMs)) continue;
      beatAtMs += heartbeatMs;
      for (const [id, at] of this.phones) await this.report(id, at);
    }
  }

  /** Gives the ride's id. */
  async request(riderId: string, at = pickup, more: Partial<Avro.RequestRide> = {}) {
    await this.send(topics.ridesInbox, requestRide(riderId, at, more));
    const events = await this.read(topics.rideEvents);
    return events.findLast(({ ride }) => ride.riderId === riderId)?.ride.id ?? '';
  }

  async answer(driverId: string, type: 'AcceptOffer' | 'DeclineOffer') {
    const events = await this.read(topics.driverEvents);
    const offerId = events.findLast(({ driver }) => driver.id === driverId)?.driver.offer?.id;
    await this.send(topics.driversInbox, { type, driverId, offerId, reply: null, reason: null } as never);
  }

  async assign(rideId: string, driverId: string, reason: string | null = null) {
    const command = { type: 'AssignDriver', rideId, driverId, actor: operator, reason, reply: null };
    await this.send(topics.ridesInbox, command as never);
  }

  async drive(type: 'MarkArrived' | 'StartRide' | 'CompleteRide', rideId: string, driverId: string) {
    const command = { type, rideId, actor: asDriver(driverId), fare: null, reply: null, reason: null };
    await this.send(topics.ridesInbox, command as never);
  }

  async close() {
    await this.scheduler?.close();
    await this.stage.close();
  }
}

export async function recordedCity(settings: unknown = {}, topologies?: readonly Topology[]) {
  const clock = new VirtualClock(startMs);
  const city = new RecordedCity(await openScratchStage(parseSettings(settings), layout, clock.now), clock);
  onTestFinished(() => city.close());
  await city.restart(topologies);
  return city;
}

/** After 130 s of heartbeats, `near` declines a ride and `far` takes it. The log ends at 08:04:30. */
export async function cityWithRide({ near = 'near', far = 'far', rider = 'rider' } = {}) {
  const city = await recordedCity();
  await city.addDriver(near, north(200));
  await city.addDriver(far, north(900));
  await city.wait(130);
  const rideId = await city.request(rider);
  await city.wait(3);
  await city.answer(near, 'DeclineOffer');
  await city.wait(2);
  await city.answer(far, 'AcceptOffer');
  await city.wait(60);
  await city.drive('StartRide', rideId, far);
  await city.wait(60);
  await city.drive('CompleteRide', rideId, far);
  await city.wait(15);
  return { city, rideId, recording: city.recording };
}

/** The log as it would be had its records been changed, removed or doubled. */
export function altered(log: Log, alter: (record: LogRecord) => LogRecord | LogRecord[]): Log {
  return overriding(log, {
    openReader(from) {
      const reader = log.openReader(from);
      const poll = async (waitMs: number) =>
        (await reader.poll(waitMs)).map((batch) => ({ ...batch, records: batch.records.flatMap(alter) }));
      return overriding(reader, { poll });
    },
  });
}

/** The recording as it would be had one topic's messages been otherwise. */
export function rewritten<M extends { type: string }>(
  recording: RecordedCity['recording'],
  topic: TopicDefinition<M>,
  rewrite: (message: M) => M,
) {
  const { codec } = recording;
  const log = altered(recording.log, (record) =>
    record.topic === topic.name
      ? { ...record, value: codec.encode(rewrite(codec.decode(topic, record.value))) }
      : record,
  );
  return { ...recording, log };
}

/** The built-in topologies, with one handler replaced by another that is given the real one. */
export function withHandler<M, Ctx = never>(
  type: string,
  handle: (message: M, real: (message: M) => void, ctx: Ctx) => void,
): Topology[] {
  return Object.values(builtIn).map((topology) => {
    const real = topology.handlers.get(type);
    if (!real) return topology;
    const replaced = (message: never, ctx: never) =>
      handle(message, (given) => real(given as never, ctx), ctx);
    return { ...topology, handlers: new Map(topology.handlers).set(type, replaced) };
  });
}
