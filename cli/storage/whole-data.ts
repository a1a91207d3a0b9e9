// What a server does with an embedded data folder before it trusts it.
import { join } from 'node:path';
import { LogInUseError } from '../../streams/log/embedded/database.js';
import { connectToLender } from '../../streams/log/embedded/lending/address.js';
import type { Logger } from '../../streams/logger.js';
import type { Config } from '../config/schema.js';
import { acceptLoss } from './accept-loss.js';
import { canMend, DamagedDataError, hasHadHistory, inspectData, lossOf, problemsIn } from './damage.js';
import { logFolder, move, newAsideFolder } from './data-folder.js';
import { damagedQueues } from './queues.js';

/** Comes before anything is opened. It throws, having touched nothing, unless the data is whole or may be mended. */
export async function requireWholeData({ dataDir, acceptLostData }: Config, logger: Logger): Promise<void> {
  // The log's lock cannot be tried without opening the log, and a running server's files must not be moved.
  const rival = await connectToLender(dataDir);
  rival?.destroy();
  if (rival) throw new LogInUseError(logFolder(dataDir));

  const findings = await inspectData(dataDir, hasHadHistory(dataDir) ? 'required' : 'optional');
  const problems = problemsIn(findings);
  if (problems.length > 0) {
    if (!acceptLostData || !canMend(findings)) throw new DamagedDataError(dataDir, findings);
    const keptIn = await acceptLoss(dataDir, findings);
    return logger.error({ problems, lost: lossOf(findings), keptIn }, 'going on without the damaged data');
  }
  for (const part of ['log', 'history'] as const)
    for (const remark of findings[part]?.remarks ?? []) logger.warn({ part }, remark);
  if (acceptLostData)
    logger.warn({}, 'nothing is damaged; remove --accept-lost-data, or it will accept the next loss too');
}

/** Needs the log's lock. An empty queue is refilled from the log, from the oldest job that was not settled. */
export async function setDamagedQueuesAside(dataDir: string, logger: Logger): Promise<void> {
  const keptIn = newAsideFolder(dataDir);
  for (const { path, problem } of await damagedQueues(dataDir)) {
    await move(join(dataDir, path), join(keptIn, path));
    logger.warn({ queue: path, problem, keptIn }, 'refilling a damaged delivery queue from the log');
  }
}
