// One driver's status and position at any instant of a window.
import { partitionOfKey } from '../../schemas/partitioning.js';
import { topics } from '../../schemas/topics.js';
import { decodeOrNull, lastRecord, type Recording, type TimeWindow } from '../engine/recording.js';
import { driverNews, type LastKnownState, stateAfter } from '../ride/bystanders.js';

interface TimedState extends LastKnownState {
  readonly atMs: number;
}

/** Beyond this, heartbeats are thinned. Every change of status is kept. */
const maxHeartbeats = 100_000;
/** How long before the window a last heartbeat is looked for. */
const lookBackMs = 3_600_000;

const neverSeen: TimedState = { atMs: -Infinity, status: 'offline', rideId: null, position: null };

export class Whereabouts {
  /** Stands in for the car's place until it has a position. */
  readonly firstPosition: LastKnownState['position'];

  private constructor(private readonly states: readonly TimedState[]) {
    this.firstPosition = states.find(({ position }) => position)?.position ?? null;
  }

  static async read(
    recording: Recording,
    driverId: string,
    { fromMs, toMs }: Required<TimeWindow>,
  ): Promise<Whereabouts> {
    const states = [await stateBefore(recording, driverId, fromMs)];
    const stepMs = (toMs - fromMs) / maxHeartbeats;
    const partition = partitionOfKey(driverId, recording.partitions);
    for await (const event of driverNews(recording, partition, fromMs, toMs, driverId)) {
      const last = states.at(-1);
      if (event.type === 'DriverEvent' || event.at - (last?.atMs ?? 0) >= stepMs)
        states.push({ ...stateAfter(event, last), atMs: event.at });
    }
    return new Whereabouts(states);
  }

  at(atMs: number): LastKnownState {
    return this.states[this.indexAt(atMs)] ?? neverSeen;
  }

  /** The state at the start, and each one after it up to the end. */
  during(fromMs: number, toMs: number): LastKnownState[] {
    return this.states.slice(this.indexAt(fromMs), this.indexAt(toMs) + 1);
  }

  private indexAt(atMs: number): number {
    let [low, high] = [0, this.states.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.states[middle]?.atMs ?? Infinity) <= atMs) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

async function stateBefore(recording: Recording, driverId: string, toMs: number): Promise<TimedState> {
  const { log, codec, partitions } = recording;
  const partition = partitionOfKey(driverId, partitions);
  const lastIn = (topic: string, fromMs?: number): ReturnType<typeof lastRecord> =>
    lastRecord(log, { topic, partition }, ({ key }) => key === driverId, { fromMs, toMs });
  const change = await lastIn(topics.driverEvents.name);
  const beat = await lastIn(topics.heartbeats.name, Math.max(change?.timeMs ?? 0, toMs - lookBackMs));
  await codec.prepare([change, beat].flatMap((record) => record ?? []));
  const events = [
    beat && decodeOrNull(codec, topics.heartbeats, beat),
    change && decodeOrNull(codec, topics.driverEvents, change),
  ];
  return events
    .flatMap((event) => event ?? [])
    .sort((a, b) => a.at - b.at)
    .reduce((state, event) => ({ ...stateAfter(event, state), atMs: -Infinity }), neverSeen);
}
