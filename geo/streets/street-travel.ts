import { distanceMeters, type Point } from '../distance.js';
import type { Neighbour } from '../nearest-index.js';
import {
  type Choice,
  type Pace,
  StraightTravel,
  type Timed,
  timed,
  type Timing,
  type Travel,
  type Whereabouts,
} from '../travel.js';
import { type Course, courseOf, findRoute, isSamePart, settle } from './routes.js';
import { Search } from './search.js';
import { type Snap, snap } from './snapping.js';
import type { Spot, StreetMap } from './street-map.js';

/** For one pickup or one car: about 10 ms. */
const maxWork = 100_000;
/** What a search costs besides its edges, counted in edges. */
const workToBegin = 800;
/** Added for a car with no way to the rider that a search finds, so that it is the last resort. */
const noRouteSeconds = 1800;
/** The way between a place and its street is a crawl. GPS error alone costs nothing. */
const offStreet = { freeMeters: 30, msPerMeter: 240 };
/** The nearest few tell the search how far to go. Any other car that it has passed by then is taken too. */
const polledPerChosen = 3;

function offStreetMs(spot: Spot | Snap): number {
  if (!('strayMeters' in spot)) return 0;
  return Math.round(Math.max(0, spot.strayMeters - offStreet.freeMeters) * offStreet.msPerMeter);
}

/** The time to expect of a car that may be at another spot. */
function blend(ms: number, other: Spot | null, msFrom: (spot: Spot) => number): number {
  const otherMs = other && ms < Infinity ? msFrom(other) : Infinity;
  return other && otherMs < Infinity ? Math.round(ms + ((otherMs - ms) * other.percent) / 100) : ms;
}

export function bySeconds<T>(a: Timed<T>, b: Timed<T>): number {
  return a.seconds - b.seconds || a.meters - b.meters || (a.id < b.id ? -1 : 1);
}

/** Times by one map's streets. Where either end is off the map, the straight line answers. */
export class StreetTravel implements Travel {
  /** Edges that its searches have settled, which is a cost that every machine counts alike. */
  work = 0;
  private readonly straight: StraightTravel;

  constructor(
    readonly map: StreetMap,
    pace: Pace,
  ) {
    this.straight = new StraightTravel(pace);
  }

  time(from: Whereabouts, to: Point): Timing {
    const [start, end] = [this.spotOf(from), snap(this.map, to)];
    const msFrom = (spot: Spot | null): number =>
      (spot && end && findRoute(this.map, spot, end)?.ms) ?? Infinity;
    return this.timing(
      start,
      end,
      blend(msFrom(start), this.otherSpotOf(from), msFrom),
      distanceMeters(from, to),
    );
  }

  course(from: Whereabouts, to: Point): Course & Timing {
    const [start, end] = [this.spotOf(from), snap(this.map, to)];
    const route = start && end && findRoute(this.map, start, end);
    if (!route) return this.straight.course(from, to);
    const { points, secondsTo, meters } = courseOf(this.map, route, start, end);
    const leadSeconds = offStreetMs(start) / 1000;
    const offMeters = (offStreetMs(start) + offStreetMs(end)) / offStreet.msPerMeter;
    return {
      ...this.timing(start, end, route.ms, 0),
      points: leadSeconds > 0 ? [{ lat: from.lat, lng: from.lng }, ...points] : points,
      secondsTo: leadSeconds > 0 ? [0, ...secondsTo.map((seconds) => seconds + leadSeconds)] : secondsTo,
      meters: meters + offMeters,
    };
  }

  timeAll<T extends Whereabouts>(cars: readonly Neighbour<T>[], to: Point): Timed<T>[] {
    const end = snap(this.map, to);
    if (!end) return this.straight.timeAll(cars);
    const search = Search.to(this.map, [end]);
    const msFrom = (spot: Spot | null): number =>
      spot && isSamePart(this.map, spot, end) ? settle(search, spot, maxWork) : Infinity;
    const times = cars.map((car) => {
      const start = this.spotOf(car.value);
      return timed(
        car,
        this.timing(start, end, blend(msFrom(start), this.otherSpotOf(car.value), msFrom), car.meters),
      );
    });
    this.work += workToBegin + search.work;
    return times;
  }

