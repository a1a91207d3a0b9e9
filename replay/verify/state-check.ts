import { storeNameOf } from '../../streams/task-state.js';
import type { Recording } from '../engine/recording.js';
import { entriesOf, type Snapshot } from '../engine/snapshots.js';
import type { TaskReplay } from '../engine/task-replay.js';
import { differences, type FieldDifference } from './diff.js';

export interface StateDifference {
  /** The first entry that differs, as `store/key`. Null if replay has entries that the snapshot lacks. */
  readonly key: string | null;
  readonly differences: readonly FieldDifference[];
}

/**
 * Compares the replayed state with a snapshot of the same instant. After a restart only what is
 * changelogged must agree, and that proves the restore. Other code may have other fields and stores.
 */
export async function compareState(
  recording: Recording,
  snapshot: Snapshot,
  replay: TaskReplay,
  isOtherCode: boolean,
): Promise<StateDifference | null> {
  const state = replay.processor?.state;
  if (!state) return null;
  const counts = (key: string): boolean => {
    const kind = state.kindOf(key);
    return kind === undefined ? !isOtherCode : snapshot.reason === 'periodic' || kind !== 'volatile';
  };

  const recordedStores = new Set<string>();
  let first: StateDifference | null = null;
  let recorded = 0;
  // It reads on after a difference, so that a damaged snapshot is never taken for a divergence.
  for await (const entries of entriesOf(recording, snapshot)) {
    for (const [key, json] of entries) {
      if (first || !counts(key)) continue;
      recorded++;
      recordedStores.add(storeNameOf(key));
      const value = state.get(key);
      const replayedJson = value === undefined ? undefined : JSON.stringify(value);
      if (replayedJson === json) continue;
      const asRecorded: unknown = isOtherCode ? JSON.parse(json) : state.parse(key, json);
      const found = differences(asRecorded, replayedJson && JSON.parse(replayedJson), isOtherCode);
      if (found.length > 0) first = { key, differences: found };
    }
  }
  if (first) return first;

  await replay.flush();
  let replayed = 0;
  for await (const [key] of state.capture(snapshot.isWhole)) {
    if (counts(key) && (!isOtherCode || recordedStores.has(storeNameOf(key)))) replayed++;
  }
  return replayed === recorded
    ? null
    : { key: null, differences: [{ field: 'entries', recorded, replayed }] };
}
