import type { Command } from 'commander';
import { addConfigFlags } from '../config/flags.js';
import type { DemoFlags } from './simulate/demo-run.js';
import { driversFlag, numberFlag } from './simulate/flags.js';

export function addDemoCommand(program: Command): void {
  addConfigFlags(program.command('demo'), ['host', 'port', 'settings', 'maps'])
    .description('serve with a simulated fleet, on a made-up street plan in the shape of Manhattan')
    .option('--data-dir <dir>', 'Keeps the data here. Default: a temporary folder')
    .option('--log-level <name>', 'What to log. Default: warn')
    .option('--drivers <n>', 'Cars in the fleet.', driversFlag, 150)
    .option('--speed <factor>', 'Simulated seconds in a real one, up to 10.', numberFlag(1, 10), 8)
    .option('--seed <text>', 'Picks the cars and the riders.', '1')
    .action(async (flags: DemoFlags) => (await import('./simulate/demo-run.js')).runDemo(flags));
}
