import type { Change, LocalStore } from '../state/stores/local-store.js';
import { type LocalStamp, readStamp, stampChange, stateFormat } from './checkpoint.js';
import { type OffsetRange, type Log, tombstoneRetentionMs, type TopicPartition } from './log/log.js';
import { readRange } from './reading.js';

export interface RestoreOptions {
  readonly log: Log;
  readonly logId: string;
  readonly now: () => number;
  readonly signal?: AbortSignal;
  /** Called with the share restored so far, from 0 to 1. */
  readonly onRestoreProgress?: (share: number) => void;
}

/** Half of the tombstones' life is left for clock error and for the restore itself. */
const maxLocalAgeMs = tombstoneRetentionMs / 2;

function canResume(stamp: LocalStamp, bounds: OffsetRange, { logId, now }: RestoreOptions): boolean {
  if (stamp.format !== stateFormat || stamp.logId !== logId) return false;
  if (stamp.changelogOffset < bounds.start || stamp.changelogOffset > bounds.end) return false;
  return now() - stamp.asOfMs < maxLocalAgeMs;
}

/** Brings the local store up to the changelog's end. Fence the previous writer first. */
export async function restore(
  disk: LocalStore,
  changelog: TopicPartition,
  options: RestoreOptions,
): Promise<void> {
  const { log, logId, signal, onRestoreProgress } = options;
  const bounds = await log.bounds(changelog.topic, changelog.partition);
  const stamp = readStamp(disk);
  const resumed = stamp && canResume(stamp, bounds, options) ? stamp : null;
  if (stamp && !resumed) await disk.clear();

  const from = resumed?.changelogOffset ?? bounds.start;
  let asOfMs = resumed?.asOfMs ?? 0;
  for await (const { records, nextOffset } of readRange(
    log,
    { ...changelog, offset: from },
    bounds.end,
    signal,
  )) {
    const changes = records.map(({ key, value }): Change => [key ?? '', value?.toString() ?? null]);
    asOfMs = records.at(-1)?.timeMs ?? asOfMs;
    await disk.write([...changes, stampChange({ logId, changelogOffset: nextOffset, asOfMs })]);
    onRestoreProgress?.((nextOffset - from) / (bounds.end - from));
  }
}
