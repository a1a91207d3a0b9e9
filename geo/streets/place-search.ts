import MiniSearch from 'minisearch';
import { distanceMeters, type Point, radiansPerDegree } from '../distance.js';
import { Grid } from './grid.js';
import { microdegrees } from './map-data.js';
import { Projection } from './snapping.js';
import type { StreetMap } from './street-map.js';

export interface FoundPlace extends Point {
  readonly label: string;
  /** Lower is better, on any map. */
  readonly cost: number;
}

/** A named place has its own number as its id, and a street has `~` of its name's. */
interface Entry {
  readonly id: number;
  readonly text: string;
}

/** A ride's own limit for a label. */
const maxLabelLength = 200;
const maxWords = 10;
const maxHitsRanked = 2000;
const nearbyMeters = 200;
/** An address this much farther than the nearest street still says more than the street's name. */
const addressBonusMeters = 60;
const costs = { unfinishedWord: 0.4, mistypedWord: 1.2, wordLeftOut: 0.5, venue: 0.2, perDoubling: 0.1 };

/** Short forms that do not merely begin their word, and the numbered avenues that people spell out. */
const synonyms = new Map([
  ...Object.entries({
    RD: 'ROAD',
    BLVD: 'BOULEVARD',
    BD: 'BOULEVARD',
    LN: 'LANE',
    PKWY: 'PARKWAY',
    HWY: 'HIGHWAY',
  }),
  ...'FIRST SECOND THIRD FOURTH FIFTH SIXTH SEVENTH EIGHTH NINTH TENTH ELEVENTH TWELFTH'
    .split(' ')
    .map((word, at): [string, string] => [word, String(at + 1)]),
]);