  /**
   * One search for all the places, which suits a car that many are waiting for. It ends once `count` of them have
   * their times, and the others get estimates that are longer than those.
   */
  timesFrom(car: Whereabouts, places: readonly Point[], count = places.length): Timing[] {
    const start = this.spotOf(car);
    if (!start) return places.map((place) => this.straight.time(car, place));
    const ends = places.map((place) => snap(this.map, place));
    const other = this.otherSpotOf(car);
    const [own, others] = [this.msToEach(start, ends, count), other && this.msToEach(other, ends, count)];
    return places.map((place, at) => {
      const [end, meters, ms] = [ends[at] ?? null, distanceMeters(car, place), own.timesMs[at] as number];
      const otherMs = (): number => Math.min(others?.timesMs[at] ?? 0, others?.beyondMs ?? 0);
      if (ms < Infinity || !end || own.beyondMs === Infinity || !isSamePart(this.map, start, end))
        return this.timing(start, end, blend(ms, other, otherMs), meters);
      const leastMs = blend(own.beyondMs, other, otherMs) + offStreetMs(start);
      return { seconds: Math.max(leastMs / 1000, this.straight.over(meters).seconds), timedBy: 'estimate' };
    });
  }

  quickest<T extends Whereabouts>(to: Point, choice: Choice<T>): Timed<T>[] {
    const { among, limit, radiusMeters, accepts } = choice;
    const end = snap(this.map, to);
    if (!end) return this.straight.quickest(to, choice);
    const nearest = among.nearest(to, polledPerChosen * limit, radiusMeters, accepts);
    if (nearest.length === 0) return [];
    const search = Search.to(this.map, [end]);
    const starts = nearest.map(({ value }) => this.spotOf(value));
    const reachable = starts.filter((start): start is Spot => !!start && isSamePart(this.map, start, end));
    const enoughMs = this.searchFor(limit, reachable, search);
    const { frontierMs } = search;
    // The search is not taken further for a car's other place, which counts as just beyond it.
    const leastMsFrom = (spot: Spot): number => Math.min(frontierMs, search.msAt(spot));
    const timedCar = (car: Neighbour<T>, start: Spot | null): Timed<T> => {
      const ms = start ? search.msAt(start) : Infinity;
      const blendedMs = ms <= frontierMs ? blend(ms, this.otherSpotOf(car.value), leastMsFrom) : Infinity;
      return timed(car, this.timing(start, end, blendedMs, car.meters));
    };
    const cars = nearest.map((car, at) => timedCar(car, starts[at] ?? null));

    const reachMeters = Math.min(radiusMeters, enoughMs / this.map.leastMsPerMeter + offStreet.freeMeters);
    if (nearest.length === polledPerChosen * limit && (nearest.at(-1)?.meters ?? 0) <= reachMeters) {
      // A car that is on no street is not worth placing from so far away.
      const isPassed = (car: T, id: string): boolean => {
        this.work++;
        return (
          car.spot?.map === this.map.tag && search.msAt(car.spot) <= enoughMs && (accepts?.(car, id) ?? true)
        );
      };
      // With no limit every car in reach is looked at, so the work does not depend on how the index was filled.
      for (const car of among.nearest(to, Infinity, reachMeters, isPassed))
        if (!nearest.some(({ id }) => id === car.id)) cars.push(timedCar(car, this.spotOf(car.value)));
    }
    return cars.sort(bySeconds).slice(0, limit);
  }

