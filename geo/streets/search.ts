import FlatQueue from 'flatqueue';
import { type Point, radiansPerDegree } from '../distance.js';
import { metersPerMicrodegree } from './grid.js';
import { microdegrees } from './map-data.js';
import type { Spot, StreetMap, Turns } from './street-map.js';

/** What it takes to turn round in the middle of a two-way street. */
export const turnRoundMs = 30_000;

const searches = new WeakMap<StreetMap, Search>();

/**
 * Dijkstra's search over a map's edges, which goes only as far as it is asked to. Forward, an edge's time is to
 * its start. Backward, it is from its end. A map has one, so beginning a search ends the one before.
 */
export class Search {
  /** Edges settled since it began. */
  work = 0;
  /** Of the last `msAt`: the edge at the spot asked about, and whether the drive stays on that one. */
  bestEdge = -1;
  isDirect = false;
  /** For each edge: when it was reached, or one more once settled; its time; and the edge before it. */
  private readonly states: Int32Array;
  private readonly queue = new FlatQueue<number>();
  private readonly originsByLink = new Map<number, Spot[]>();
  private epoch = 0;
  private isForward = true;
  private turns: Turns;
  private aim: { readonly x: number; readonly y: number; readonly narrowing: number } | null = null;

  private constructor(private readonly map: StreetMap) {
    this.states = new Int32Array(3 * map.edgeMs.length);
    this.turns = map.forward;
  }

  /** With an aim, it heads that way, and only the time to that point can be trusted. */
  static from(map: StreetMap, car: Spot, aim?: Point): Search {
    return Search.of(map).begin(true, [car], aim);
  }

  /** To whichever of the places is quickest to reach. */
  static to(map: StreetMap, places: readonly Spot[]): Search {
    return Search.of(map).begin(false, places);
  }

  private static of(map: StreetMap): Search {
    let search = searches.get(map);
    if (!search) searches.set(map, (search = new Search(map)));
    return search;
  }

  /** Every time up to this is final. */
  get frontierMs(): number {
    return this.queue.peekValue() ?? Infinity;
  }

  /** The best found so far between the origin and this spot. */
  msAt(spot: Spot): number {
    const { map, states, isForward } = this;
    const origins = this.originsByLink.get(spot.link);
    let best = Infinity;
    for (let arc = 2 * spot.link; arc <= 2 * spot.link + 1; arc++) {
      if (!map.isOpen(arc)) continue;
      const intoMs = this.msInto(spot, arc);
      const restMs = isForward ? intoMs : this.msToLeave(spot, arc);
      // A car sets out with no past, so on the arc itself. It may arrive on any copy.
      for (let edge = arc; edge >= 0; edge = isForward ? this.nextCopy(edge, arc) : -1) {
        if ((states[3 * edge] as number) < this.epoch) continue;
        const ms = (states[3 * edge + 1] as number) + restMs;
        if (ms < best) [best, this.bestEdge, this.isDirect] = [ms, edge, false];
      }
      if (!origins) continue;
      for (const origin of origins) {
        const aheadMs = (intoMs - this.msInto(origin, arc)) * (isForward ? 1 : -1);
        const ms = aheadMs + msToFace(map, isForward ? origin : spot, arc);
        if (aheadMs >= 0 && ms <= best) [best, this.bestEdge, this.isDirect] = [ms, arc, true];
      }
    }
    return best;
  }

  /** Settles edges until the frontier has passed a time, or the work is spent. */
  advance(untilMs: number, maxWork: number): void {
    const { queue, states } = this;
    const { edgeMs } = this.map;
    const settled = this.epoch + 1;
    while (queue.length > 0 && (queue.peekValue() as number) <= untilMs && this.work < maxWork) {
      const edge = queue.pop() as number;
      if (states[3 * edge] === settled) continue;
      states[3 * edge] = settled;
      this.work++;
      this.spread(edge, (states[3 * edge + 1] as number) + (edgeMs[edge] as number), edge);
    }
  }

