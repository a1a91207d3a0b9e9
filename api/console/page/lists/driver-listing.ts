import type { Driver } from '../../../client/index.js';
import type { Host } from '../host.js';
import { carStatusNames } from '../words/names.js';
import { includesText, type Listing, type Search } from './listing.js';
import type { ListedItem } from './rows.js';

/** Puts car-9 before car-10. */
const { compare } = new Intl.Collator(undefined, { numeric: true });

/** The one whose id it is comes first. */
export function driversMatching(drivers: readonly Driver[], text: string): Driver[] {
  const mentions = ({ id, vehicle, rank }: Driver): boolean =>
    [id, vehicle.class, ...vehicle.features, rank?.zoneId ?? null].some((word) => includesText(word, text));
  return drivers
    .filter(mentions)
    .sort((a, b) => Number(b.id === text) - Number(a.id === text) || compare(a.id, b.id));
}

export class DriverListing implements Listing {
  readonly name = 'Drivers';
  readonly placeholder = 'Id or class';
  readonly filterName = 'Status';
  readonly filters = {
    '': 'Any status',
    ...carStatusNames,
    problem: 'Problem',
    suspended: 'Suspended',
  };
  readonly none = 'No driver has signed on yet.';
  readonly noMatch = 'No driver matches.';

  constructor(private readonly host: Host) {}

  async read({ text }: Search): Promise<boolean> {
    const { roster } = this.host;
    await roster.refresh();
    // The roster has its limit, and a driver may be newer than it.
    if (text !== '' && driversMatching(roster.all(), text).length === 0) await roster.lookUp(text);
    return false;
  }

  find({ text, filter }: Search): ListedItem[] {
    const passes = ({ status, problem, suspended }: Driver): boolean =>
      ['', status, problem && 'problem', suspended && 'suspended'].includes(filter);
    return driversMatching(this.host.roster.all().filter(passes), text).map(({ id }) => ({
      kind: 'driver',
      id,
    }));
  }
}
