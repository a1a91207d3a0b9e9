import { hasEnded, type Ride } from '../../../client/index.js';
import type { Host } from '../host.js';
import { serverNowMs } from '../model/clock.js';
import { daysAhead, dayText } from '../words/times.js';
import { inOrder, type Listing, type Search } from './listing.js';
import { ridesMentioning } from './ride-listing.js';
import type { ListedItem } from './rows.js';

type Booking = Ride & { readonly pickupAt: string };

/** Tomorrow has ended by then, on any clock. */
const soonMs = 50 * 3_600_000;
const maxBookings = 3000;

const isOpenBooking = (ride: Ride): ride is Booking =>
  ride.pickupAt !== null && ride.startedAt === null && !hasEnded(ride);

/** Bookings that are still to be collected, by day and time. */
export class BookingListing implements Listing {
  readonly name = 'Bookings';
  readonly placeholder = 'Name, phone, id';
  readonly filterName = 'Day';
  readonly filters = { '': 'Any day', today: 'Today', tomorrow: 'Tomorrow', later: 'Later' };
  readonly none = 'No bookings.';
  readonly noMatch = 'No booking matches.';

  constructor(private readonly host: Host) {}

  /** The server lists the latest first, so the next two days are asked for apart, lest far ones crowd them out. */
  async read(search: Search): Promise<boolean> {
    const { rides } = this.host;
    const askedMs = performance.now();
    const soon = new Date(serverNowMs() + soonMs);
    const spans =
      search.filter === '' || search.filter === 'later' ? [{ to: soon }, { from: soon }] : [{ to: soon }];
    await Promise.all(
      spans.map((span) => rides.load({ ...span, unfinished: true, timeField: 'pickupAt' }, maxBookings)),
    );
    await rides.confirm(this.matching(search), askedMs);
    return false;
  }

  find(search: Search): ListedItem[] {
    return this.matching(search).map((ride) => ({
      kind: 'ride',
      id: ride.id,
      group: dayText(ride.pickupAt, this.host.rulebook.timeZoneOf(ride)),
    }));
  }

  /** One more than is wanted, at most, since finding a day is slow. */
  private matching({ text, filter, count }: Search): Booking[] {
    const { rides, rulebook } = this.host;
    const bookings = rides.all().filter(isOpenBooking).filter(ridesMentioning(text));
    const found: Booking[] = [];
    for (const ride of bookings.sort((a, b) => inOrder(a.pickupAt, b.pickupAt) || inOrder(a.id, b.id))) {
      const days = Math.max(0, daysAhead(ride.pickupAt, rulebook.timeZoneOf(ride)));
      if (filter === '' || filter === (['today', 'tomorrow'][days] ?? 'later')) found.push(ride);
      if (found.length > count) break;
    }
    return found;
  }
}
