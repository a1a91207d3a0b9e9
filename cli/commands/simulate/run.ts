import { DateTime } from 'luxon';
import { driveServer } from '../../../replay/simulator/live/drive-server.js';
import type { SimulationReport } from '../../../replay/simulator/report.js';
import { simulate } from '../../../replay/simulator/virtual/simulate.js';
import type { WorldOptions } from '../../../replay/simulator/world/world.js';
import { defaultSettings, type Settings } from '../../../schemas/settings.js';
import { defaultShardResolution } from '../../../topologies/settings.js';
import { readSettingsFile } from '../../config/document.js';
import { type MapFile, readMapFiles } from '../../maps.js';
import { printJson, printText, startProgress } from '../../output.js';
import { untilSignalled } from '../../signals.js';
import { openDemand } from './demand.js';
import { maxRetentionDays, refuseContradictions, type SimulateFlags } from './flags.js';
import { openKeptStage, refuseUsedFolder } from './kept-stage.js';
import { type FullReport, reportText } from './report-text.js';
import { RidesFile } from './rides-file.js';
import { reachServer } from './server.js';

export async function runSimulation(flags: SimulateFlags): Promise<void> {
  refuseContradictions(flags);
  if (flags.dataDir !== undefined) refuseUsedFolder(flags.dataDir);
  const fromFile = flags.settings === undefined ? undefined : await readSettingsFile(flags.settings);
  const server = flags.url === undefined ? undefined : await reachServer(flags.url, flags);
  const settings = fromFile ?? server?.settings ?? defaultSettings;
  const maps = await readMapFiles(flags.maps);
  const streets = maps.map(({ map }) => map);
  const demand = await openDemand(flags, settings, streets);
  const { scenario, counts } = demand;
  const progress = startProgress('Simulating');
  const interruption = new AbortController();
  void untilSignalled().then(() => interruption.abort(new Error('The simulation was interrupted.')));
  let rides: RidesFile | undefined;
  let report: SimulationReport;
  try {
    if (flags.ridesOut !== undefined)
      rides = new RidesFile(flags.ridesOut, scenario.zone, [
        flags.trips,
        flags.settings,
        ...(flags.maps?.split(',') ?? []),
      ]);
    const world: WorldOptions = {
      scenario,
      streets,
      seed: flags.seed,
      behaviour: flags,
      signal: interruption.signal,
      onOutcome: (outcome) => rides?.add(outcome),
      onProgress({ nowMs, ended, open }) {
        const time = DateTime.fromMillis(nowMs, { zone: scenario.zone }).toFormat('yyyy-MM-dd HH:mm');
        progress.update(ended / counts.trips, `${time}, ${ended} ended, ${open} under way`);
      },
    };
    report = await (server
      ? driveServer({ ...world, ...server.live })
      : inVirtualTime(world, flags, settings, maps));
  } finally {
    progress.finish();
    rides?.close();
    demand.close();
  }
  const rows = Object.values(counts.skipped).reduce((sum, skipped) => sum + skipped, report.requested);
  const full: FullReport = { rows, skipped: counts.skipped, ...report };
  if (flags.json) printJson(full);
  else printText(reportText(full, flags.trips !== undefined));
}

async function inVirtualTime(
  world: WorldOptions,
  flags: SimulateFlags,
  settings: Settings,
  maps: readonly MapFile[],
): Promise<SimulationReport> {
  const { dataDir, partitions, retentionDays = maxRetentionDays } = flags;
  const startedAtMs = performance.now();
  const { report, activeMs } = await simulate({
    ...world,
    settings,
    maps: world.streets,
    partitions,
    shardResolution: defaultShardResolution,
    openStage:
      dataDir === undefined
        ? undefined
        : (now) => openKeptStage({ dataDir, partitions, retentionDays }, settings, maps, now),
  });
  // On standard error, since it differs from run to run and the report does not.
  const tookMs = performance.now() - startedAtMs;
  const pace = `${(activeMs / 3_600_000).toFixed(1)} h of rides in ${(tookMs / 1000).toFixed(1)} s`;
  process.stderr.write(
    `${process.stderr.isTTY ? '\r\x1b[K' : ''}Simulated ${pace}, ${Math.round(activeMs / tookMs)} times real time.\n`,
  );
  return report;
}
