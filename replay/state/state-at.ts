import { type DriverJson, driverJson, isoTime } from '../../schemas/presentation.js';
import type { Settings } from '../../schemas/settings.js';
import type { Demand } from '../../schemas/types.generated.js';
import type { CellsContext } from '../../topologies/cells/stores.js';
import { type DriverContext, driverRecord } from '../../topologies/drivers/state.js';
import { publicDriver } from '../../topologies/drivers/transitions.js';
import { topologies } from '../../topologies/index.js';
import {
  coverageOf,
  describeCoverage,
  describeLosses,
  describeRecomputation,
  extentOf,
  notInLog,
} from '../engine/coverage.js';
import { type OnProgress, type Recording, type TaskId, taskName, tasksOf } from '../engine/recording.js';
import { allOutputs, TaskReplay } from '../engine/task-replay.js';
import { surgeAt, type SurgeReading } from '../surge.js';

export interface OpenDemand extends Omit<Demand, 'waitingSince' | 'commitAt' | 'heldSince'> {
  readonly waitingSince: string;
  readonly commitAt: string | null;
  readonly heldSince: string | null;
}

export interface CityState {
  readonly at: string;
  readonly drivers: readonly DriverJson[];
  /** Rides that wait for a car. One that has an offer out is with that driver instead. */
  readonly demand: readonly OpenDemand[];
  readonly surge: readonly SurgeReading[];
  readonly settings: Settings;
  readonly notes: readonly string[];
}

/** An idle system writes nothing, so a time a little past the last record is still a fair question. */
const maxPastEndMs = 3_600_000;

/** What `read` makes of a task's state just after an instant. Null if no usable snapshot leads there. */
export async function taskStateAt<T>(
  recording: Recording,
  task: TaskId,
  atMs: number,
  read: (context: never) => T,
): Promise<{ value: T | null; notes: string[]; codeVersions: readonly string[] }> {
  const replay = await TaskReplay.open(recording, task, {
    fromMs: atMs + 1,
    toMs: atMs + 1,
    mutedTopics: allOutputs,
  });
  try {
    await replay.next();
    const value = replay.processor && read(replay.processor.context as never);
    return {
      value,
      notes: await describeLosses(recording, replay),
      codeVersions: replay.recordedCodeVersions,
    };
  } finally {
    await replay.close();
  }
}

function driversIn(ctx: DriverContext, atMs: number): DriverJson[] {
  const ids = new Set([...ctx.drivers.entries(), ...ctx.positions.entries()].map(([id]) => id));
  return [...ids].map((id) => driverJson(publicDriver(driverRecord(id, ctx), ctx), atMs));
}

/** Replays the drivers' and the cells' tasks from their nearest snapshots, one at a time. */
export async function stateAt(
  recording: Recording & { readonly codeVersion: string },
  atMs: number,
  onProgress?: OnProgress,
): Promise<CityState> {
  const at = isoTime(atMs);
  const extent = await extentOf(recording);
  if (!extent || atMs < extent.oldestMs || atMs > extent.newestMs + maxPastEndMs) {
    throw await notInLog(recording, `${at} is outside the log.`);
  }
  const drivers: DriverJson[][] = [];
  const demand: Demand[][] = [];
  const notes: string[] = [];
  const lost: string[] = [];
  const codeVersions: string[] = [];
  let settings: Settings | undefined;
  const tasks = tasksOf([topologies.drivers, topologies.cells], recording.partitions);
  for (const [index, task] of tasks.entries()) {
    const state = await taskStateAt(recording, task, atMs, (ctx: DriverContext & CellsContext) => {
      if (task.topology === topologies.drivers) drivers.push(driversIn(ctx, atMs));
      else demand.push(ctx.demand.entries().map(([, ride]) => ride));
      return ctx.settings.index.settings;
    });
    if (!state.value) lost.push(taskName(task));
    settings ??= state.value ?? undefined;
    notes.push(...state.notes);
    codeVersions.push(...state.codeVersions);
    onProgress?.((index + 1) / tasks.length);
  }
  if (!settings) throw await notInLog(recording, [`No usable snapshot leads to ${at}.`, ...notes].join(' '));
  notes.push(...describeRecomputation('The tasks', codeVersions, recording.codeVersion));
  if (lost.length > 0)
    notes.push(
      `This leaves out ${lost.join(', ')}: no usable snapshot leads here. ${describeCoverage(await coverageOf(recording))}`,
    );
  return {
    at,
    drivers: drivers.flat().sort((a, b) => (a.id < b.id ? -1 : 1)),
    demand: demand
      .flat()
      .sort((a, b) => a.waitingSince - b.waitingSince)
      .map((ride) => ({
        ...ride,
        waitingSince: isoTime(ride.waitingSince),
        commitAt: isoTime(ride.commitAt),
        heldSince: isoTime(ride.heldSince),
      })),
    surge: await surgeAt(recording, atMs, settings),
    settings,
    notes,
  };
}
