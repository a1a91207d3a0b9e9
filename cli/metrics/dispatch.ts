import { LRUCache } from 'lru-cache';
import type { Offer, OfferEvent, RideEvent, SuggestionEvent } from '../../schemas/types.generated.js';
import type { Instruments, Sample } from './instruments.js';

const waitBuckets = [0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 40, 80, 160, 320];
const maxRemembered = 100_000;

export type MeasuredEvent = RideEvent | OfferEvent | SuggestionEvent;

type UnansweredOffer = Pick<Offer, 'marketId' | 'offeredAt' | 'expiresAt'>;

/** Measured from the public topics, so that a task that is wedged still shows in them. */
export class DispatchMetrics {
  private readonly openOffers = new LRUCache<string, UnansweredOffer>({ max: maxRemembered });
  private readonly offeredSearches = new LRUCache<string, true>({ max: maxRemembered });
  private countFromMs = 0;
  private readonly toOffer;
  private readonly toMatch;
  private readonly offers;
  private readonly transitions;
  private readonly suggestions;

  constructor(
    instruments: Instruments,
    private readonly now: () => number,
  ) {
    this.toOffer = instruments.seconds(
      'request_to_offer',
      "From a search's start to its first offer, or to its being held for a busy car.",
      ['market'],
      waitBuckets,
    );
    this.toMatch = instruments.seconds(
      'request_to_match',
      "From a search's start to its accept.",
      ['market'],
      waitBuckets,
    );
    this.offers = instruments.counter('offers', 'Offers that closed, by outcome.', ['market', 'outcome']);
    this.transitions = instruments.counter('ride_transitions', 'Ride events, by cause.', ['market', 'cause']);
    this.suggestions = instruments.counter('suggestions', 'Suggestions made, and how they ended.', [
      'market',
      'status',
    ]);
    instruments.gauge('oldest_open_offer_seconds', 'The age of the oldest open offer.', ['market'], () =>
      this.greatest((offer) => (now() - offer.offeredAt) / 1000),
    );
    instruments.gauge(
      'open_offer_age_ratio',
      'The greatest age of an open offer over its allowed time.',
      ['market'],
      () => this.greatest((offer) => (now() - offer.offeredAt) / (offer.expiresAt - offer.offeredAt)),
    );
  }

  /** Events from before now will only show which offers are open. Someone else has counted them. */
  startAfresh(): void {
    this.openOffers.clear();
    this.countFromMs = this.now();
  }

  take(event: MeasuredEvent): void {
    if (event.type === 'OfferEvent') return this.takeOffer(event);
    if (event.at < this.countFromMs) return;
    if (event.type === 'SuggestionEvent')
      return this.suggestions.inc({ market: event.marketId, status: event.status });
    const { marketId: market, searchStartedAt } = event.ride;
    this.transitions.inc({ market, cause: event.cause });
    if (event.cause === 'matched' && searchStartedAt !== null)
      this.toMatch.observe({ market }, secondsSince(searchStartedAt, this.now()));
  }

  private takeOffer({ at, offer, choice }: OfferEvent): void {
    const { id, marketId, offeredAt, expiresAt, searchStartedAt, status } = offer;
    const isNew = at >= this.countFromMs;
    if (status !== 'offered') {
      this.openOffers.delete(id);
      if (isNew) this.offers.inc({ market: marketId, outcome: status });
      return;
    }
    this.openOffers.set(id, { marketId, offeredAt, expiresAt });
    const search = `${offer.rideId} ${searchStartedAt}`;
    if (isNew && !this.offeredSearches.has(search))
      this.toOffer.observe(
        { market: marketId },
        secondsSince(searchStartedAt, choice?.heldSince ?? this.now()),
      );
    this.offeredSearches.set(search, true);
  }

  private greatest(measure: (offer: UnansweredOffer) => number): Sample[] {
    const byMarket = new Map<string, number>();
    for (const offer of this.openOffers.values()) {
      byMarket.set(offer.marketId, Math.max(measure(offer), byMarket.get(offer.marketId) ?? 0));
    }
    return [...byMarket].map(([market, value]) => [{ market }, value]);
  }
}

/** To now and not to the event's own time, which on the log's clock leaves out the last task's lag. */
export function secondsSince(timeMs: number, nowMs: number): number {
  return Math.max(0, nowMs - timeMs) / 1000;
}
