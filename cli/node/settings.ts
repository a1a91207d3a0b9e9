import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { publishSettings, readSettings } from '../../api/settings/publish.js';
import { defaultSettings, type Settings } from '../../schemas/settings.js';
import type { Logger } from '../../streams/logger.js';
import type { Storage } from '../storage/storage.js';

/** Those that the first release did not have. */
const laterRules: readonly string[] = [
  'bookingGraceSeconds',
  'reofferAfterSeconds',
  'silentDriverSeconds',
  'redispatchSilentDrivers',
  'noShow',
] satisfies (keyof Settings)[];

/** A later rule counts only if the file changes it, or an upgrade would make every file look new. */
function digestOf(settings: Settings): string {
  const counted = Object.entries(settings).filter(
    ([name, value]) =>
      !laterRules.includes(name) || !isDeepStrictEqual(value, defaultSettings[name as keyof Settings]),
  );
  return createHash('sha256')
    .update(JSON.stringify(Object.fromEntries(counted)))
    .digest('hex');
}

/** A file is applied only when it differs from the file last applied, so a restart keeps a live change. */
export async function applySettings(
  storage: Storage,
  fromFile: Settings | null,
  logger: Logger,
): Promise<void> {
  const current = await readSettings(storage);
  const file = fromFile ? { fileDigest: digestOf(fromFile) } : undefined;
  if (current && (!file || file.fileDigest === current.fileDigest)) return;
  const { version } = await publishSettings(storage, fromFile ?? defaultSettings, file);
  logger.info({ version }, fromFile ? 'applied the settings file' : 'applied the default settings');
}
