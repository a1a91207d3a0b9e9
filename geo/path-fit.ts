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

  goesFurther(meters: number, seconds: number): boolean {
    return seconds * seconds * (this.tx * this.tx + this.ty * this.ty) > (meters * this.tt) ** 2;
  }

  at(t: number): Placed {
    const along = this.tt > 0 ? (t - this.t) / this.tt : 0;
    return { x: this.x + along * this.tx, y: this.y + along * this.ty, t, weight: this.weight };
  }
}

/** Where each run ends, in the split with the least error and cost of runs together. */
function runEnds(places: readonly Placed[]): number[] {
  const costs = [0];
  const starts = [0];
  for (let end = 1; end <= places.length; end++) {
    const run = new Run();
    const endT = (places[end - 1] as Placed).t;
    let least = Infinity;
    for (let start = end - 1; start >= 0; start--) {
      const place = places[start] as Placed;
      const misfit = (costs[start] as number) + run.add(place).error;
      // No earlier start can make up for this.
      if (misfit + runCosts.moving - runCosts.standing > least) break;
      const cost =
        misfit + (run.goesFurther(movingMeters, endT - place.t) ? runCosts.moving : runCosts.standing);
      if (cost >= least) continue;
      least = cost;
      starts[end] = start;
    }
    costs[end] = least;
  }
  const ends: number[] = [];
  for (let end = places.length; end > 0; end = starts[end] as number) ends.push(end);
  return ends.reverse();
}

const metersApart = (a: Placed, b: Placed): number => Math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2);

/** How the path gets from one run's last sample to the next run's first. */
function joint(before: Run, last: Placed, after: Run, first: Placed): Placed[] {
  const end = before.at(last.t);
  const start = after.at(first.t);
  const early = after.at(last.t);
  const late = before.at(first.t);
  // When, between the two samples, the lines pass nearest.
  const closingX = start.x - late.x - (early.x - end.x);
  const closingY = start.y - late.y - (early.y - end.y);
  const nearest =
    ((end.x - early.x) * closingX + (end.y - early.y) * closingY) / (closingX ** 2 + closingY ** 2 || 1);
  const t = last.t + Math.min(1, Math.max(0, nearest)) * (first.t - last.t);
  const a = before.at(t);
  const b = after.at(t);
  // As through a tunnel, which counts as its straight length.
  if (metersApart(a, b) > meetingMeters && metersApart(last, first) > movingMeters) return [end, start];
  const share = b.weight / (a.weight + b.weight);
  // On a bend the lines meet outside the road, and the samples on either side show by how much.
  const x = a.x + share * (b.x - a.x) + bendPull * (last.x - end.x + first.x - start.x);
  const y = a.y + share * (b.y - a.y) + bendPull * (last.y - end.y + first.y - start.y);
  return [{ x, y, t, weight: a.weight }];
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
  const corners: Placed[] = [];
  let before: Run | undefined;
  let start = 0;
  for (const end of runEnds(places)) {
    const run = new Run();
    for (let at = start; at < end; at++) run.add(places[at] as Placed);
    if (before) corners.push(...joint(before, places[start - 1] as Placed, run, places[start] as Placed));
    else corners.push(run.at(0));
    if (end === places.length) corners.push(run.at((places[end - 1] as Placed).t));
    before = run;
    start = end;
  }
  return corners.map(({ x, y, t }) => ({
    lat: origin.lat + y / metersPerDegree,
    lng: wrapLongitude(origin.lng + x / eastScale),
    seconds: origin.seconds + t,
  }));
}
