import { setImmediate as nextTurn } from 'node:timers/promises';
import type { StreetMap } from '../../../geo/streets/street-map.js';
import { marketsOf, rankZonesOf, type Settings } from '../../../schemas/settings.js';
import { topics } from '../../../schemas/topics.js';
import { deadLetterHeaders } from '../../../streams/dead-letters.js';
import type { LogRecord, Reader } from '../../../streams/log/log.js';
import { partitionsOf, positionsAt } from '../../../streams/reading.js';
import { topologies } from '../../../topologies/index.js';
import type { SimulationReport } from '../report.js';
import { World, type WorldOptions } from '../world/world.js';
import { InboxApps } from './inbox-apps.js';
import { Scheduler, VirtualClock } from './scheduler.js';
import { SpillingStore } from './spilling-store.js';
import { type Layout, openScratchStage, type Stage } from './stage.js';

export interface SimulationOptions extends WorldOptions, Layout {
  readonly settings: Settings;
  /** Those that the engine has. */
  readonly maps?: readonly StreetMap[];
  /** Opens a log that is to be kept, on the given clock. Without it, nothing is. */
  readonly openStage?: (now: () => number) => Promise<Stage>;
}

export interface SimulationResult {
  readonly report: SimulationReport;
  /** The time simulated, without the stretches that were skipped. */
  readonly activeMs: number;
}

const heartbeatMs = 4000;
const filterSettlesMs = 60_000;
/** By then the last request has faded too far to call for a car. */
const lullMs = 3_600_000;
const instantsPerTidy = 50;
const watched = [
  topics.rideEvents,
  topics.dispatchEvents,
  topics.surgeOutputs,
  topics.suggestions,
  topics.deadLetters,
];

/** Plays a scenario against the real topologies on a virtual clock. The same options give the same result. */
export async function simulate(options: SimulationOptions): Promise<SimulationResult> {
  const clock = new VirtualClock(options.scenario.startMs);
  const stage = await (options.openStage?.(clock.now) ??
    openScratchStage(options.settings, options, clock.now, options.maps));
  let scheduler: Scheduler | undefined;
  try {
    scheduler = await Scheduler.start({
      ...stage,
      // Drivers go first, so that a cell hears of an instant's cars before its requests.
      topologies: [topologies.drivers, topologies.rides, topologies.cells],
      now: clock.now,
      deadLetterTopic: topics.deadLetters.name,
      openStore: async () => new SpillingStore(),
    });
    const partitions = await partitionsOf(
      stage.log,
      watched.map(({ name }) => name),
    );
    const events = stage.log.openReader(await positionsAt(stage.log, partitions, 'end'));
    return await new Simulation(options, clock, stage, scheduler, events).run();
  } finally {
    await scheduler?.close();
    await stage.close();
  }
}

/**
 * How near in time to a waiting rider a free car's heartbeat must be to bear on any match or price. The rest are
 * left out, unless they are to be kept, or their noise would be missed in the draws that follow, or they hold
 * a place at a rank, or a car may be sent somewhere.
 */
function relevantMs({ settings, openStage, behaviour }: SimulationOptions): number {
  if (openStage || behaviour?.gpsNoiseMeters || rankZonesOf(settings).length > 0 || repositions(settings))
    return Infinity;
  const memories = marketsOf(settings).flatMap((market) => [
    market.positionTtlSeconds,
    market.surge.windowSeconds,
  ]);
  return 1000 * Math.max(...memories) + filterSettlesMs;
}

function repositions(settings: Settings): boolean {
  return marketsOf(settings).some(({ repositioning }) => repositioning.enabled);
}

/** Meters take a fifth of a run's time, and matter only if the log is kept or a tariff charges by them. */
function needsMeters({ settings, openStage }: SimulationOptions): boolean {
  const tariffs = marketsOf(settings).flatMap((market) => Object.values(market.tariffs));
  return openStage !== undefined || tariffs.some(({ useMeter }) => useMeter);
}

class Simulation {
  private readonly apps: InboxApps;
  private readonly world: World;
  private nextBeatAtMs = -Infinity;
  private lastWaitingAtMs = -Infinity;
  private readonly relevantMs: number;
  private beats = 0;

