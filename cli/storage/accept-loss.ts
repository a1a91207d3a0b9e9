import { existsSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { spareOf } from '../../schemas/registry/local.js';
import { topics } from '../../schemas/topics.js';
import { salvageLevel } from '../../state/stores/level-files/salvage.js';
import { rewindLevelHistory } from '../../state/views/history/level-history-view.js';
import { Database } from '../../streams/log/embedded/database.js';
import {
  chunksPrefix,
  type Cleanup,
  cleanupsPrefix,
  endOf,
  groupPrefix,
  under,
} from '../../streams/log/embedded/layout.js';
import { type Findings, isDamaged } from './damage.js';
import {
  deliveryFolder,
  historyFolder,
  logFolder,
  move,
  newAsideFolder,
  schemasFile,
  tasksFolder,
} from './data-folder.js';
import { dropAgain } from './log-gaps.js';

const historyGroup = 'views.history';

const mendedOf = (path: string): string => `${path}.mended`;

/** The time from which the log still has every ride's and offer's event, or null if it is empty. */
async function coveredFromMs(log: Database): Promise<number | null> {
  const deployment = under(chunksPrefix({ topic: topics.deployment.name, partition: 0 }));
  const [created] = await log.keys(deployment, { limit: 1 });
  if (created === undefined) return null;
  let fromMs = endOf(created).newestMs;
  for (const { name } of [topics.rideEvents, topics.dispatchEvents]) {
    for (const { dropped } of await log.allJson<Cleanup>(under(cleanupsPrefix(name))))
      fromMs = Math.max(fromMs, dropped.newestMs + 1);
  }
  return fromMs;
}

/** Has the history's projector read the whole log again. Gives the time from which that restores every event. */
async function refillHistoryFrom(directory: string): Promise<number | null> {
  const log = await Database.open(directory, true);
  try {
    const positions = await log.keys(under(groupPrefix(historyGroup)), { limit: Infinity });
    await log.write(positions.map((key) => [key, null]));
    return await coveredFromMs(log);
  } finally {
    await log.close();
  }
}

/**
 * Makes a whole data folder of what is sound, and gives the folder in which the rest is kept. The damaged part is
 * replaced last, so a run that is cut short leaves data that is still refused, and can be repeated.
 */
export async function acceptLoss(dataDir: string, { log, history, schemas }: Findings): Promise<string> {
  const aside = newAsideFolder(dataDir);
  const [logPath, historyPath, schemasPath] = [
    logFolder(dataDir),
    historyFolder(dataDir),
    schemasFile(dataDir),
  ];
  const setAside = async (path: string): Promise<void> => {
    if (existsSync(path)) await move(path, join(aside, basename(path)));
  };
  const replace = (path: string): Promise<void> => setAside(path).then(() => move(mendedOf(path), path));
  const hasGoneBack = log.loss.kind === 'tail' || log.loss.kind === 'holes';

  // 1. Build the log beside the damaged one. One with holes is begun anew.
  if (log.loss.kind === 'holes') await rm(mendedOf(logPath), { recursive: true, force: true });
  else if (isDamaged(log)) await salvageLevel(logPath, mendedOf(logPath), log);
  if (log.loss.kind === 'gaps') await dropAgain(mendedOf(logPath), log.loss.gaps);

  // 2. History keeps what is older than the log, and takes the rest from the log again.
  if (history && (hasGoneBack || isDamaged(history))) {
    const fromMs = await refillHistoryFrom(isDamaged(log) ? mendedOf(logPath) : logPath);
    await salvageLevel(historyPath, mendedOf(historyPath), history);
    if (hasGoneBack) await rewindLevelHistory(mendedOf(historyPath), fromMs);
    await replace(historyPath);
  }

  // 3. Task stores and queues may be ahead of the log, at offsets that it will now use again.
  if (hasGoneBack) for (const path of [tasksFolder, deliveryFolder]) await setAside(path(dataDir));

  // 4. Put the mended parts in place.
  if (isDamaged(log)) await replace(logPath);
  if (schemas) await copyFile(spareOf(schemasPath), mendedOf(schemasPath)).then(() => replace(schemasPath));
  return aside;
}
