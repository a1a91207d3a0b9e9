import { parentCell, surgeResolution } from '../../geo/cells.js';
import { NearestIndex } from '../../geo/nearest-index.js';
import type { Car, DemandOpened } from '../../schemas/types.generated.js';
import { residentStore, tabledStore, volatileStore } from '../../streams/builder.js';
import type { Context, StoreIndex } from '../../streams/types.js';
import { settingsStore } from '../settings.js';
import { CarTable } from './car-table.js';

/** A ride that waits for a proposal. */
export type Demand = Omit<DemandOpened, 'type' | 'shard' | 'ttlMs'>;

/** Why a driver is kept out of matching: the proposal that is on its way. */
export type Hold = Pick<Demand, 'rideId' | 'attempt'>;

/** A request or a driver that counts towards surge, last seen at a time in a resolution-9 cell. */
export type SurgeSample = Pick<Car, 'cell' | 'seenAt'>;

export interface SurgeState {
  readonly marketId: string;
  readonly smoothedRatio: number;
  /** Requests in the window at the last slide. */
  readonly demand: number;
  readonly lastRequestAt: number;
}

export class SamplesBySurgeCell implements StoreIndex<SurgeSample> {
  private readonly keysByCell = new Map<string, Set<string>>();

  update(key: string, before: SurgeSample | undefined, after: SurgeSample | undefined): void {
    if (before?.cell === after?.cell) return;
    const from = before && parentCell(before.cell, surgeResolution);
    const to = after && parentCell(after.cell, surgeResolution);
    if (from === to) return;
    if (from !== undefined) {
      const keys = this.keysByCell.get(from);
      if (keys?.delete(key) && keys.size === 0) this.keysByCell.delete(from);
    }
    if (to !== undefined) this.keysByCell.set(to, (this.keysByCell.get(to) ?? new Set<string>()).add(key));
  }

  /** In no fixed order. */
  keysIn(surgeCell: string): string[] {
    return [...(this.keysByCell.get(surgeCell) ?? [])];
  }
}

class DemandIndex implements StoreIndex<Demand> {
  /** Only markets where somebody waits, in no fixed order. */
  readonly pickupsByMarket = new Map<string, NearestIndex<Demand>>();

  update(rideId: string, before: Demand | undefined, after: Demand | undefined): void {
    if (before) {
      const pickups = this.pickupsByMarket.get(before.marketId);
      if (pickups?.delete(rideId) && pickups.size === 0) this.pickupsByMarket.delete(before.marketId);
    }
    if (after) {
      const pickups = this.pickupsByMarket.get(after.marketId) ?? new NearestIndex<Demand>();
      pickups.set(rideId, after.pickup, after);
      this.pickupsByMarket.set(after.marketId, pickups);
    }
  }
}

class HoldIndex implements StoreIndex<Hold> {
  private readonly attempts = new Set<string>();

  update(_driverId: string, before: Hold | undefined, after: Hold | undefined): void {
    if (before) this.attempts.delete(attemptKey(before));
    if (after) this.attempts.add(attemptKey(after));
  }

  hasProposalFor(attempt: Hold): boolean {
    return this.attempts.has(attemptKey(attempt));
  }
}

function attemptKey({ rideId, attempt }: Hold): string {
  return `${rideId}/${attempt}`;
}

export const stores = {
  settings: settingsStore,
  /** By driver: available cars, halo copies included. */
  cars: tabledStore<Car, CarTable>(() => new CarTable()),
  /** By driver: where a car was last available. It counts as supply until the surge window has passed. */
  departed: volatileStore<SurgeSample, SamplesBySurgeCell>(() => new SamplesBySurgeCell()),
  /** By driver. Losing a hold costs at worst a refused offer. */
  holds: volatileStore<Hold, HoldIndex>(() => new HoldIndex()),
  /** By market. */
  lastRoundAt: volatileStore<number>(),
  /** By ride. */
  demand: residentStore<Demand, DemandIndex>(() => new DemandIndex()),
  /** By ride: the requests in a surge window. */
  requests: residentStore<SurgeSample, SamplesBySurgeCell>(() => new SamplesBySurgeCell()),
  /** By surge cell. */
  surge: residentStore<SurgeState>(),
};

export type CellsContext = Context<typeof stores, 'round' | 'demandDeadline' | 'holdEnd' | 'sweep' | 'slide'>;
