import { closed } from '../map-data.js';
import type { Links } from './links.js';
import type { Restriction } from './road-rules.js';

/** A longer one is a mistake in the map. */
const maxArcsRestricted = 24;

/** The runs of arcs that no route may hold, and the runs that a search must remember because they begin one. */
export class Restrictions {
  private readonly banned = new Set<string>();
  private readonly beginnings = new Set<string>();
  private readonly firstArcs = new Set<number>();
  private readonly roadsByWay = new Map<number, number>();

  constructor(
    private readonly links: Links,
    arcsFrom: (junction: number) => Iterable<number>,
  ) {
    const { restrictions, roads } = links.extract;
    const named = new Set(
      restrictions.flatMap((each) => [...each.fromWays, ...each.viaWays, ...each.toWays]),
    );
    roads.ids.forEach((id, road) => named.has(id) && this.roadsByWay.set(id, road));
    for (const restriction of restrictions) {
      const runs = this.runsOf(restriction);
      if (!restriction.isOnly) for (const run of runs) this.ban(run);
      else for (const run of strayings(runs, (arc) => arcsFrom(links.endOf(arc)))) this.ban(run);
    }
  }

  beginsAt(arc: number): boolean {
    return this.firstArcs.has(arc);
  }

  /** What there is to remember after one more arc, or null if that arc may not be taken. */
  after(remembered: readonly number[], arc: number): number[] | null {
    const tails = remembered.map((_arc, at) => [...remembered.slice(at), arc]);
    if (tails.some((tail) => this.banned.has(tail.join()))) return null;
    return tails.find((tail) => this.beginnings.has(tail.join())) ?? [arc];
  }

  private ban(run: readonly number[]): void {
    this.banned.add(run.join());
    this.firstArcs.add(run[0] as number);
    for (let length = 2; length < run.length; length++) this.beginnings.add(run.slice(0, length).join());
  }

  /** Each way to drive what a restriction describes. */
  private runsOf({ fromWays, viaNode, viaWays, toWays, isUTurn }: Restriction): number[][] {
    const { links } = this;
    const [via, to] = [this.arcsOf(viaWays), this.arcsOf(toWays)];
    const junction = viaNode === undefined ? undefined : links.extract.nodeOf(viaNode);
    const roadOf = (arc: number): number | undefined => links.road[arc >> 1];
    const runs: number[][] = [];
    const extend = (run: readonly number[]): void => {
      const last = run.at(-1) as number;
      const leadsOn = (arc: number): boolean => links.startOf(arc) === links.endOf(last);
      const isThrough =
        junction === undefined
          ? run.length > 1 && new Set(run.slice(1).map(roadOf)).size === new Set(viaWays).size
          : links.endOf(last) === junction;
      // Where a way goes on through the junction, it is both the way ahead and the way back.
      const isMeant = (arc: number): boolean =>
        roadOf(arc) !== roadOf(last) || isUTurn === (arc === (last ^ 1));
      if (isThrough) for (const arc of to.filter(leadsOn).filter(isMeant)) runs.push([...run, arc]);
      if (run.length === maxArcsRestricted) return;
      for (const arc of via.filter(leadsOn))
        if (!run.some((past) => past >> 1 === arc >> 1)) extend([...run, arc]);
    };
    for (const arc of this.arcsOf(fromWays)) extend([arc]);
    return runs;
  }

  private arcsOf(ways: readonly number[]): number[] {
    const { firstLink, arcMs } = this.links;
    return [...new Set(ways)].flatMap((way) => {
      const road = this.roadsByWay.get(way);
      if (road === undefined) return [];
      const [first, end] = [2 * (firstLink[road] as number), 2 * (firstLink[road + 1] as number)];
      return Array.from({ length: end - first }, (_, at) => first + at).filter(
        (arc) => arcMs[arc] !== closed,
      );
    });
  }
}

/** Every way to begin one of the runs and then leave them all. */
function strayings(runs: readonly number[][], arcsAfter: (arc: number) => Iterable<number>): number[][] {
  const beginnings = runs.flatMap((run) => run.map((_arc, at) => run.slice(0, at + 1)));
  const allowed = new Set(beginnings.map((run) => run.join()));
  return runs
    .flatMap((run) => run.slice(1).map((_arc, at) => run.slice(0, at + 1)))
    .flatMap((run) => Array.from(arcsAfter(run.at(-1) as number), (arc) => [...run, arc]))
    .filter((run) => !allowed.has(run.join()));
}
