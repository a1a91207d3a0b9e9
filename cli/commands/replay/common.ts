import type { Command } from 'commander';
import type { OnProgress, TimeWindow } from '../../../replay/engine/recording.js';
import { printable } from '../../../replay/text.js';
import { InputError } from '../../../schemas/input-error.js';
import { addStorageFlags, type ConfigFlags } from '../../config/flags.js';
import { loadConfig } from '../../config/load.js';
import { parseTime } from '../../config/time.js';
import { printLine, startProgress } from '../../output.js';
import { type Storage, withStorage } from '../../storage/storage.js';
import { codeVersion } from '../../version.js';

export interface ReportFlags extends ConfigFlags {
  readonly from?: string;
  readonly to?: string;
  readonly json?: boolean;
}

export function addReportFlags(command: Command): Command {
  command
    .option(
      '--from <time>',
      'Look no earlier than this ISO 8601 time. It is in UTC unless it names an offset.',
    )
    .option('--to <time>', 'Look only before this time.')
    .option('--json', 'Print one JSON value.');
  return addStorageFlags(command);
}

export function windowOf({ from, to }: ReportFlags): TimeWindow {
  const fromMs = from === undefined ? undefined : parseTime(from, '--from');
  const toMs = to === undefined ? undefined : parseTime(to, '--to');
  if ((fromMs ?? -Infinity) >= (toMs ?? Infinity)) throw new InputError('--from must be earlier than --to.');
  return { fromMs, toMs };
}

/** Runs `work` on the log that the flags name, showing its progress if it takes a while. */
export async function onLog<T>(
  flags: ConfigFlags,
  label: string,
  work: (storage: Storage & { readonly codeVersion: string }, onProgress: OnProgress) => Promise<T>,
): Promise<T> {
  return withStorage(await loadConfig(flags), async (storage) => {
    const progress = startProgress(label);
    try {
      return await work({ ...storage, codeVersion: codeVersion() }, (share) => progress.update(share));
    } finally {
      progress.finish();
    }
  });
}

export async function printLines(lines: Iterable<string>): Promise<void> {
  for (const line of lines) await printLine(printable(line));
}

/** JSON leaves some control characters as they are. Escaping them changes no value. */
export function printJsonSafely(value: unknown): Promise<void> {
  return printLines(JSON.stringify(value, null, 2).split('\n'));
}

export function printReport<T>(
  { json }: ReportFlags,
  report: T,
  linesOf: (report: T) => string[],
): Promise<void> {
  return json ? printJsonSafely(report) : printLines(linesOf(report));
}
