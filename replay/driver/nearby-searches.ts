// Finds the searches that went on near a car and did not end with it.
import { distanceMeters, type Point } from '../../geo/distance.js';
import { topics } from '../../schemas/topics.js';
import type { RideEvent } from '../../schemas/types.generated.js';
import { readMessages, type Recording, type TimeWindow } from '../engine/recording.js';
import type { Whereabouts } from './whereabouts.js';

/** A ride searches again if it loses its driver, so it may have several. */
export interface Search {
  /** The event that began it, and those that changed the ride while it lasted. */
  readonly events: [RideEvent, ...RideEvent[]];
  /** Null if it is still going on. */
  readonly ending: RideEvent | null;
  readonly fromMs: number;
  readonly toMs: number;
}

export interface NearbyQuery extends Required<TimeWindow> {
  readonly driverId: string;
  readonly whereabouts: Whereabouts;
  readonly reachMetersIn: (marketId: string) => number;
  /** How far outside the window a search that touches it can begin or end. */
  readonly marginMs: number;
  readonly limit: number;
}

/** As far as the explanation of a round looks. */
const nearInReaches = 2;

/** In the order in which a driver would ask about them. */
const closeness = ['free and in reach', 'in reach', 'near'] as const;

async function* searchesIn(recording: Recording, query: NearbyQuery): AsyncGenerator<Search> {
  const window = { fromMs: query.fromMs - query.marginMs, toMs: query.toMs + query.marginMs };
  for (let partition = 0; partition < recording.partitions; partition++) {
    const open = new Map<string, Search['events']>();
    for await (const { message } of readMessages(recording, topics.rideEvents, partition, window)) {
      const { at, ride } = message;
      if (at >= query.toMs && open.size === 0) break;
      const events = open.get(ride.id);
      if (ride.status === 'searching') {
        if (events) events.push(message);
        else if (at < query.toMs) open.set(ride.id, [message]);
      } else if (events) {
        open.delete(ride.id);
        if (at >= query.fromMs) yield { events, ending: message, fromMs: events[0].at, toMs: at };
      }
    }
    for (const events of open.values())
      yield { events, ending: null, fromMs: events[0].at, toMs: window.toMs };
  }
}

export const pickupsOf = ({ events }: Search): Point[] => events.flatMap(({ ride }) => ride.pickup ?? []);

function closenessOf(search: Search, query: NearbyQuery): (typeof closeness)[number] | null {
  const { whereabouts } = query;
  const reachMeters = query.reachMetersIn(search.events[0].ride.marketId);
  const pickups = pickupsOf(search);
  const states = whereabouts.during(Math.max(search.fromMs, query.fromMs), Math.min(search.toMs, query.toMs));
  const moments = states.map(({ status, position }) => {
    const place = position ?? whereabouts.firstPosition;
    // A car that never had a position may have been near any ride.
    const meters = place ? Math.min(...pickups.map((pickup) => distanceMeters(place, pickup))) : 0;
    return { isFree: status === 'available', reaches: meters / reachMeters };
  });
  if (moments.some(({ isFree, reaches }) => isFree && reaches <= 1)) return 'free and in reach';
  if (moments.some(({ reaches }) => reaches <= 1)) return 'in reach';
  return moments.some(({ reaches }) => reaches <= nearInReaches) ? 'near' : null;
}

/** Counts them all, and keeps the closest and then the latest, in order of time. */
export async function nearbySearches(
  recording: Recording,
  query: NearbyQuery,
): Promise<{ total: number; searches: Search[] }> {
  let total = 0;
  const kept: { search: Search; rank: number }[] = [];
  for await (const search of searchesIn(recording, query)) {
    const how = search.ending?.ride.driverId === query.driverId ? null : closenessOf(search, query);
    if (how === null) continue;
    total++;
    kept.push({ search, rank: closeness.indexOf(how) });
    kept.sort((a, b) => a.rank - b.rank || b.search.fromMs - a.search.fromMs).splice(query.limit);
  }
  return { total, searches: kept.map(({ search }) => search).sort((a, b) => a.fromMs - b.fromMs) };
}
