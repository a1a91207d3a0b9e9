import { existsSync } from 'node:fs';
import type { SteppedLog } from '../../../replay/simulator/virtual/scheduler.js';
import type { Stage } from '../../../replay/simulator/virtual/stage.js';
import { InputError } from '../../../schemas/input-error.js';
import type { Settings } from '../../../schemas/settings.js';
import { silentLogger } from '../../../streams/logger.js';
import { withDefaults } from '../../config/load.js';
import type { MapFile } from '../../maps.js';
import { applyMaps, applySettings } from '../../node/settings.js';
import { logFolder, prepareStorage } from '../../storage/storage.js';
import { codeVersion } from '../../version.js';

export function refuseUsedFolder(dataDir: string): void {
  if (!existsSync(logFolder(dataDir))) return;
  throw new InputError(`--data-dir ${dataDir} already has data. Name a new folder, or remove this one.`);
}

/** Makes a data folder as `serve` would, on the simulation's clock. */
export async function openKeptStage(
  folder: { readonly dataDir: string; readonly partitions: number; readonly retentionDays: number },
  settings: Settings,
  maps: readonly MapFile[],
  now: () => number,
): Promise<Stage> {
  const storage = await prepareStorage(withDefaults(folder), silentLogger, { now, sync: false });
  const log = storage.log as SteppedLog & { cleanUp(): Promise<void> };
  try {
    await applySettings(storage, settings, silentLogger);
    await applyMaps(storage, maps, silentLogger);
    // The log cleans up by the real clock, and hours may have been simulated since it last did.
    const close = (): Promise<void> => log.cleanUp().finally(() => log.close());
    return { ...storage, log, codeVersion: codeVersion(), close };
  } catch (error) {
    await log.close();
    throw error;
  }
}
