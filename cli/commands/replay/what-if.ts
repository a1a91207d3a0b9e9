import { whatIf } from '../../../replay/what-if/what-if.js';
import { whatIfLines } from '../../../replay/what-if/what-if-text.js';
import { InputError } from '../../../schemas/input-error.js';
import { readSettingsFile } from '../../config/document.js';
import { readMaps } from '../../maps.js';
import { onLog, printReport, type ReportFlags, windowOf } from './common.js';

export interface WhatIfFlags extends ReportFlags {
  readonly settings?: string;
  readonly maps?: string;
  readonly seed: string;
}

export async function compare({ settings: path, maps, seed, ...flags }: WhatIfFlags): Promise<void> {
  if ((path ?? maps) === undefined)
    throw new InputError('Say what is to differ, with --settings, --maps or both.');
  const options = {
    ...windowOf(flags),
    seed,
    settings: path === undefined ? undefined : await readSettingsFile(path),
    maps: maps === undefined ? undefined : await readMaps(maps),
  };
  const comparison = await onLog(flags, 'Simulating', (storage, onProgress) =>
    whatIf({ ...storage, ...options, onProgress }),
  );
  await printReport(flags, comparison, whatIfLines);
}
