import { setTimeout as sleep } from 'node:timers/promises';
import type { SimulationReport } from '../report.js';
import { World, type WorldOptions } from '../world/world.js';
import { PacedClock } from './paced-clock.js';
import { type LiveOptions, SdkApps } from './sdk-apps.js';

export interface LiveReport extends SimulationReport {
  /** Calls that failed for good, and complaints on sockets. Losing a race for a ride is not one. */
  readonly errors: number;
  readonly errorsByCode: Readonly<Record<string, number>>;
}

export interface DriveOptions extends WorldOptions, LiveOptions {
  /** For a fleet that also serves other people, whose rides would jump with the clock. */
  readonly keepsIdleTime?: boolean;
  /** Called once the whole fleet is online. */
  readonly onReady?: () => void;
}

const stepMs = 10;

/** Plays a scenario against a running server, through the SDK. */
export async function driveServer(options: DriveOptions): Promise<LiveReport> {
  const clock = new PacedClock(options.scenario.startMs, options.speed);
  const apps = new SdkApps(options, clock, () => world);
  const world: World = new World(options, apps, clock.now);
  try {
    world.agenda.runDue();
    void apps.ready().then(() => {
      clock.start();
      if (!options.signal?.aborted) options.onReady?.();
    });
    while (!world.isOver) {
      if (world.riders.openCount === 0 && !options.keepsIdleTime) clock.skipTo(world.agenda.nextAtMs);
      world.agenda.runDue();
      world.tellProgress();
      await sleep(stepMs);
      options.signal?.throwIfAborted();
      apps.tally.throwIfFatal();
    }
    return { ...world.report(), ...apps.tally.report() };
  } finally {
    world.fleet.endAllShifts();
    await apps.leave();
  }
}
