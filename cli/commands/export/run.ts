import { open, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type RideStatus, rideStatuses } from '../../../schemas/entities.js';
import { InputError } from '../../../schemas/input-error.js';
import type { TimeField } from '../../../state/views/views.js';
import type { ConfigFlags } from '../../config/flags.js';
import { loadConfig } from '../../config/load.js';
import { parseTime } from '../../config/time.js';
import { csvWriter, rowOf } from './csv.js';
import { type Filter, type ReadPage, withRidePages } from './sources.js';

export interface ExportFlags extends ConfigFlags {
  readonly from?: string;
  readonly to?: string;
  readonly timeField?: TimeField;
  readonly status?: string;
  readonly out?: string;
  readonly url?: string;
}

function statusesIn(list: string): RideStatus[] {
  return list.split(',').map((name) => {
    const status = rideStatuses.find((each) => each === name.trim());
    if (!status)
      throw new InputError(`--status must list some of ${rideStatuses.join(', ')}, not "${name}".`);
    return status;
  });
}

/** A bill made from half a file would be wrong without anyone knowing, so a failure leaves the old file. */
async function writeWhole(path: string, write: (file: Writable) => Promise<void>): Promise<void> {
  const existing = await stat(path).catch(() => null);
  if (existing && !existing.isFile()) throw new InputError(`--out ${path} is not a plain file.`);
  const draftPath = `${path}.${process.pid}.part`;
  const draft = await open(draftPath, 'w', 0o600).catch((error: Error) => {
    throw new InputError(`--out ${path} cannot be written: ${error.message}`);
  });
  try {
    await write(draft.createWriteStream());
    await rename(draftPath, path);
  } finally {
    await draft.close();
    await rm(draftPath, { force: true });
  }
}

export async function exportRides(flags: ExportFlags): Promise<void> {
  const statuses = flags.status === undefined ? null : statusesIn(flags.status);
  const filter: Filter = {
    // Left out where it can be, for a server of the first release.
    timeField: flags.timeField === 'requestedAt' ? undefined : flags.timeField,
    fromMs: flags.from === undefined ? undefined : parseTime(flags.from, '--from'),
    toMs: flags.to === undefined ? undefined : parseTime(flags.to, '--to'),
    status: statuses?.length === 1 ? statuses[0] : undefined,
  };
  if ((filter.fromMs ?? -Infinity) >= (filter.toMs ?? Infinity))
    throw new InputError('--from must be before --to, which is not included.');
  let count = 0;

  async function* rows(readPage: ReadPage): AsyncGenerator<unknown[]> {
    let cursor: string | undefined;
    do {
      const { items, nextCursor } = await readPage(filter, cursor);
      const wanted = items.filter(({ status }) => statuses?.includes(status) ?? true);
      count += wanted.length;
      yield* wanted.map(rowOf);
      cursor = nextCursor ?? undefined;
    } while (cursor !== undefined);
  }

  await withRidePages(await loadConfig(flags), flags.url, (readPage) =>
    flags.out === undefined
      ? pipeline(rows(readPage), csvWriter(), process.stdout, { end: false })
      : writeWhole(flags.out, (file) => pipeline(rows(readPage), csvWriter(), file)),
  );
  process.stderr.write(`Exported ${count} ${count === 1 ? 'ride' : 'rides'}.\n`);
}
