import { type Point, radiansPerDegree } from '../distance.js';
import { Grid, metersPerMicrodegree } from './grid.js';
import { closed, type MapData, microdegrees } from './map-data.js';

/** A place on a map's street. */
export interface Spot {
  /** The map's `tag`. */
  readonly map: number;
  readonly link: number;
  /** From the link's first point. */
  readonly decimeters: number;
  /** 1 as the link is drawn, -1 against that, and 0 for either. */
  readonly direction: number;
  /** How likely it is that the car is there. */
  readonly percent: number;
}

export interface Bounds {
  readonly south: number;
  readonly west: number;
  readonly north: number;
  readonly east: number;
}

/** For each edge, the turns that a search follows from it. */
export interface Turns {
  readonly first: Int32Array;
  readonly to: Int32Array;
  readonly ms: Int32Array;
}

/** A map's data, with what is worked out from it at loading. */
export class StreetMap {
  /** Tells a spot on this map from one on the map that it replaced. */
  readonly tag: number;
  readonly bounds: Bounds;
  readonly linkCount: number;
  readonly pointLink: Int32Array;
  /** Along the point's link. */
  readonly pointDecimeters: Int32Array;
  readonly linkDecimeters: Int32Array;
  readonly edgeMs: Int32Array;
  /** The arc's first copy, or 0. Its others follow. */
  readonly arcFirstCopy: Int32Array;
  readonly forward: Turns;
  readonly backward: Turns;
  /** Each point stands for the line to the next of its link. */
  readonly lines: Grid;
  /** On the quickest street. */
  readonly leastMsPerMeter: number;

  constructor(
    readonly data: MapData,
    readonly digest: string,
  ) {
    const { pointLat, pointLng, arcMs, copyArc } = data;
    this.tag = Number.parseInt(digest.slice(0, 7), 16);
    this.bounds = boundsOf(pointLat, pointLng);
    this.linkCount = data.linkFrom.length;
    this.pointLink = new Int32Array(pointLat.length);
    this.pointDecimeters = new Int32Array(pointLat.length);
    this.linkDecimeters = data.linkFrom.map((_junction, link) => this.measure(link));
    this.edgeMs = new Int32Array(arcMs.length + copyArc.length).map(
      (_zero, edge) => arcMs[this.arcOf(edge)] as number,
    );
    this.arcFirstCopy = new Int32Array(arcMs.length);
    copyArc.forEach((arc, copy) => (this.arcFirstCopy[arc] ||= arcMs.length + copy));
    this.forward = { first: data.edgeFirstTurn, to: data.turnTo, ms: data.turnMs };
    this.backward = reversed(this.forward);
    const { pointLink } = this;
    this.lines = new Grid(pointLat, pointLng, (at) => (pointLink[at] === pointLink[at + 1] ? at + 1 : -1));
    this.leastMsPerMeter = arcMs.reduce(
      (least, ms, arc) =>
        ms === closed ? least : Math.min(least, (10 * ms) / (this.linkDecimeters[arc >> 1] as number)),
      Infinity,
    );
  }

  /** -1 for no edge. */
  arcOf(edge: number): number {
    const { arcMs, copyArc } = this.data;
    return edge < arcMs.length ? edge : (copyArc[edge - arcMs.length] ?? -1);
  }

  /** Of an arc's edges, the one after this, or -1. */
  nextCopy(edge: number, arc: number): number {
    if (edge === arc) return this.arcFirstCopy[arc] || -1;
    return this.arcOf(edge + 1) === arc ? edge + 1 : -1;
  }

  edgesOf(arc: number): number[] {
    const edges = [];
    for (let edge = arc; edge >= 0; edge = this.nextCopy(edge, arc)) edges.push(edge);
    return edges;
  }

  isOpen(arc: number): boolean {
    return this.data.arcMs[arc] !== closed;
  }

  point(at: number): Point {
    const { pointLat, pointLng } = this.data;
    return { lat: (pointLat[at] as number) / microdegrees, lng: (pointLng[at] as number) / microdegrees };
  }

  lineAt(link: number, decimeters: number): number {
    const last = (this.data.linkFirstPoint[link + 1] as number) - 1;
    let line = this.data.linkFirstPoint[link] as number;
    while (line + 1 < last && (this.pointDecimeters[line + 1] as number) < decimeters) line++;
    return line;
  }

  pointAt(link: number, decimeters: number): Point {
    const { pointDecimeters, data } = this;
    const line = this.lineAt(link, decimeters);
    const start = pointDecimeters[line] as number;
    const share = (decimeters - start) / ((pointDecimeters[line + 1] as number) - start);
    return { lat: degreesAlong(data.pointLat, line, share), lng: degreesAlong(data.pointLng, line, share) };
  }

  /** Whether a street could be within so many metres. */
  isNear({ lat, lng }: Point, meters: number): boolean {
    const { south, west, north, east } = this.bounds;
    const up = meters / metersPerMicrodegree / microdegrees;
    // Wide enough up to 82 degrees, without a cosine.
    const across = 8 * up;
    return lat >= south - up && lat <= north + up && lng >= west - across && lng <= east + across;
  }

  private measure(link: number): number {
    const { linkFirstPoint, pointLat, pointLng } = this.data;
    const [first, end] = [linkFirstPoint[link] as number, linkFirstPoint[link + 1] as number];
    let decimeters = 0;
    this.pointLink.fill(link, first, end);
    for (let at = first + 1; at < end; at++)
      this.pointDecimeters[at] = decimeters += lineDecimeters(pointLat, pointLng, at - 1);
    return decimeters;
  }
}

/** From a point to the next, rounded up so that no street is shorter than the straight line. */
export function lineDecimeters(lats: ArrayLike<number>, lngs: ArrayLike<number>, at: number): number {
  const lat = lats[at] as number;
  const north = (lats[at + 1] as number) - lat;
  const cosLat = Math.cos((lat / microdegrees) * radiansPerDegree);
  const east = ((lngs[at + 1] as number) - (lngs[at] as number)) * cosLat;
  return Math.floor(10 * metersPerMicrodegree * Math.sqrt(north * north + east * east)) + 1;
}

function degreesAlong(column: Int32Array, line: number, share: number): number {
  return (
    Math.round((column[line] as number) * (1 - share) + (column[line + 1] as number) * share) / microdegrees
  );
}

function boundsOf(lats: Int32Array, lngs: Int32Array): Bounds {
  const least = (values: Int32Array): number => values.reduce((a, b) => Math.min(a, b)) / microdegrees;
  const most = (values: Int32Array): number => values.reduce((a, b) => Math.max(a, b)) / microdegrees;
  return { south: least(lats), west: least(lngs), north: most(lats), east: most(lngs) };
}

function reversed(turns: Turns): Turns {
  const first = new Int32Array(turns.first.length);
  const [to, ms] = [new Int32Array(turns.to.length), new Int32Array(turns.to.length)];
  for (const edge of turns.to) first[edge] = (first[edge] as number) + 1;
  for (let edge = 1; edge < first.length; edge++)
    first[edge] = (first[edge] as number) + (first[edge - 1] as number);
  for (let edge = 0; edge + 1 < first.length; edge++) {
    for (let turn = turns.first[edge] as number; turn < (turns.first[edge + 1] as number); turn++) {
      const next = turns.to[turn] as number;
      const at = (first[next] = (first[next] as number) - 1);
      to[at] = edge;
      ms[at] = turns.ms[turn] as number;
    }
  }
  return { first, to, ms };
}
