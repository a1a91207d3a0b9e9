// Stretches a map's times to fit recorded trips, by one factor for the whole map, one for each class of road and
// one for each neighbourhood. A factor that few trips bear on stays near 1.
import { distanceMeters, type Point } from '../../distance.js';
import { closed, type MapData, MapError, roadClassMask } from '../map-data.js';
import { findRoute } from '../routes.js';
import { snap } from '../snapping.js';
import { type Spot, StreetMap } from '../street-map.js';

export interface RecordedDrive {
  readonly pickup: Point;
  readonly dropoff: Point;
  readonly durationSeconds: number;
}

/** More trips than this change the fit little, and each costs a search. */
export const maxFittedTrips = 6000;
const minTrips = 50;
const heldOutEvery = 10;
/** The second half is routed on the first half's speeds, since drivers avoid the slow streets. */
const rounds = 2;
const passesPerRound = 30;
/** A factor is believed as far as the trips that bear on it outweigh this many whole ones. */
const priorTrips = 1.5;
/** 2^12 microdegrees, about 450 m. */
const neighbourhoodBits = 12;
const maxStrayMeters = 100;
const plausible = { leastMeters: 200, leastSeconds: 60, leastKmh: 1.5, mostKmh: 130 };
/** No one trip, with its wait at a shop or its wrong clock, pulls harder than this. */
const maxLogError = 0.7;

interface Drive {
  readonly from: Spot;
  readonly to: Spot;
  readonly ms: number;
}

/** A drive's route, as the time that it spends under each pair of factors. */
interface Routed {
  readonly ms: number;
  readonly stretches: readonly { readonly keys: readonly string[]; readonly ms: number }[];
}

/** Its error goes on from the name of the trips' file. */
export function fitSpeeds(data: MapData, trips: readonly RecordedDrive[]): MapData {
  const unfitted = new StreetMap(data, '0');
  const drives = trips.flatMap((trip) => driveOf(unfitted, trip) ?? []).slice(0, maxFittedTrips);
  if (drives.length < minTrips)
    throw new MapError(`has ${drives.length} usable trips on this map, and a fit needs ${minTrips}.`);
  const heldOut = drives.filter((_drive, at) => at % heldOutEvery === 0);
  const seen = drives.filter((_drive, at) => at % heldOutEvery !== 0);

  const factors = new Factors(data);
  const routed: Routed[] = [];
  let map = unfitted;
  for (let round = 0; round < rounds; round++) {
    for (const drive of seen.filter((_drive, at) => at % rounds === round))
      routed.push(...factors.route(map, drive));
    for (let pass = 0; pass < passesPerRound; pass++) factors.improve(routed, pass % 3);
    map = new StreetMap(factors.applied(), '0');
  }
  const [errorSeconds, unfittedErrorSeconds] = [meanError(map, heldOut), meanError(unfitted, heldOut)];
  return { ...map.data, fit: { trips: routed.length, errorSeconds, unfittedErrorSeconds } };
}

function driveOf(map: StreetMap, { pickup, dropoff, durationSeconds }: RecordedDrive): Drive | null {
  const meters = distanceMeters(pickup, dropoff);
  const kmh = (3.6 * meters) / durationSeconds;
  if (meters < plausible.leastMeters || durationSeconds < plausible.leastSeconds) return null;
  if (kmh < plausible.leastKmh || kmh > plausible.mostKmh) return null;
  const [from, to] = [snap(map, pickup), snap(map, dropoff)];
  if (!from || !to || Math.max(from.strayMeters, to.strayMeters) > maxStrayMeters) return null;
  return { from, to, ms: 1000 * durationSeconds };
}

function meanError(map: StreetMap, drives: readonly Drive[]): number {
  const errorsMs = drives.flatMap(({ from, to, ms }) => {
    const route = findRoute(map, from, to);
    return route ? Math.abs(route.ms - ms) : [];
  });
  return Math.round(errorsMs.reduce((sum, ms) => sum + ms, 0) / Math.max(1, errorsMs.length) / 1000);
}

class Factors {
  private readonly logs = new Map<string, number>();

  constructor(private readonly data: MapData) {}

  /** `map` must have the factors as they now are. */
  route(map: StreetMap, { from, to, ms }: Drive): Routed[] {
    const route = findRoute(map, from, to);
    if (!route?.ms) return [];
    const stretches = new Map<string, { keys: string[]; ms: number }>();
    route.arcs.forEach(({ arc, startMs }, at) => {
      const keys = this.keysOf(arc >> 1);
      const stretch = stretches.get(keys.join()) ?? { keys, ms: 0 };
      stretch.ms += ((route.arcs[at + 1]?.startMs ?? route.ms) - Math.max(0, startMs)) / this.product(keys);
      stretches.set(keys.join(), stretch);
    });
    return [{ ms, stretches: [...stretches.values()] }];
  }

  /** Moves the factors of one level by the mean error of the trips that they bear on. */
  improve(drives: readonly Routed[], level: number): void {
    const pulls = new Map<string, { weight: number; sum: number }>();
    for (const { ms, stretches } of drives) {
      const timesMs = stretches.map((stretch) => stretch.ms * this.product(stretch.keys));
      const totalMs = timesMs.reduce((sum, each) => sum + each, 0);
      const error = Math.max(-maxLogError, Math.min(maxLogError, Math.log(ms / totalMs)));
      stretches.forEach(({ keys }, at) => {
        const key = keys[level] as string;
        const pull = pulls.get(key) ?? { weight: 0, sum: 0 };
        pull.weight += (timesMs[at] as number) / totalMs;
        pull.sum += (error * (timesMs[at] as number)) / totalMs;
        pulls.set(key, pull);
      });
    }
    for (const [key, { weight, sum }] of pulls) {
      const log = this.logs.get(key) ?? 0;
      this.logs.set(key, log + (sum - (level === 0 ? 0 : priorTrips * log)) / (weight + priorTrips));
    }
  }

  /** A turn is slowed as the street before it is. */
  applied(): MapData {
    const { data } = this;
    const byLink = Float64Array.from(data.linkFrom, (_junction, link) => this.product(this.keysOf(link)));
    const arcMs = data.arcMs.map((ms, arc) =>
      ms === closed ? ms : Math.ceil(ms * (byLink[arc >> 1] as number)),
    );
    const turnMs = data.turnMs.slice();
    for (let edge = 0; edge + 1 < data.edgeFirstTurn.length; edge++) {
      const factor = byLink[(data.copyArc[edge - arcMs.length] ?? edge) >> 1] as number;
      for (
        let turn = data.edgeFirstTurn[edge] as number;
        turn < (data.edgeFirstTurn[edge + 1] as number);
        turn++
      )
        turnMs[turn] = 100 * Math.round(((turnMs[turn] as number) * factor) / 100);
    }
    return { ...data, arcMs, turnMs };
  }

  private keysOf(link: number): string[] {
    const { linkFirstPoint, linkKind, pointLat, pointLng } = this.data;
    const middle = ((linkFirstPoint[link] as number) + (linkFirstPoint[link + 1] as number) - 1) >> 1;
    const [row, column] = [pointLat, pointLng].map(
      (values) => (values[middle] as number) >> neighbourhoodBits,
    );
    return ['all', `class ${(linkKind[link] as number) & roadClassMask}`, `${row} ${column}`];
  }

  private product(keys: readonly string[]): number {
    return Math.exp(keys.reduce((sum, key) => sum + (this.logs.get(key) ?? 0), 0));
  }
}
