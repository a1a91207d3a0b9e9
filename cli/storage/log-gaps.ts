// Readers pass over a gap in a partition's offsets, so the log can go on without a block that holds no state.
import { catalogue } from '../../schemas/topics.js';
import type { Gap } from '../../state/stores/level-files/patch.js';
import { topicSpecs } from '../../streams/layout.js';
import { Database } from '../../streams/log/embedded/database.js';
import {
  chunksBetween,
  chunksPrefix,
  type Cleanup,
  cleanupKey,
  endOf,
  placeOf,
} from '../../streams/log/embedded/layout.js';
import { topologies } from '../../topologies/index.js';

/** Whether it lies within one partition, which so keeps its end, of a topic that retention would drop anyway. */
export function isSurvivable({ after, before }: Gap): boolean {
  const place = placeOf(after);
  if (!place || !before.startsWith(chunksPrefix(place))) return false;
  const specs = topicSpecs(catalogue, Object.values(topologies), 1);
  return specs.some(({ name, retention }) => name === place.topic && retention !== 'compact');
}

export function describeGap({ after, before }: Gap): string {
  const [from, to] = [after, before].map((key) => new Date(endOf(key).newestMs).toISOString());
  const place = placeOf(after);
  const count = endOf(before).nextOffset - endOf(after).nextOffset;
  return `at most ${count} records of ${place?.topic} partition ${place?.partition}, from ${from} to ${to}`;
}

/** A gap may have held the deletions of chunks that retention had dropped, which would now come back. */
export async function dropAgain(directory: string, gaps: readonly Gap[]): Promise<void> {
  const log = await Database.open(directory, true);
  try {
    for (const place of gaps.flatMap(({ after }) => placeOf(after) ?? [])) {
      const end = (await log.getJson<Cleanup>(cleanupKey(place)))?.dropped.nextOffset ?? 0;
      const keys = await log.keys(chunksBetween(chunksPrefix(place), 0, end), { limit: Infinity });
      await log.write(keys.map((key) => [key, null]));
    }
  } finally {
    await log.close();
  }
}
