import type { RideEvent } from '../../../schemas/types.generated.js';
import type { Markers, TimelineEvent } from '../erasure.js';
import type { Person } from '../views.js';

export const dayMs = 86_400_000;
export const historyRetentionMs = 400 * dayMs;
export const endOfTimeMs = 999_999_999_999_999;

/** A place in a list. Lists run from the greatest `atMs`, and within it from the greatest id. */
export interface ListPlace {
  readonly atMs: number;
  readonly rideId: string;
}

/** Says that a ride may belong to a list. The ride's latest event decides. */
export interface ListEntry extends ListPlace {
  readonly list: string;
}

export interface ListRange {
  readonly list: string;
  /** Entries after this one in the list's order, so older. */
  readonly before: ListPlace;
  readonly fromMs: number;
  readonly limit: number;
}

/**
 * What a database does for the history view. Each version of a ride or an offer is a row of its own,
 * so writes commute and may be repeated, and none needs a read first.
 */
export interface HistoryStore {
  put(events: readonly TimelineEvent[], entries: readonly ListEntry[]): Promise<void>;
  latest(rideIds: readonly string[]): Promise<(RideEvent | null)[]>;
  /** In no order. */
  events(rideId: string): Promise<TimelineEvent[]>;
  /** Fewer than the limit only at the range's end. */
  list(range: ListRange): Promise<ListEntry[]>;
  unlist(entries: readonly ListEntry[]): Promise<void>;
  markers(people: readonly Person[]): Promise<Markers>;
  /** Keeps the later time. */
  putMarker(person: Person, erasedAtMs: number): Promise<void>;
  /** Whether the lists by pickupAt and endedAt are known to hold the rides of the first release too. */
  hasTimeLists(): Promise<boolean>;
  markTimeLists(): Promise<void>;
  close(): Promise<void>;
}