/** Without case, accents, punctuation or an ordinal's ending. */
function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toUpperCase();
  const words = plain.replace(/['’]S\b/g, 'S').match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.map((word) => synonyms.get(word) ?? word.replace(/^(\d+)(ST|ND|RD|TH)$/, '$1'));
}

const isNumber = (word: string): boolean => /^\d+$/.test(word);

const searches = new WeakMap<StreetMap, Promise<PlaceSearch>>();

/** A map's street names, addresses and named places. */
export class PlaceSearch {
  private readonly index = new MiniSearch<Entry>({
    fields: ['text'],
    tokenize: wordsOf,
    processTerm: (word) => word,
  });
  /** Both by the street's name. */
  private readonly links = new Map<number, number[]>();
  private readonly addresses = new Map<number, number[]>();
  private readonly grid: Grid;

  private constructor(private readonly map: StreetMap) {
    const { linkName, placeStreet, placeNumber, placeLat, placeLng } = map.data;
    const list = (lists: Map<number, number[]>, name: number, item: number): unknown =>
      name === 0 || lists.get(name)?.push(item) || lists.set(name, [item]);
    linkName.forEach((name, link) => list(this.links, name, link));
    placeStreet.forEach((street, place) => placeNumber[place] && list(this.addresses, street, place));
    this.grid = new Grid(placeLat, placeLng, (place) => place);
  }

  /** The first call for a map builds its index, in slices that leave the server free. */
  static of(map: StreetMap): Promise<PlaceSearch> {
    const search = searches.get(map) ?? new PlaceSearch(map).indexed();
    searches.set(map, search);
    return search;
  }

  /** A number at either end of the text may be a house's. */
  find(text: string, near: Point | undefined): FoundPlace[] {
    const words = wordsOf(text).slice(0, maxWords);
    const found = this.hits(words).map(({ id, cost }) =>
      id < 0 ? this.street(~id, near, cost) : this.place(id, cost + costs.venue),
    );
    const [, before = '', after = '', last = ''] =
      /^\s*(\d[^\s,]*)[\s,]+(.+)$|^(?:.+?)[\s,]+(\d[^\s,]*)\s*$/.exec(text) ?? [];
    const number = wordsOf(before || last).join();
    const streetWords = wordsOf(after || text.slice(0, text.lastIndexOf(last))).slice(0, maxWords);
    for (const { id, cost } of number ? this.hits(streetWords).filter((hit) => hit.id < 0) : []) {
      const houses = (this.addresses.get(~id) ?? []).filter((place) => this.hasNumber(place, number));
      for (const place of houses) found.push(this.place(place, cost, 'address'));
      // Most maps lack most numbers, and the street is still of use.
      if (houses.length === 0) found.push(this.street(~id, near, cost + costs.mistypedWord));
    }
    const doublings = (place: Point): number => (near ? Math.log2(1 + distanceMeters(near, place) / 250) : 0);
    return found.map((place) => ({ ...place, cost: place.cost + costs.perDoubling * doublings(place) }));
  }

  /** The addresses, named places and street near a point. A cost is in metres. */
  around(point: Point): FoundPlace[] {
    const { map, grid } = this;
    const { placeNumber, linkName, texts } = map.data;
    if (!map.isNear(point, nearbyMeters)) return [];
    const cosLat = Math.cos(point.lat * radiansPerDegree);
    const count = grid.gather(point, nearbyMeters, cosLat);
    const found = [...new Set(grid.found.subarray(0, count))].flatMap((at) => {
      const place = this.place(at, 0);
      const meters = distanceMeters(point, place);
      return meters > nearbyMeters
        ? []
        : { ...place, cost: meters - (placeNumber[at] ? addressBonusMeters : 0) };
    });
    const projection = new Projection().of(point);
    for (let at = map.lines.gather(point, nearbyMeters, cosLat) - 1; at >= 0; at--) {
      const line = map.lines.found[at] as number;
      const link = map.pointLink[line] as number;
      const [label, cost] = [
        texts[linkName[link] as number],
        Math.sqrt(projection.onto(map, line).squareMeters),
      ];
      if (label && cost <= nearbyMeters)
        found.push({ ...map.pointAt(link, projection.decimeters(map, line)), label, cost });
    }
    return found;
  }

  private async indexed(): Promise<this> {
    const { placeName } = this.map.data;
    const streets = Array.from(new Set([...this.links.keys(), ...this.addresses.keys()]), (name) => ~name);
    const venues = Array.from(placeName.keys()).filter((place) => placeName[place]);
    const entries = [...streets, ...venues].map((id) => ({
      id,
      text: id < 0 ? this.nameOf(id) : this.labelOf(id),
    }));
    await this.index.addAllAsync(entries, { chunkSize: 2000 });
    return this;
  }

  /** Two slips in a word are tried only if one finds nothing, since swapped letters count as two. */
  private hits(words: readonly string[]): { id: number; cost: number }[] {
    const search = (slips: number): { id: number; terms: string[] }[] =>
      this.index.search(words.join(' '), {
        combineWith: 'AND',
        prefix: (word) => !isNumber(word) && (word.length > 1 || words.length > 1),
        fuzzy: (word) => !isNumber(word) && word.length > slips + 1 && slips,
      });
    const close = search(1);
    return (close.length > 0 ? close : search(2)).slice(0, maxHitsRanked).map(({ id, terms }) => {
      const name = wordsOf(this.nameOf(id));
      let cost = costs.wordLeftOut * name.filter((word) => !terms.includes(word)).length;
      for (const word of words) {
        // A word that is only in a venue's address counts for less than one in its name.
        if (!name.some((own) => terms.includes(own))) cost += costs.mistypedWord;
        if (terms.includes(word)) continue;
        cost += terms.some((term) => term.startsWith(word)) ? costs.unfinishedWord : costs.mistypedWord;
      }
      return { id, cost };
    });
  }

  private hasNumber(place: number, number: string): boolean {
    const { texts, placeNumber } = this.map.data;
    return (texts[placeNumber[place] as number] ?? '')
      .split(/[;,]/)
      .some((each) => wordsOf(each).join() === number);
  }

  private nameOf(id: number): string {
    const { texts, placeName } = this.map.data;
    return texts[id < 0 ? ~id : (placeName[id] as number)] ?? '';
  }

  private labelOf(place: number, as: 'place' | 'address' = 'place'): string {
    const { texts, placeStreet, placeNumber } = this.map.data;
    const address = `${texts[placeNumber[place] as number]} ${texts[placeStreet[place] as number]}`.trim();
    const label = [...new Set([as === 'place' && this.nameOf(place), address])].filter(Boolean).join(', ');
    return label.length <= maxLabelLength
      ? label
      : this.nameOf(place) || (texts[placeStreet[place] as number] ?? '');
  }

  private place(place: number, cost: number, as?: 'address'): FoundPlace {
    const { placeLat, placeLng } = this.map.data;
    const [lat, lng] = [
      (placeLat[place] as number) / microdegrees,
      (placeLng[place] as number) / microdegrees,
    ];
    return { lat, lng, label: this.labelOf(place, as), cost };
  }

  /** Its block nearest to the point, or else one in the middle of its list. */
  private street(name: number, near: Point | undefined, cost: number): FoundPlace {
    const { map } = this;
    const middleOf = (link: number): Point => map.pointAt(link, (map.linkDecimeters[link] as number) / 2);
    const places =
      this.links.get(name)?.map(middleOf) ?? (this.addresses.get(name) ?? []).map((at) => this.place(at, 0));
    const { lat, lng } = near
      ? places.reduce((a, b) => (distanceMeters(near, b) < distanceMeters(near, a) ? b : a))
      : (places[places.length >> 1] as Point);
    return { lat, lng, label: this.nameOf(~name), cost };
  }
}

/** Best first. Of two with one label, only the better is kept unless they lie well apart. */
export function bestPlaces(found: FoundPlace[], limit: number): (Point & { readonly label: string })[] {
  const best: FoundPlace[] = [];
  for (const place of found.sort((a, b) => a.cost - b.cost)) {
    const isRepeat = best.some(
      (other) => other.label === place.label && distanceMeters(other, place) <= 2 * nearbyMeters,
    );
    if (!isRepeat && best.push(place) === limit) break;
  }
  return best.map(({ lat, lng, label }) => ({ lat, lng, label }));
}
