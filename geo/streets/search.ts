import FlatQueue from 'flatqueue';
import type { Spot, StreetMap, Turns } from './street-map.js';

/** What it takes to turn round in the middle of a two-way street. */
export const turnRoundMs = 30_000;
export const unreached = 2 ** 30 - 1;

/** The least time from an edge's start to a goal. */
export type Aim = (edge: number) => number;

const searches = new WeakMap<StreetMap, Search>();

/**
 * Dijkstra's search over a map's edges, which goes only as far as it is asked to. Forward, an edge's time is to
 * its start. Backward, it is from its end. A map has one, so beginning a search ends the one before.
 */
export class Search {
  /** Edges settled since it began. */
  work = 0;
  /** Of the last `msAt`: the edge at the spot asked about, and whether the drive stays on that one. */
  private bestEdge = -1;
  private isDirect = false;
  /** For each edge: when it was reached, or one more once settled; its time; and the edge before it. */
  private readonly states: Int32Array;
  private readonly queue = new FlatQueue<number>();
  private readonly originsByLink = new Map<number, Spot[]>();
  private epoch = 0;
  private isForward = true;
  private turns: Turns;
  private aim: Aim | undefined;

  private constructor(private readonly map: StreetMap) {
    this.states = new Int32Array(3 * map.edgeMs.length);
    this.turns = map.forward;
  }

  /** With an aim, it heads that way, and only the time to its goal can be trusted. */
  static from(map: StreetMap, car: Spot, aim?: Aim): Search {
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

  msOfEdge(edge: number): number {
    return (this.states[3 * edge] as number) < this.epoch ? unreached : (this.states[3 * edge + 1] as number);
  }

  /** The best found so far between the origin and this spot. */
  msAt(spot: Spot): number {
    const { map, states, isForward } = this;
    const origins = this.originsByLink.get(spot.link);
    let best = Infinity;
    for (let arc = 2 * spot.link; arc <= 2 * spot.link + 1; arc++) {
      if (!map.isOpen(arc)) continue;
      if (!origins && (states[3 * arc] as number) < this.epoch && !(isForward && map.arcFirstCopy[arc]))
        continue;
      const intoMs = this.msInto(spot, arc);
      const restMs = isForward ? intoMs : this.msToLeave(spot, arc);
      // A car sets out with no past, so on the arc itself. It may arrive on any copy.
      for (let edge = arc; edge >= 0; edge = isForward ? map.nextCopy(edge, arc) : -1) {
        if ((states[3 * edge] as number) < this.epoch) continue;
        const ms = (states[3 * edge + 1] as number) + restMs;
        if (ms < best) best = this.noteBest(ms, edge, false);
      }
      if (!origins) continue;
      for (const origin of origins) {
        const aheadMs = (intoMs - this.msInto(origin, arc)) * (isForward ? 1 : -1);
        const ms = aheadMs + msToFace(map, isForward ? origin : spot, arc);
        if (aheadMs >= 0 && ms <= best) best = this.noteBest(ms, arc, true);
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

  private noteBest(ms: number, edge: number, isDirect: boolean): number {
    this.bestEdge = edge;
    this.isDirect = isDirect;
    return ms;
  }

  private begin(isForward: boolean, origins: readonly Spot[], aim?: Aim): this {
    const { map } = this;
    if (this.epoch > 2 ** 30) this.states.fill((this.epoch = 0));
    this.epoch += 2;
    this.work = 0;
    this.isForward = isForward;
    this.turns = isForward ? map.forward : map.backward;
    this.aim = aim;
    this.queue.clear();
    this.originsByLink.clear();
    for (const origin of origins) {
      if (!this.originsByLink.get(origin.link)?.push(origin)) this.originsByLink.set(origin.link, [origin]);
      for (const arc of [2 * origin.link, 2 * origin.link + 1].filter((each) => map.isOpen(each))) {
        const ms = isForward ? this.msToLeave(origin, arc) : this.msInto(origin, arc);
        for (let edge = arc; edge >= 0; edge = isForward ? -1 : map.nextCopy(edge, arc))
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
      this.queue.push(next, this.aim ? ms + this.aim(next) : ms);
    }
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
