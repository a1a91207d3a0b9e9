import { keepReading } from '../connection.js';
import { button, fill, find, optionsOf, setText } from '../dom.js';
import type { Host, Item } from '../host.js';
import { coalesced, type Poll } from '../timing.js';
import { BookingListing } from './booking-listing.js';
import { DriverListing } from './driver-listing.js';
import type { Listing, Search } from './listing.js';
import { RankListing } from './rank-listing.js';
import { RideListing } from './ride-listing.js';
import { keyOf, Rows } from './rows.js';

const pageSize = 50;
const maxRows = 1000;
const readEveryMs = 4000;

/** The tabs beside the map, which share one search and one list. */
export class ListColumn {
  private readonly text = find<HTMLInputElement>('#lists input');
  private readonly filter = find<HTMLSelectElement>('#lists select');
  private readonly list = find('#lists ul');
  private readonly newer = find('#lists .newer');
  private readonly more = find('#lists .more');
  private readonly tabs: Map<Listing, HTMLElement>;
  private readonly rows: Rows;
  private readonly reading: Poll;
  private readonly readSoon = coalesced(400, () => this.reading.now());
  private listing: Listing;
  private count = pageSize;
  private serverHasMore = false;
  /** The search that the rows are the server's answer to. */
  private answered: string | null = null;

  constructor(
    host: Host,
    private readonly openItem: () => Item | undefined,
  ) {
    this.listing = new RideListing(host);
    const listings = [this.listing, new BookingListing(host), new DriverListing(host), new RankListing(host)];
    this.tabs = new Map(
      listings.map((listing) => [listing, button(listing.name, {}, () => this.turnTo(listing))]),
    );
    fill(find('#lists .tabs'), ...this.tabs.values());
    this.rows = new Rows(host, this.list);
    this.reading = keepReading(host.desk, readEveryMs, () => this.read());
    find('#lists .filters').addEventListener('input', () => this.ask(pageSize));
    this.text.addEventListener('keydown', (event) => {
      if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
      event.preventDefault();
      this.rows.focusFirst();
    });
    this.newer.addEventListener('click', () => {
      this.draw(true);
      this.rows.focusFirst();
    });
    this.more.addEventListener('click', () => this.ask(Math.min(maxRows, this.count + 2 * pageSize)));
    this.turnTo(this.listing);
  }

  /** Turns to a tab by its place, or stays on this one. */
  focusSearch(tab?: number): void {
    const listing = [...this.tabs.keys()][tab ?? -1];
    if (listing) this.turnTo(listing);
    this.text.focus();
    this.text.select();
  }

  draw(mayMoveRows = !this.rows.isInUse): void {
    const found = this.listing.find(this.search);
    const wanted = found.slice(0, this.count);
    this.rows.show(mayMoveRows ? wanted : this.rows.items, this.openItem());
    const shown = new Set(this.rows.items.map(keyOf));
    const unseen = wanted.filter((item) => !shown.has(keyOf(item))).length;
    this.newer.hidden = unseen === 0;
    setText(this.newer, `${unseen} new`);
    this.more.hidden = this.count === maxRows || !(this.serverHasMore || found.length > wanted.length);
    setText(find('#lists .empty'), shown.size > 0 ? '' : this.whyEmpty());
  }

  private get search(): Search {
    return { text: this.text.value.trim(), filter: this.filter.value, count: this.count };
  }

  private get asked(): string {
    return JSON.stringify([this.listing.name, this.search]);
  }

  private turnTo(listing: Listing): void {
    this.listing = listing;
    for (const [each, tab] of this.tabs) tab.ariaPressed = String(each === listing);
    this.text.value = '';
    this.text.placeholder = listing.placeholder;
    this.text.ariaLabel = `Search ${listing.name.toLowerCase()}`;
    this.filter.ariaLabel = listing.filterName;
    this.list.ariaLabel = listing.name;
    fill(this.filter, ...optionsOf(listing.filters));
    this.serverHasMore = false;
    this.ask(pageSize);
  }

  private ask(count: number): void {
    this.count = count;
    this.draw(true);
    this.readSoon();
  }

  private whyEmpty(): string {
    const { text, filter } = this.search;
    if (this.answered !== this.asked) return 'Looking…';
    return text + filter === '' ? this.listing.none : this.listing.noMatch;
  }

  private async read(): Promise<void> {
    const { asked } = this;
    const hasMore = await this.listing.read(this.search);
    if (asked !== this.asked) return;
    const isNewQuestion = this.answered !== asked;
    this.serverHasMore = hasMore;
    this.answered = asked;
    this.draw(isNewQuestion || undefined);
  }
}
