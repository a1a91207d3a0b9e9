import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Behaviour } from '../../../replay/simulator/world/scenario.js';
import { InputError } from '../../../schemas/input-error.js';
import { addTripOptions, type TripFlags } from '../../trip-options.js';

export interface SimulateFlags extends TripFlags, Behaviour {
  readonly trips?: string;
  readonly drivers: number;
  readonly seed: string;
  readonly settings?: string;
  readonly maps?: string;
  readonly ridesOut?: string;
  readonly json?: boolean;
  readonly hours?: number;
  readonly requestsPerHour?: number;
  readonly dataDir?: string;
  readonly retentionDays?: number;
  readonly partitions: number;
  readonly url?: string;
  readonly jwtSecret?: string;
  readonly speed?: number;
}

export function numberFlag(
  min: number,
  max: number,
  kind: 'number' | 'whole number' = 'number',
): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (value >= min && value <= max && (kind === 'number' || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Give a ${kind} from ${min} to ${max}.`);
  };
}

export const maxRetentionDays = 3650;
export const driversFlag = numberFlag(0, 200_000, 'whole number');
const requestsPerHourFlag = numberFlag(0.001, 10_000_000);
const speedFlag = numberFlag(0.1, 1000);

export function addSimulateFlags(command: Command): Command {
  const rate = numberFlag(0, 1);
  const delay = numberFlag(0, 3600);
  return addTripOptions(
    command.option('--trips <file>', 'recorded trips, as CSV or gzip; without it, demand is generated'),
  )
    .option('--drivers <n>', 'cars in the fleet', driversFlag, 100)
    .option('--seed <text>', 'the same seed gives the same run', '1')
    .option('--settings <file>', 'the business rules, as JSON or YAML')
    .option('--maps <list>', 'street maps from `map build`, on which the cars then drive')
    .option('--rides-out <file>', 'write a JSON line for each request')
    .option('--json', 'print the report as JSON')
    .optionsGroup('Generated demand:')
    .addOption(
      new Option('--hours <n>', 'how long requests keep coming (default: 1)')
        .argParser(numberFlag(0.0001, 10_000))
        .conflicts(['trips', 'to']),
    )
    .addOption(
      new Option('--requests-per-hour <n>', 'their rate (default: 4 for each driver)')
        .argParser(requestsPerHourFlag)
        .conflicts('trips'),
    )
    .optionsGroup('Imperfect people:')
    .option('--decline-rate <share>', 'offers that drivers decline', rate, 0)
    .option('--ignore-rate <share>', 'offers that drivers let expire', rate, 0)
    .option('--answer-delay-seconds <n>', 'mean time to answer an offer', delay, 0)
    .option('--boarding-delay-seconds <n>', 'mean time from arrival to pickup', delay, 0)
    .option('--rider-cancel-rate <share>', 'riders who cancel within 2 minutes, unless picked up', rate, 0)
    .option('--driver-cancel-rate <share>', 'accepted rides that the driver gives up', rate, 0)
    .option('--follow-rate <share>', 'suggestions to move that drivers follow', rate, 1)
    .option('--gps-noise-meters <n>', 'standard deviation of each fix', numberFlag(0, 1000), 0)
    .optionsGroup('In virtual time:')
    .addOption(
      new Option('--data-dir <dir>', 'keep the log here, for replay, tail and serve').conflicts('url'),
    )
    .option(
      '--retention-days <n>',
      'how much of that log to keep (default: all)',
      numberFlag(0.01, maxRetentionDays),
    )
    .addOption(
      new Option('--partitions <n>', 'of each topic')
        .argParser(numberFlag(1, 64, 'whole number'))
        .default(4)
        .conflicts('url'),
    )
    .optionsGroup('Against a live server:')
    .option('--url <url>', 'drive this server over HTTP and WebSocket')
    .option('--jwt-secret <secret>', "signs the fleet's tokens (default: HAILSTREAM_JWT_SECRET)")
    .option('--speed <factor>', 'simulated seconds in a real one (default: 1)', speedFlag);
}

/** What commander's own checks cannot say. */
export function refuseContradictions(flags: SimulateFlags): void {
  if (flags.declineRate + flags.ignoreRate > 1) {
    throw new InputError('--decline-rate and --ignore-rate must not add up to more than 1.');
  }
  if (flags.url === undefined && (flags.speed ?? flags.jwtSecret) !== undefined) {
    throw new InputError('--speed and --jwt-secret are for a live server, and need --url.');
  }
  if (flags.dataDir === undefined && flags.retentionDays !== undefined) {
    throw new InputError('--retention-days is for a kept log, and needs --data-dir.');
  }
  if (flags.trips === undefined && (flags.columns ?? flags.dateOrder) !== undefined) {
    throw new InputError('--columns and --date-order describe a file, and need --trips.');
  }
  if (flags.trips === undefined && flags.to && !flags.from) {
    throw new InputError('Generated demand needs --from to go with --to. Or pass --hours.');
  }
}
