import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LevelQueue } from './level-queue.js';
import { queueFormat, type QueueStore, type DestinationReport } from './queue.js';

export interface LevelStoreOptions {
  readonly directory: string;
  /** Offsets mean nothing in another log, so each log has its own queues. */
  readonly logId: string;
}

const folderOf = ({ directory, logId }: LevelStoreOptions): string =>
  join(directory, `${queueFormat}-${logId}`);
const reportsPath = (options: LevelStoreOptions): string => join(folderOf(options), 'reports.json');

/** LevelDB admits one process, so the reports go to a file, which others can read while the server runs. */
export async function openLevelStore(options: LevelStoreOptions): Promise<QueueStore> {
  await mkdir(folderOf(options), { recursive: true, mode: 0o700 });
  const path = reportsPath(options);
  const queues: LevelQueue[] = [];
  let posted = '';
  return {
    postEveryMs: 200,
    async open(destination) {
      const queue = await LevelQueue.open(join(folderOf(options), destination));
      queues.push(queue);
      return queue;
    },
    async post(reports) {
      const json = JSON.stringify(reports);
      if (json === posted) return;
      await writeFile(`${path}.new`, json);
      await rename(`${path}.new`, path);
      posted = json;
    },
    risks: async () => [],
    close: async () => void (await Promise.all(queues.splice(0).map((queue) => queue.close()))),
  };
}

export async function readLevelReports(options: LevelStoreOptions): Promise<DestinationReport[]> {
  const json = await readFile(reportsPath(options), 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  // A power cut can leave it empty, until the server next runs.
  if (!json) return [];
  try {
    return JSON.parse(json) as DestinationReport[];
  } catch (cause) {
    throw new Error(`${reportsPath(options)} is damaged. The server writes it anew when it starts.`, {
      cause,
    });
  }
}
