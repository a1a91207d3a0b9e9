import { decodeMap } from '../../geo/streets/map-file.js';
import type { StreetMap } from '../../geo/streets/street-map.js';
import { topics } from '../../schemas/topics.js';
import { attach, loadAttachment, retireOthers } from '../../streams/attachments.js';
import type { Log } from '../../streams/log/log.js';
import type { LogAccess } from '../log/access.js';
import { inboxes, publishSettings, readSettings } from './publish.js';

const topic = topics.maps.name;

/** Puts these map files in force in place of any others, and says whether that was a change. */
export async function publishMaps(access: LogAccess, files: readonly Buffer[]): Promise<boolean> {
  const maps = await attach(access.log, topic, files);
  const isChange = maps.join() !== ((await readSettings(access))?.maps.join() ?? '');
  if (isChange) await publishSettings(access, null, { maps });
  // Read again, since another process may have started with other maps meanwhile.
  const inForce = (await readSettings(access))?.maps ?? [];
  const names = inboxes.map(({ name }) => name);
  await retireOthers(access.log, topic, inForce, names);
  return isChange;
}

export function loadMaps(log: Log, digests: readonly string[]): Promise<StreetMap[]> {
  return Promise.all(digests.map((digest) => loadAttachment(log, { topic, parse: decodeMap }, digest)));
}
