// A cell hears only of available cars, so it cannot say why a nearer one did not come. The drivers' events can.
import { distanceMeters } from '../../geo/distance.js';
import { topics } from '../../schemas/topics.js';
import type { Driver, DriverEvent, HeartbeatEvent } from '../../schemas/types.generated.js';
import type { LogRecord } from '../../streams/log/log.js';
import { clockSlackMs, readMessages, type Recording } from '../engine/recording.js';
import type { Reason, Round, WeighedCar } from './story.js';

export interface LastKnownState {
  readonly status: Driver['status'];
  readonly rideId: string | null;
  readonly position: Driver['position'];
}

/** A car that has been silent for longer is not looked for. */
const lookBackMs = 90_000;
const listedPerRound = 8;

export function stateAfter(
  event: HeartbeatEvent | DriverEvent,
  before: LastKnownState | undefined,
): LastKnownState {
  if (event.type === 'DriverEvent') {
    const { status, rideId, offer, position } = event.driver;
    return {
      status,
      rideId: rideId ?? offer?.rideId ?? null,
      position: position ?? before?.position ?? null,
    };
  }
  const { status, filtered, seenAt, heading } = event;
  const position = filtered && { lat: filtered.lat, lng: filtered.lng, at: seenAt ?? event.at, heading };
  return {
    status,
    rideId: event.rideId ?? (status === 'offered' ? (before?.rideId ?? null) : null),
    position,
  };
}

/** One partition's heartbeats and status changes, in order of the task's clock. Of a tie, the change is last. */
export async function* driverNews(
  recording: Recording,
  partition: number,
  fromMs: number,
  toMs: number,
  onlyDriverId?: string,
): AsyncGenerator<HeartbeatEvent | DriverEvent> {
  const isWanted = ({ key }: LogRecord): boolean => onlyDriverId === undefined || key === onlyDriverId;
  const changes = readMessages(recording, topics.driverEvents, partition, { fromMs, toMs }, isWanted);
  try {
    let change = await changes.next();
    for await (const { message } of readMessages(
      recording,
      topics.heartbeats,
      partition,
      { fromMs, toMs },
      isWanted,
    )) {
      for (; !change.done && change.value.message.at < message.at; change = await changes.next())
        yield change.value.message;
      yield message;
    }
    for (; !change.done; change = await changes.next()) yield change.value.message;
  } finally {
    await changes.return(undefined);
  }
}

/** Gathers one round's cars that the matcher did not see. */
class UnseenCars {
  readonly atMs: number;
  private readonly weighedIds: ReadonlySet<string>;
  private readonly radiusMeters: number;
  private readonly counts: Partial<Record<Reason, number>> = {};
  private nearest: WeighedCar[] = [];

  constructor(private readonly round: Round) {
    this.atMs = Date.parse(round.at);
    this.weighedIds = new Set(round.cars.map(({ driverId }) => driverId));
    const chosen = round.cars.find(({ outcome }) => outcome === 'chosen');
    this.radiusMeters = chosen?.pickupMeters ?? round.settings.matching.maxPickupMeters;
  }

  collect(states: ReadonlyMap<string, LastKnownState>): void {
    for (const [driverId, { status, rideId, position }] of states) {
      if (!position || this.weighedIds.has(driverId)) continue;
      const positionAgeMs = this.atMs - position.at;
      const isStale = positionAgeMs > this.round.settings.positionTtlSeconds * 1000;
      if (positionAgeMs > lookBackMs || (status === 'available' && !isStale)) continue;
      const pickupMeters = distanceMeters(position, this.round.pickup);
      if (pickupMeters > this.radiusMeters) continue;
      const outcome = status === 'available' ? 'stale' : status;
      this.counts[outcome] = (this.counts[outcome] ?? 0) + 1;
      const { lat, lng } = position;
      this.nearest.push({
        driverId,
        lat,
        lng,
        outcome,
        otherRideId: rideId,
        pickupMeters,
        positionAgeMs,
        cost: null,
      });
    }
    this.nearest = this.nearest.sort(nearestFirst).slice(0, listedPerRound);
  }

  get result(): Round {
    const cars = [...this.round.cars, ...this.nearest].sort(nearestFirst);
    return { ...this.round, cars, unavailableNearer: this.counts };
  }
}

const nearestFirst = (a: WeighedCar, b: WeighedCar): number => a.pickupMeters - b.pickupMeters;

/** Adds to each round the nearer cars that were busy, offered another ride, offline or long silent. */
export async function withBystanders(recording: Recording, rounds: readonly Round[]): Promise<Round[]> {
  const searches = rounds.map((round) => new UnseenCars(round));
  // Rounds that lie close together share one reading.
  const groups: UnseenCars[][] = [];
  for (const search of searches) {
    const group = groups.at(-1);
    if (group && search.atMs - (group.at(-1)?.atMs ?? 0) < lookBackMs) group.push(search);
    else groups.push([search]);
  }
  for (const group of groups) {
    const [fromMs, toMs] = [(group[0]?.atMs ?? 0) - lookBackMs, (group.at(-1)?.atMs ?? 0) + clockSlackMs];
    for (let partition = 0; partition < recording.partitions; partition++) {
      const states = new Map<string, LastKnownState>();
      const waiting = group.toReversed();
      for await (const event of driverNews(recording, partition, fromMs, toMs)) {
        while ((waiting.at(-1)?.atMs ?? Infinity) < event.at) waiting.pop()?.collect(states);
        if (waiting.length === 0) break;
        const driverId = event.type === 'DriverEvent' ? event.driver.id : event.driverId;
        states.set(driverId, stateAfter(event, states.get(driverId)));
      }
      for (const search of waiting) search.collect(states);
    }
  }
  return searches.map(({ result }) => result);
}
