import { type Command, Option } from 'commander';
import { timeFields } from '../../state/views/views.js';
import { addStorageFlags } from '../config/flags.js';
import type { ExportFlags } from './export/run.js';

export function addExportCommand(program: Command): void {
  const rides = program
    .command('export')
    .description('write records out for other systems')
    .command('rides')
    .description('write rides as CSV for billing, newest first')
    .option('--from <time>', 'Rides at or after this time. UTC, unless it names an offset.')
    .option('--to <time>', 'Rides before this time.')
    .addOption(
      new Option('--time-field <name>', 'Which time --from and --to bound. Rides without it are left out.')
        .choices(timeFields)
        .default('requestedAt'),
    )
    .option('--status <list>', 'Only these statuses, such as completed,no_show.')
    .option('--out <file>', 'Appears only once it is whole. Default: standard output')
    .option('--url <url>', "Read through this server's API, with HAILSTREAM_TOKEN or the server's secret.");
  addStorageFlags(rides).action(async (flags: ExportFlags) =>
    (await import('./export/run.js')).exportRides(flags),
  );
}
