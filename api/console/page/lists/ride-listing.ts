import { finderOf } from '../../../../schemas/ride-text.js';
import type { Ride, RideQuery, RideStatus } from '../../../client/index.js';
import type { Host } from '../host.js';
import { rideStatusNames } from '../words/names.js';
import { driversMatching } from './driver-listing.js';
import { includesText, inOrder, type Listing, type Search } from './listing.js';
import type { ListedItem } from './rows.js';

const rideIdPattern = /^\d{1,4}-[0-9a-f]{20}$/;
const driversShown = 3;

const idsOf = ({ id, riderId, driverId, reservedDriverId }: Ride): (string | null)[] => [
  id,
  riderId,
  driverId,
  reservedDriverId,
];

export function ridesMentioning(text: string): (ride: Ride) => boolean {
  const hasWords = finderOf(text);
  return (ride) => text === '' || idsOf(ride).some((id) => includesText(id, text)) || hasWords(ride);
}

/** Part of an id finds the rides that the page knows of. A whole id also asks the server, for all time. */
export class RideListing implements Listing {
  readonly name = 'Rides';
  readonly placeholder = 'Name, phone, id';
  readonly filterName = 'Status';
  readonly filters = { '': 'Any status', ...rideStatusNames };
  readonly none = 'No rides yet.';
  readonly noMatch = 'No ride matches. To search all history, give a whole id.';
  /** A ride that a driver has lost no longer names the driver. */
  private driven = { text: '', ids: new Set<string>() };

  constructor(private readonly host: Host) {}

  async read(search: Search): Promise<boolean> {
    const { rides, roster } = this.host;
    const { text, filter, count } = search;
    const askedMs = performance.now();
    const status = (filter || undefined) as RideStatus | undefined;
    const queries: RideQuery[] =
      text === '' ? [{}] : [{ everDriverId: text }, { riderId: text }, { q: text }];
    const [answers] = await Promise.all([
      Promise.all(queries.map((query) => rides.load({ ...query, status }, count))),
      text !== '' && roster.refresh(),
      rideIdPattern.test(text) && rides.lookUp(text),
    ]);
    this.driven = { text, ids: new Set(text === '' ? [] : answers[0]?.ids) };
    await rides.confirm(this.matching(search).flat().slice(0, count), askedMs);
    return answers.some(({ hasMore }) => hasMore);
  }

  find(search: Search): ListedItem[] {
    const { text, filter, count } = search;
    const drivers = text === '' || filter !== '' ? [] : driversMatching(this.host.roster.all(), text);
    const cars = drivers.slice(0, driversShown).map(({ id }) => ({ kind: 'driver' as const, id }));
    const [exact = [], others = []] = this.matching(search).map((rides) =>
      rides.slice(0, count + 1).map(({ id }) => ({ kind: 'ride' as const, id })),
    );
    return [
      ...cars.filter(({ id }) => id === text),
      ...exact,
      ...cars.filter(({ id }) => id !== text),
      ...others,
    ];
  }

  /** Those that the whole text names, and then the others, each newest first. */
  private matching({ text, filter }: Search): [Ride[], Ride[]] {
    const { driven } = this;
    const mentions = ridesMentioning(text);
    const isExact = (ride: Ride): boolean =>
      text !== '' && (idsOf(ride).includes(text) || (driven.text === text && driven.ids.has(ride.id)));
    const rides = this.host.rides
      .all()
      .filter((ride) => (filter === '' || ride.status === filter) && (mentions(ride) || isExact(ride)))
      .sort((a, b) => inOrder(b.requestedAt, a.requestedAt) || inOrder(a.id, b.id));
    return [rides.filter(isExact), rides.filter((ride) => !isExact(ride))];
  }
}
