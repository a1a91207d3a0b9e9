import type { Point } from '../distance.js';
import { aimAt } from './aim.js';
import { Search } from './search.js';
import type { Spot, StreetMap } from './street-map.js';

/** A drive, point by point. */
export interface Course {
  readonly points: readonly Point[];
  /** From the start to each point. */
  readonly secondsTo: readonly number[];
  readonly seconds: number;
  readonly meters: number;
}

export interface StreetRoute {
  readonly ms: number;
  /** In order, each with the time at its start. The first began before the car's place. */
  readonly arcs: readonly { readonly arc: number; readonly startMs: number }[];
}

/** About 60 ms of searching, which crosses the largest cities. */
const maxRouteWork = 500_000;
const stepMs = 5000;

export function isSamePart({ data }: StreetMap, a: Spot, b: Spot): boolean {
  return data.linkPart[a.link] === data.linkPart[b.link];
}

/** Searches on until the time for a spot is certain. Infinity if there is no way, or the work is spent first. */
export function settle(search: Search, spot: Spot, maxWork: number): number {
  for (;;) {
    const ms = search.msAt(spot);
    if (ms <= search.frontierMs) return ms;
    if (search.work >= maxWork) return Infinity;
    search.advance(Math.min(ms, search.frontierMs + stepMs), maxWork);
  }
}

export function findRoute(map: StreetMap, from: Spot, to: Spot): StreetRoute | null {
  if (!isSamePart(map, from, to)) return null;
  const search = Search.from(map, from, aimAt(map, to));
  const ms = settle(search, to, maxRouteWork);
  return ms === Infinity ? null : { ms, arcs: search.arcsDriven() };
}

/** A junction comes twice, as the car reaches it and as it leaves. */
export function courseOf(map: StreetMap, { ms, arcs }: StreetRoute, from: Spot, to: Spot): Course {
  const points = [map.pointAt(from.link, from.decimeters)];
  const secondsTo = [0];
  let decimeters = 0;
  arcs.forEach(({ arc, startMs }, step) => {
    const link = arc >> 1;
    const length = map.linkDecimeters[link] as number;
    const along = (fromFirstPoint: number): number => (arc & 1 ? length - fromFirstPoint : fromFirstPoint);
    const start = step === 0 ? along(from.decimeters) : 0;
    const end = step === arcs.length - 1 ? along(to.decimeters) : length;
    const [first, after] = [
      map.data.linkFirstPoint[link] as number,
      map.data.linkFirstPoint[link + 1] as number,
    ];
    for (let passed = 0; passed < after - first; passed++) {
      const point = arc & 1 ? after - 1 - passed : first + passed;
      const here = along(map.pointDecimeters[point] as number);
      if (here < start || here > end) continue;
      points.push(map.point(point));
      const atMs = startMs + ((map.edgeMs[arc] as number) * here) / length;
      secondsTo.push(Math.min(ms, Math.max(0, atMs)) / 1000);
    }
    decimeters += Math.abs(end - start);
  });
  points.push(map.pointAt(to.link, to.decimeters));
  secondsTo.push(ms / 1000);
  return { points, secondsTo, seconds: ms / 1000, meters: decimeters / 10 };
}
