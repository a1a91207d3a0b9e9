import { strict as assert } from 'node:assert';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { applySettings } from '../../cli/node/settings.js';
import { prepareStorage, type Storage } from '../../cli/storage/storage.js';
import { collect, readTopic } from '../../replay/engine/recording.js';
import { explainRide } from '../../replay/ride/explain-ride.js';
import { verifyLog } from '../../replay/verify/verify.js';
import { defaultSettings } from '../../schemas/settings.js';
import { topics } from '../../schemas/topics.js';
import type { CancelRide, RidesMessage } from '../../schemas/types.generated.js';
import { LevelLocalStore } from '../../state/stores/level-store.js';
import { silentLogger } from '../../streams/logger.js';
import { readRange } from '../../streams/reading.js';
import { Task, type TaskOptions } from '../../streams/task.js';
import type { Topology } from '../../streams/types.js';
import { heartbeat, operator, requestRide, setStatus } from '../../test/support/messages.js';
import { topologies } from '../../topologies/index.js';
import { afterwards, scoped } from '../harness/cleanup.js';
import { framesOf } from '../harness/inboxes.js';
import { alternate, heading, judge, ratios, show } from '../harness/report.js';
import { clusterPlace, embeddedPlace, type Place, startServers } from '../harness/servers.js';

const endedRides = 400_000;
const ridesAtOnce = 1000;
const rounds = 15;
const codeVersion = 'bench';
const pickup = { lat: 40.758, lng: -73.9855 };

/** A deployment of one partition, whose tasks are started and stepped by hand. */
class SteppedDeployment {
  private riders = 0;

  private constructor(
    private readonly storage: Storage,
    private readonly folder: string,
  ) {}

  static async open({ config }: Place): Promise<SteppedDeployment> {
    const storage = await prepareStorage({ ...config, partitions: 1 }, silentLogger);
    afterwards(() => storage.log.close());
    await applySettings(storage, defaultSettings, silentLogger);
    return new SteppedDeployment(storage, config.dataDir);
  }

  /** Requests and cancels that many rides. Their demand is muted, since no `cells` task runs meanwhile. */
  async age(count: number): Promise<void> {
    const mutedTopics = new Set([topics.cellsInbox.name]);
    const task = await this.start(topologies.rides, { mutedTopics, snapshotEveryMs: 60_000 });
    for (let done = 0; done < count; done += ridesAtOnce) {
      await this.cancel(task, await this.request(task, ridesAtOnce));
      // A day passes in minutes here. At its real pace, a snapshot is over before many more rides have ended.
      while (task.dueAtMs <= Date.now()) await task.step(0);
    }
    await task.close();
  }

  /** From nothing to the commit of a request that was waiting, in milliseconds. */
  async timeStart(): Promise<number> {
    const from = await this.eventsEnd();
    await this.send([requestRide(`rider-${this.riders++}`, pickup)]);
    const began = performance.now();
    const task = await this.start(topologies.rides);
    const { position } = task;
    while (task.position === position) await task.step(100);
    const tookMs = performance.now() - began;
    await this.cancel(task, await this.ridesSince(from, 1));
    // LevelDB drops a compaction at a close, so starts with no run between them would pile these up.
    await sleep(1000);
    await task.close();
    return tookMs;
  }

  /** Starts all three tasks, and has a ride offered to a new car. Gives the ride's id. */
  async offerRide(driverId: string): Promise<string> {
    const { log, codec } = this.storage;
    const tasks = await Promise.all(Object.values(topologies).map((topology) => this.start(topology)));
    const settle = async (): Promise<void> => {
      for (let turn = 0; turn < 15; turn++) await Promise.all(tasks.map((task) => task.step(100)));
      await Promise.all(tasks.map((task) => task.flush()));
    };
    await log.append([codec.record(topics.driversInbox, setStatus(driverId, 'available'), 1)]);
    await log.append(framesOf(this.storage, [heartbeat(driverId, pickup)], 1));
    await settle();
    const from = await this.eventsEnd();
    await this.send([requestRide(`rider-${this.riders++}`, pickup)]);
    await settle();
    await Promise.all(tasks.map((task) => task.close()));
    return (await this.ridesSince(from, 1))[0] as string;
  }

