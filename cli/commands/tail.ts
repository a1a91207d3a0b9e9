import type { Command } from 'commander';
import type { TimeWindow } from '../../replay/engine/recording.js';
import { InputError } from '../../schemas/input-error.js';
import { isoTime } from '../../schemas/presentation.js';
import { catalogue } from '../../schemas/topics.js';
import { errorText } from '../../streams/dead-letters.js';
import type { LogRecord, Position } from '../../streams/log/log.js';
import { partitionsOf, positionsAt, readMerged } from '../../streams/reading.js';
import { addStorageFlags, type ConfigFlags } from '../config/flags.js';
import { loadConfig } from '../config/load.js';
import { printLine } from '../output.js';
import { untilSignalled } from '../signals.js';
import { type Storage, withStorage } from '../storage/storage.js';
import { windowOf } from './replay/common.js';

interface TailFlags extends ConfigFlags {
  readonly fromStart?: boolean;
  readonly follow?: boolean;
  readonly from?: string;
  readonly to?: string;
}

const lastRecords = 10;
/** Markers and aborted records take offsets too, so the last records lie further back than their count. */
const lookBackOffsets = 100;

export function addTailCommand(program: Command): void {
  const command = program
    .command('tail <topic>')
    .description(`print a topic as JSON lines: its last ${lastRecords} records, unless told otherwise`)
    .option('--from-start', 'Begin with the oldest record kept.')
    .option('--from <time>', 'Begin at this ISO 8601 time. It is in UTC unless it names an offset.')
    .option('--to <time>', 'Stop before this time. Without --from, begin with the oldest record kept.')
    .option('--follow', 'Print records as they come, until interrupted.');
  addStorageFlags(command).action(async (topic: string, flags: TailFlags) => {
    const window = checkedWindow(flags);
    await withStorage(await loadConfig(flags), (storage) => tail(storage, topic, flags, window));
  });
}

function checkedWindow(flags: TailFlags): TimeWindow {
  if (flags.fromStart && flags.from !== undefined)
    throw new InputError('--from and --from-start both say where to begin. Give one of them.');
  if (flags.follow && flags.to !== undefined)
    throw new InputError('--follow goes on until interrupted, and --to stops at a time. Give one of them.');
  return windowOf(flags);
}

async function contentOf({ codec }: Storage, record: LogRecord): Promise<object> {
  const topic = catalogue.find(({ name }) => name === record.topic);
  if (record.value === null) return { value: null };
  const raw = { value: null, base64: record.value.toString('base64') };
  if (!topic?.types.length) return raw;
  await codec.prepare([record]);
  try {
    return { value: codec.decode(topic, record.value) };
  } catch (error) {
    return { ...raw, error: errorText(error) };
  }
}

async function print(storage: Storage, record: LogRecord): Promise<void> {
  const { topic, partition, offset, key, headers } = record;
  const line = { topic, partition, offset, time: isoTime(record.timeMs), key, headers };
  await printLine(JSON.stringify({ ...line, ...(await contentOf(storage, record)) }));
}

async function follow(storage: Storage, from: Position[], fromMs: number): Promise<void> {
  const reader = storage.log.openReader(from);
  const interrupted = new AbortController();
  void untilSignalled().then(() => (interrupted.abort(), reader.close()));
  while (!interrupted.signal.aborted) {
    for (const { records } of await reader.poll(1000))
      for (const record of records) if (record.timeMs >= fromMs) await print(storage, record);
  }
}

async function tail(storage: Storage, topic: string, flags: TailFlags, window: TimeWindow): Promise<void> {
  const { log } = storage;
  const partitions = /^[\w.-]+$/.test(topic) ? await partitionsOf(log, [topic]) : [];
  if (partitions.length === 0) {
    const names = catalogue.filter(({ isPublic }) => isPublic).map(({ name }) => name);
    throw new InputError(`There is no topic "${topic}". The public ones are ${names.join(', ')}.`);
  }
  // A seek may land early, and --from may be yet to come, so each record's time is checked as well.
  const { fromMs = -Infinity, toMs = Infinity } = window;
  const where = window.fromMs ?? (flags.follow && !flags.fromStart ? 'end' : 'start');
  const starts = await positionsAt(log, partitions, where);
  if (flags.follow) return follow(storage, starts, fromMs);
  if (flags.fromStart || flags.from !== undefined || flags.to !== undefined) {
    for await (const record of readMerged(log, starts)) {
      if (record.timeMs >= toMs) break;
      if (record.timeMs >= fromMs) await print(storage, record);
    }
    return;
  }
  const ends = await positionsAt(log, partitions, 'end');
  const from = starts.map((start, at) => ({
    ...start,
    offset: Math.max(start.offset, (ends[at]?.offset ?? 0) - lookBackOffsets),
  }));
  const recent: LogRecord[] = [];
  for await (const record of readMerged(log, from)) recent.push(record);
  for (const record of recent.slice(-lastRecords)) await print(storage, record);
}
