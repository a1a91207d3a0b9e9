import type { Point, Ride } from '../../client/index.js';
import type { Wish } from './booking/wish.js';
import type { Highlight } from './map/highlight.js';
import type { RideStore } from './model/rides.js';
import type { Roster } from './model/roster.js';
import type { SignedIn } from './sign-in.js';

/** Something that has a panel. */
export interface Item {
  readonly kind: 'ride' | 'driver' | 'rank';
  readonly id: string;
}

/** What a list or a panel may ask of the page around it. */
export interface Host extends SignedIn {
  readonly rides: RideStore;
  readonly roster: Roster;
  /** The length of each rank's queue. */
  readonly queues: Map<string, number>;
  readonly highlight: (highlight: Highlight) => void;
  readonly reveal: (points: readonly Point[]) => void;
  /** Says on the map what a click there would do. */
  readonly hint: (text: string) => void;
  readonly hasMap: () => boolean;
  readonly focusMap: () => void;
  /** Null until the map has found the city. */
  readonly middleOfMap: () => Point | null;
  readonly open: (item: Item) => void;
  /** `change` is filled in, and not yet saved. */
  readonly edit: (ride: Ride, change?: Partial<Wish>, why?: string) => void;
  readonly bookAgain: (ride: Ride) => void;
  readonly closePanel: () => void;
}
