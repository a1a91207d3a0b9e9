import type { Host } from '../host.js';
import { includesText, type Listing, type Search } from './listing.js';
import type { ListedItem } from './rows.js';

export class RankListing implements Listing {
  readonly name = 'Ranks';
  readonly placeholder = 'Name';
  readonly filterName = 'Queue';
  readonly filters = { '': 'Any queue', empty: 'Empty' };
  readonly none = 'No zone in the settings has a rank.';
  readonly noMatch = 'No rank matches.';

  constructor(private readonly host: Host) {}

  /** The page keeps the queues' lengths for the map. */
  async read(): Promise<boolean> {
    return false;
  }

  find({ text, filter }: Search): ListedItem[] {
    return [...this.host.queues]
      .filter(([id, cars]) => includesText(id, text) && (filter === '' || cars === 0))
      .map(([id]) => ({ kind: 'rank', id }));
  }
}
