// Adding up noisy steps overstates a drive, and smoothing them cuts its corners. So the samples are split into
// runs of steady velocity, and the path goes through the places where one run's line meets the next.
import { earthRadiusMeters, type Point, radiansPerDegree, wrapLongitude } from './distance.js';

export interface Sample extends Point {
  /** On any clock, and rising. */
  readonly seconds: number;
  /** One over the variance of its error along each axis, in metres. */
  readonly weight: number;
}

/** What a run must save in weighted squared error. A false corner adds little to a car that is moving anyway. */
const runCosts = { moving: 13, standing: 26 };
/** Noise does not move a parked car this far. */
const movingMeters = 55;
/** Lines that pass no nearer than this have no corner in common. */
const meetingMeters = 60;
/** A corner is moved halfway to the road, by two samples. All the way would cut the bend. */
const bendPull = 0.25;
const metersPerDegree = earthRadiusMeters * radiansPerDegree;

/** In metres and seconds from the first sample. */
interface Placed {
  readonly x: number;
  readonly y: number;
  readonly t: number;
  readonly weight: number;
}

/** Weighted least squares of place against time, by running means. */
class Run {
  private weight = 0;
  private t = 0;
  private x = 0;
  private y = 0;
  private tt = 0;
  private tx = 0;
  private ty = 0;
  private spread = 0;

  add({ x, y, t, weight }: Placed): this {
    const share = weight / (this.weight + weight);
    const pull = share * this.weight;
    const dt = t - this.t;
    const dx = x - this.x;
    const dy = y - this.y;
    this.tt += pull * dt * dt;
    this.tx += pull * dt * dx;
    this.ty += pull * dt * dy;
    this.spread += pull * (dx * dx + dy * dy);
    this.weight += weight;
    this.t += share * dt;
    this.x += share * dx;
    this.y += share * dy;
    return this;
  }

  get error(): number {
    return this.tt > 0 ? this.spread - (this.tx * this.tx + this.ty * this.ty) / this.tt : this.spread;
  }

  metersIn(seconds: number): number {
    return this.tt > 0 ? (seconds * Math.sqrt(this.tx * this.tx + this.ty * this.ty)) / this.tt : 0;
  }

  at(t: number): Placed {
    const along = this.tt > 0 ? (t - this.t) / this.tt : 0;
    return { x: this.x + along * this.tx, y: this.y + along * this.ty, t, weight: this.weight };
  }
}

/** The split with the least error and cost of runs together. */
function splitIntoRuns(places: readonly Placed[]): Placed[][] {
  const costs = [0];
  const starts = [0];
  for (let end = 1; end <= places.length; end++) {
    const run = new Run();
    let least = Infinity;
    for (let start = end - 1; start >= 0; start--) {
      const { error } = run.add(places[start] as Placed);
      if (error > least) break;
      const isMoving =
        run.metersIn((places[end - 1] as Placed).t - (places[start] as Placed).t) > movingMeters;
      const cost = (costs[start] as number) + error + (isMoving ? runCosts.moving : runCosts.standing);
      if (cost >= least) continue;
      least = cost;
      starts[end] = start;
    }
    costs[end] = least;
  }
  const runs: Placed[][] = [];
  for (let end = places.length; end > 0; end = starts[end] as number)
    runs.unshift(places.slice(starts[end], end));
  return runs;
}

const metersApart = (a: Placed, b: Placed): number => Math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2);

/** How the path gets from one run's last sample to the next run's first. */
function joint(before: Run, last: Placed, after: Run, first: Placed): Placed[] {
  const gapAt = (t: number): [number, number] => {
    const [a, b] = [before.at(t), after.at(t)];
    return [b.x - a.x, b.y - a.y];
  };
  const [[fromX, fromY], [toX, toY]] = [gapAt(last.t), gapAt(first.t)];
  const closing = (toX - fromX) ** 2 + (toY - fromY) ** 2;
  const nearest = closing > 0 ? -(fromX * (toX - fromX) + fromY * (toY - fromY)) / closing : 0;
  const t = last.t + Math.min(1, Math.max(0, nearest)) * (first.t - last.t);
  const [a, b] = [before.at(t), after.at(t)];
  const [end, start] = [before.at(last.t), after.at(first.t)];
  // As through a tunnel, which counts as its straight length.
  if (metersApart(a, b) > meetingMeters && metersApart(last, first) > movingMeters) return [end, start];
  const share = b.weight / (a.weight + b.weight);
  // On a bend the lines meet outside the road, and the samples on either side show by how much.
  const along = (axis: 'x' | 'y'): number =>
    a[axis] + share * (b[axis] - a[axis]) + bendPull * (last[axis] - end[axis] + first[axis] - start[axis]);
  return [{ ...a, x: along('x'), y: along('y') }];
}

export type Corner = Omit<Sample, 'weight'>;

/** The corners of the likeliest path, from its start to its end. For samples within a city. */
export function fitPath(samples: readonly Sample[]): Corner[] {
  const [origin] = samples;
  if (!origin) return [];
  const eastScale = metersPerDegree * Math.cos(origin.lat * radiansPerDegree);
  const places = samples.map(({ lat, lng, seconds, weight }) => ({
    x: wrapLongitude(lng - origin.lng) * eastScale,
    y: (lat - origin.lat) * metersPerDegree,
    t: seconds - origin.seconds,
    weight,
  }));
  const runs = splitIntoRuns(places).map((members) => ({
    line: members.reduce((run, place) => run.add(place), new Run()),
    first: members[0] as Placed,
    last: members.at(-1) as Placed,
  }));
  const corners = runs.flatMap(({ line, first, last }, at) => {
    const next = runs[at + 1];
    const ending = next ? joint(line, last, next.line, next.first) : [line.at(last.t)];
    return at === 0 ? [line.at(first.t), ...ending] : ending;
  });
  return corners.map(({ x, y, t }) => ({
    lat: origin.lat + y / metersPerDegree,
    lng: wrapLongitude(origin.lng + x / eastScale),
    seconds: origin.seconds + t,
  }));
}