  /** The arcs of the drive that the last `msAt` found going forward, each with the time at its start. */
  arcsDriven(): { readonly arc: number; readonly startMs: number }[] {
    const arcs = [];
    let edge = this.isDirect ? ~this.bestEdge : this.bestEdge;
    for (; edge >= 0; edge = this.states[3 * edge + 2] as number)
      arcs.push({ arc: this.map.arcOf(edge), startMs: this.states[3 * edge + 1] as number });
    const car = this.originsByLink.get(~edge >> 1)?.[0] as Spot;
    arcs.push({ arc: ~edge, startMs: msToFace(this.map, car, ~edge) - this.msInto(car, ~edge) });
    return arcs.reverse();
  }

  private begin(isForward: boolean, origins: readonly Spot[], aim?: Point): this {
    const { map } = this;
    if (this.epoch > 2 ** 30) this.states.fill((this.epoch = 0));
    this.epoch += 2;
    this.work = 0;
    this.isForward = isForward;
    this.turns = isForward ? map.forward : map.backward;
    const narrowing = Math.cos(Math.max(-map.bounds.south, map.bounds.north) * radiansPerDegree);
    this.aim = aim ? { x: aim.lng * microdegrees, y: aim.lat * microdegrees, narrowing } : null;
    this.queue.clear();
    this.originsByLink.clear();
    for (const origin of origins) {
      if (!this.originsByLink.get(origin.link)?.push(origin)) this.originsByLink.set(origin.link, [origin]);
      for (const arc of [2 * origin.link, 2 * origin.link + 1].filter((each) => map.isOpen(each))) {
        const ms = isForward ? this.msToLeave(origin, arc) : this.msInto(origin, arc);
        for (let edge = arc; edge >= 0; edge = isForward ? -1 : this.nextCopy(edge, arc))
          this.spread(edge, ms, ~arc);
      }
    }
    return this;
  }

  private spread(edge: number, passedMs: number, cameFrom: number): void {
    const { states, epoch } = this;
    const { first, to, ms: turnMs } = this.turns;
    for (let turn = first[edge] as number, end = first[edge + 1] as number; turn < end; turn++) {
      const next = to[turn] as number;
      const ms = passedMs + (turnMs[turn] as number);
      const state = states[3 * next] as number;
      if (state > epoch || (state === epoch && (states[3 * next + 1] as number) <= ms)) continue;
      states[3 * next] = epoch;
      states[3 * next + 1] = ms;
      states[3 * next + 2] = cameFrom;
      this.queue.push(next, this.aim ? ms + this.leastMsToAim(next, this.aim) : ms);
    }
  }

  private leastMsToAim(edge: number, { x, y, narrowing }: NonNullable<Search['aim']>): number {
    const { data, leastMsPerMeter } = this.map;
    const arc = this.map.arcOf(edge);
    const start = (data.linkFirstPoint[(arc + 1) >> 1] as number) - (arc & 1);
    const east = ((data.pointLng[start] as number) - x) * narrowing;
    const north = (data.pointLat[start] as number) - y;
    return Math.floor(0.99 * Math.sqrt(east * east + north * north) * metersPerMicrodegree * leastMsPerMeter);
  }

  private nextCopy(edge: number, arc: number): number {
    if (edge === arc) return this.map.arcFirstCopy[arc] || -1;
    return this.map.arcOf(edge + 1) === arc ? edge + 1 : -1;
  }

  /** From the arc's start to the spot. */
  private msInto({ link, decimeters }: Spot, arc: number): number {
    const length = this.map.linkDecimeters[link] as number;
    return Math.round(
      ((this.map.edgeMs[arc] as number) * (arc & 1 ? length - decimeters : decimeters)) / length,
    );
  }

  private msToLeave(car: Spot, arc: number): number {
    return msToFace(this.map, car, arc) + (this.map.edgeMs[arc] as number) - this.msInto(car, arc);
  }
}

function msToFace(map: StreetMap, { direction }: Spot, arc: number): number {
  return direction === (arc & 1 ? 1 : -1) && map.isOpen(arc ^ 1) ? turnRoundMs : 0;
}