  constructor(
    private readonly options: SimulationOptions,
    private readonly clock: VirtualClock,
    private readonly stage: Stage,
    private readonly scheduler: Scheduler,
    private readonly events: Reader,
  ) {
    this.apps = new InboxApps(
      stage,
      options.settings,
      options.maps ?? [],
      needsMeters(options),
      clock.now,
      (id) => this.world.riders.end(id, 'refused'),
    );
    this.world = new World(options, this.apps, clock.now);
    this.relevantMs = relevantMs(options);
  }

  async run(): Promise<SimulationResult> {
    const { world, scheduler } = this;
    for (let instants = 1; !world.isOver; instants++) {
      this.clock.advanceTo(Math.min(world.agenda.nextAtMs, scheduler.dueAtMs, this.beatDueAtMs));
      if (world.nextRequestAtMs <= this.clock.now()) this.lastWaitingAtMs = this.clock.now();
      world.agenda.runDue();
      if (this.beatDueAtMs <= this.clock.now()) this.beat();
      await this.exchange();
      if (instants % instantsPerTidy === 0) await this.tidy();
    }
    world.fleet.endAllShifts();
    await this.exchange();
    await scheduler.flush();
    return { report: world.report(), activeMs: this.beats * heartbeatMs };
  }

  /** The fleet is silent while there is no ride, which is how an idle stretch comes to cost nothing. Repositioning works in lulls. */
  private get beatDueAtMs(): number {
    const { riders } = this.world;
    const isLull = riders.openCount > 0 || this.clock.now() - this.lastWaitingAtMs < lullMs;
    return riders.activeCount > 0 || (isLull && repositions(this.options.settings))
      ? this.nextBeatAtMs
      : Infinity;
  }

  private beat(): void {
    const { fleet, riders, nextRequestAtMs } = this.world;
    const nowMs = this.clock.now();
    this.nextBeatAtMs = nowMs + heartbeatMs;
    if (!riders.areAllAboard) this.lastWaitingAtMs = nowMs;
    if (Math.min(nowMs - this.lastWaitingAtMs, nextRequestAtMs - nowMs) > this.relevantMs) {
      // A ride watches its car, and would take this for silence.
      return this.apps.sendHeartbeats(fleet.heartbeats('on a ride'));
    }
    this.apps.sendHeartbeats(fleet.heartbeats());
    this.beats++;
  }

  /** Sends what people did, lets the engine work, and shows them what came of it. */
  private async exchange(): Promise<void> {
    await this.apps.flush();
    await this.scheduler.settle();
    for (let batches; (batches = await this.events.poll(0)).length > 0;) {
      for (const { records } of batches) for (const record of records) this.show(record);
    }
  }

  private show({ topic, value, headers }: LogRecord): void {
    const { codec } = this.stage;
    if (topic === topics.rideEvents.name) {
      const { ride, releasedDriverId } = codec.decode(topics.rideEvents, value);
      const driverId = ride.driverId ?? releasedDriverId;
      if (driverId !== null) this.world.fleet.seeRide(driverId, ride);
      if (ride.riderId !== null) this.world.riders.seeRide(ride.riderId, ride);
    } else if (topic === topics.dispatchEvents.name) {
      const { offer } = codec.decode(topics.dispatchEvents, value);
      if (offer.driverId !== null) this.world.seeOffer(offer.driverId, offer);
    } else if (topic === topics.surgeOutputs.name) {
      this.apps.seeSurge(codec.decode(topics.surgeOutputs, value));
    } else if (topic === topics.suggestions.name) {
      const { driverId, status, suggestion } = codec.decode(topics.suggestions, value);
      this.world.fleet.seeSuggestion(driverId, status === 'suggested' ? suggestion : null);
    } else {
      throw new Error(`A task could not handle a simulated record: ${headers[deadLetterHeaders.error]}`);
    }
  }

  private async tidy(): Promise<void> {
    this.stage.tidy?.();
    this.world.tellProgress();
    // Nothing else here waits for the event loop, so without this a signal would never be heard.
    await nextTurn();
    this.options.signal?.throwIfAborted();
  }
}
