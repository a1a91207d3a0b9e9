import type { Command } from 'commander';
import { InputError } from '../../schemas/input-error.js';
import { EmbeddedLog } from '../../streams/log/embedded/embedded-log.js';
import { addConfigFlags, type ConfigFlags } from '../config/flags.js';
import { loadConfig } from '../config/load.js';
import { printText } from '../output.js';
import { backUp, restoreBackup } from '../storage/backup.js';
import { withStorage } from '../storage/storage.js';
import { dueBookingLines } from './due-bookings.js';

async function embeddedDataDir(flags: ConfigFlags): Promise<string> {
  const { kafka, dataDir } = await loadConfig(flags);
  if (kafka)
    throw new InputError("This is for embedded data. Back a cluster up with Kafka's and Cassandra's tools.");
  return dataDir;
}

export function addBackupCommands(program: Command): void {
  addConfigFlags(program.command('backup').requiredOption('--out <dir>', 'A new folder to write.'), [
    'dataDir',
  ])
    .description('copy embedded data, even while its server runs')
    .action(async (flags: ConfigFlags & { out: string }) => {
      const { takenAt, leftOut } = await backUp(await embeddedDataDir(flags), flags.out);
      for (const { path, problem } of leftOut)
        printText(`The queue ${path} is left out, and will be refilled from the log: ${problem}.`);
      printText(`${flags.out} holds everything acknowledged before ${takenAt}.`);
    });

  addConfigFlags(program.command('restore').requiredOption('--from <dir>', 'A folder from `backup`.'), [
    'dataDir',
  ])
    .description('check a backup, and put it in an empty data directory')
    .action(async (flags: ConfigFlags & { from: string }) => {
      const dataDir = await embeddedDataDir(flags);
      const { takenAt } = await restoreBackup(flags.from, dataDir);
      printText(`Restored the backup of ${takenAt}. Start it with: hailstream serve --data-dir ${dataDir}`);
      await withStorage(await loadConfig(flags), async (storage) => {
        // A start would doubt a long gap, go on from the backup's time, and send cars to bookings that are past.
        if (storage.log instanceof EmbeddedLog) await storage.log.followWall();
        for (const line of await dueBookingLines(storage, Date.now())) printText(line);
      });
    });
}
