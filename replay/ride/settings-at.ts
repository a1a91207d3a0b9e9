import type { Settings } from '../../schemas/settings.js';
import type { CellsContext } from '../../topologies/cells/stores.js';
import { topologies } from '../../topologies/index.js';
import type { Recording } from '../engine/recording.js';
import { taskStateAt } from '../state/state-at.js';

/** Every task holds them, so the first that can be replayed will do. Null if none can. */
export async function settingsAt(recording: Recording, atMs: number): Promise<Settings | null> {
  const read = (ctx: CellsContext): Settings => ctx.settings.index.settings;
  for (let partition = 0; partition < recording.partitions; partition++) {
    const { value } = await taskStateAt(recording, { topology: topologies.cells, partition }, atMs, read);
    if (value) return value;
  }
  return null;
}