  /** Throws unless replay explains a ride from each side of a start, and agrees with both. */
  async checkReplay(): Promise<void> {
    const recording = { ...this.storage, codeVersion };
    const fromMs = Date.now();
    const rideIds = [await this.offerRide('before'), await this.offerRide('after')];
    const offers = await collect(readTopic(recording, topics.dispatchEvents, {}));
    for (const id of rideIds) {
      const offered = offers.find(({ message }) => message.offer.rideId === id)?.message.offer.driverId;
      const { rounds: replayed, notes } = await explainRide(recording, id);
      assert.ok(offered, `${id} was never offered.`);
      assert.deepEqual([replayed[0]?.driverId, notes], [offered, []]);
    }
    const { records, divergences, skippedOffsets } = await verifyLog({ ...recording, fromMs });
    assert.deepEqual([records > 0, divergences, skippedOffsets], [true, 0, 0]);
  }

  private start(topology: Topology, more: Partial<TaskOptions> = {}): Promise<Task> {
    const openStore = (name: string): Promise<LevelLocalStore> =>
      LevelLocalStore.open(join(this.folder, 'tasks', name));
    const deadLetterTopic = topics.deadLetters.name;
    return Task.start({
      ...this.storage,
      topology,
      partition: 0,
      codeVersion,
      deadLetterTopic,
      openStore,
      now: Date.now,
      ...more,
    });
  }

  private async send(messages: readonly RidesMessage[]): Promise<void> {
    const { log, codec } = this.storage;
    await log.append(messages.map((message) => codec.record(topics.ridesInbox, message, 1)));
  }

  private async drain(task: Task): Promise<void> {
    const { end } = await this.storage.log.bounds(topics.ridesInbox.name, 0);
    while (task.position < end) await task.step(100);
    await task.flush();
  }

  private async request(task: Task, count: number): Promise<string[]> {
    const from = await this.eventsEnd();
    await this.send(Array.from({ length: count }, () => requestRide(`rider-${this.riders++}`, pickup)));
    await this.drain(task);
    return this.ridesSince(from, count);
  }

  private async cancel(task: Task, rideIds: readonly string[]): Promise<void> {
    const cancel = {
      type: 'CancelRide',
      reply: null,
      actor: operator,
      reason: null,
      key: null,
      ifVersion: null,
    } as const;
    await this.send(rideIds.map((rideId): CancelRide => ({ ...cancel, rideId })));
    await this.drain(task);
  }

  private async eventsEnd(): Promise<number> {
    return (await this.storage.log.bounds(topics.rideEvents.name, 0)).end;
  }

  private async ridesSince(offset: number, count: number): Promise<string[]> {
    const { log, codec } = this.storage;
    const from = { topic: topics.rideEvents.name, partition: 0, offset };
    const batches = await collect(readRange(log, from, await this.eventsEnd()));
    const events = batches.flatMap(({ records }) =>
      records.map(({ value }) => codec.decode(topics.rideEvents, value)),
    );
    const rideIds = events.flatMap(({ cause, ride }) => (cause === 'requested' ? ride.id : []));
    assert.equal(rideIds.length, count, 'Not every request became a ride.');
    return rideIds;
  }
}

async function compare(label: string, newPlace: () => Promise<Place>): Promise<void> {
  heading(`From a start to the first commit of input, ${label}`);
  const [empty, aged] = [
    await SteppedDeployment.open(await newPlace()),
    await SteppedDeployment.open(await newPlace()),
  ];
  await empty.age(0);
  await aged.age(endedRides);
  const sides = { empty: () => empty.timeStart(), aged: () => aged.timeStart() };
  const first = await alternate(1, sides);
  const times = await alternate(rounds, sides);
  show('no rides', times.empty, 'ms');
  show(`${endedRides.toLocaleString('en-US')} ended rides`, times.aged, 'ms');
  show('the same, straight after the last of them', first.aged, 'ms');
  judge('ratio', ratios(times.aged, times.empty), '×', { atMost: 1.5 });
  await aged.checkReplay();
}

await scoped(() => compare('embedded', embeddedPlace));
await scoped(async () => {
  const servers = await startServers('kafka', 'registry');
  await compare('on Kafka', () => clusterPlace(servers, 1));
});