  /**
   * Each car's seconds to whichever of the places it reaches first, by one search that ends when `count` cars
   * have theirs. The others take at least `beyondSeconds`.
   */
  timesToAny(
    cars: readonly Whereabouts[],
    places: readonly Point[],
    count: number,
  ): { readonly seconds: (number | null)[]; readonly beyondSeconds: number } {
    const search = Search.to(
      this.map,
      places.flatMap((place) => snap(this.map, place) ?? []),
    );
    const starts = cars.map((car) => this.spotOf(car));
    const onMap = starts.filter((start) => start !== null);
    const enoughMs = this.searchFor(count, onMap, search);
    const seconds = starts.map((start) => {
      const ms = start ? search.msAt(start) : Infinity;
      return ms <= enoughMs ? ms / 1000 : null;
    });
    return { seconds, beyondSeconds: enoughMs / 1000 };
  }

  /** Searches until so many of the spots have their times for certain, and gives the time that it took the last. */
  private searchFor(count: number, starts: readonly Spot[], search: Search): number {
    const wanted = Math.min(count, starts.length);
    const timesMs = new Float64Array(starts.length).fill(Infinity);
    for (let searchedMs = 0; wanted > 0;) {
      const { frontierMs } = search;
      let certain = 0;
      for (let at = 0; at < starts.length; at++) {
        const start = starts[at] as Spot;
        if ((timesMs[at] as number) > searchedMs) timesMs[at] = search.msAt(start) + offStreetMs(start);
        if ((timesMs[at] as number) <= frontierMs) certain++;
      }
      if (certain >= wanted || search.work >= maxWork) break;
      searchedMs = frontierMs;
      // Each look at the cars costs as much as settling as many edges, so with many the steps are longer.
      search.advance((starts.length > 500 ? 1.4 : 1.08) * frontierMs + 8000, maxWork);
    }
    this.work += workToBegin + search.work;
    const finalMs = timesMs.filter((ms) => ms < Infinity && ms <= search.frontierMs).sort();
    return finalMs[Math.min(wanted, finalMs.length) - 1] ?? 0;
  }

  /** Infinity for an end that the search stopped short of. That takes at least `beyondMs`. */
  private msToEach(
    start: Spot,
    ends: readonly (Spot | null)[],
    count: number,
  ): { timesMs: number[]; beyondMs: number } {
    const search = Search.from(this.map, start);
    this.searchFor(
      count,
      ends.filter((end): end is Spot => !!end && isSamePart(this.map, start, end)),
      search,
    );
    const timesMs = ends.map((end) => (end ? search.msAt(end) : Infinity));
    const { frontierMs, work } = search;
    return {
      timesMs: timesMs.map((ms) => (ms <= frontierMs ? ms : Infinity)),
      beyondMs: work < maxWork ? frontierMs : Infinity,
    };
  }

  private otherSpotOf({ otherSpot }: Whereabouts): Spot | null {
    return otherSpot?.map === this.map.tag ? otherSpot : null;
  }

  private spotOf(car: Whereabouts): Spot | null {
    return car.spot?.map === this.map.tag ? car.spot : snap(this.map, car);
  }

  private timing(start: Spot | null, end: Spot | null, ms: number, straightMeters: number): Timing {
    if (!start || !end) return this.straight.over(straightMeters);
    if (ms < Infinity)
      return { seconds: (ms + offStreetMs(start) + offStreetMs(end)) / 1000, timedBy: 'roads' };
    return { seconds: this.straight.over(straightMeters).seconds + noRouteSeconds, timedBy: 'estimate' };
  }
}

/** The first of the maps that has a street near all of the places. */
export function mapCovering(maps: readonly StreetMap[], ...places: Point[]): StreetMap | undefined {
  return maps.find((map) => places.every((place) => snap(map, place) !== null));
}

/** How cars get to a place under a market's matching rules. */
export function travelTo(
  place: Point,
  maps: readonly StreetMap[],
  rules: Pace & { readonly travel?: 'roads' | 'straight' },
): Travel {
  const map = rules.travel === 'straight' ? undefined : mapCovering(maps, place);
  return map ? new StreetTravel(map, rules) : new StraightTravel(rules);
}
