import { isDeepStrictEqual } from 'node:util';
import { NearestIndex } from '../../../geo/nearest-index.js';
import { defaultVehicle } from '../../../schemas/entities.js';
import type { Driver, DriverEvent, DriverPosition, Vehicle } from '../../../schemas/types.generated.js';
import type { NearbyQuery } from '../views.js';
import {
  driverWith,
  idsAfter,
  positionRank,
  positionSources,
  supersedes,
  type Revision,
} from './projection.js';

interface DriverEntry {
  readonly id: string;
  state: Driver | null;
  /** The revision of `state`. */
  at: number;
  version: number;
  position: DriverPosition | null;
  rank: number;
  isIndexed: boolean;
}

export class MemoryDrivers {
  private readonly entries = new Map<string, DriverEntry>();
  private readonly index = new NearestIndex<DriverEntry>();
  private readonly inQueues = new Set<DriverEntry>();
  /** Indexed at the next search, so that a heartbeat which nobody asks about costs one look-up. */
  private moved: DriverEntry[] = [];
  /** Cars are mostly alike, so they share what describes them. */
  private lastVehicle: Vehicle = defaultVehicle;

  change({ at, driver }: DriverEvent): void {
    if (!isDeepStrictEqual(driver.vehicle, this.lastVehicle)) this.lastVehicle = driver.vehicle;
    this.setState(
      driver.id,
      { at, version: driver.version },
      { ...driver, vehicle: this.lastVehicle, position: null },
    );
    const { position } = driver;
    if (position) this.move(driver.id, positionRank(position.at, positionSources.statusChange), position);
  }

  move(id: string, rank: number, position: DriverPosition | null): void {
    const entry = this.entry(id);
    if (rank < entry.rank) return;
    entry.rank = rank;
    entry.position = position;
    if (entry.isIndexed) this.moved.push(entry);
    entry.isIndexed = false;
  }

  /** Leaves an empty entry that outranks everything up to that time. */
  erase(id: string, erasedAtMs: number): void {
    this.setState(id, { at: erasedAtMs, version: Infinity }, null);
    this.move(id, positionRank(erasedAtMs, positionSources.erasure), null);
  }

  get(id: string): Driver | null {
    const entry = this.entries.get(id);
    return entry ? driverOf(entry) : null;
  }

  page(afterId: string, limit: number): Driver[] {
    const page: Driver[] = [];
    for (const id of idsAfter(this.entries.keys(), afterId)) {
      const driver = this.get(id);
      if (driver && page.push(driver) >= limit) break;
    }
    return page;
  }

  queued(): Driver[] {
    return [...this.inQueues].flatMap((entry) => driverOf(entry) ?? []);
  }

  near({ near, radiusMeters, seenSinceMs, limit, where }: NearbyQuery): Driver[] {
    for (const entry of this.moved) {
      if (entry.position) this.index.set(entry.id, entry.position, entry);
      else this.index.delete(entry.id);
      entry.isIndexed = true;
    }
    this.moved = [];
    const accepts = (entry: DriverEntry): boolean => {
      if (!entry.position || entry.position.at < seenSinceMs) return false;
      return !where || where(driverOf(entry) as Driver);
    };
    return this.index
      .nearest(near, limit, radiusMeters, accepts)
      .map(({ value }) => driverOf(value) as Driver);
  }

  private setState(id: string, revision: Revision, state: Driver | null): void {
    const entry = this.entry(id);
    if (!supersedes(revision, entry)) return;
    entry.at = revision.at;
    entry.version = revision.version;
    entry.state = state;
    if (state?.rank) this.inQueues.add(entry);
    else this.inQueues.delete(entry);
  }

  private entry(id: string): DriverEntry {
    let entry = this.entries.get(id);
    if (!entry) {
      entry = {
        id,
        state: null,
        at: -Infinity,
        version: 0,
        position: null,
        rank: -Infinity,
        isIndexed: true,
      };
      this.entries.set(id, entry);
    }
    return entry;
  }
}

function driverOf({ id, state, position }: DriverEntry): Driver | null {
  return driverWith(id, state, position);
}
