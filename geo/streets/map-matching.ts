// Which street a car is on. Each fix is weighed against the lines near it, with no search. The car keeps to its
// street, or one that leads on from it, until the evidence for another has added up over several fixes.
import { type Point, radiansPerDegree } from '../distance.js';
import { linkFlags, microdegrees, noStopping } from './map-data.js';
import { Projection } from './snapping.js';
import type { Spot, StreetMap } from './street-map.js';

/** What is known of a car at one fix. */
export interface Reading extends Point {
  readonly accuracyMeters: number;
  readonly heading: number | null;
  /** How far the heading is believed, within 0..1. */
  readonly headingWeight: number;
  /** Since the fix before. */
  readonly stepMeters: number;
  readonly motion: 'standing' | 'moving' | 'fast';
}

export interface Following {
  readonly spot: Spot;
  /** The evidence so far that the car is on another street. */
  readonly doubt: number;
}

export interface Match extends Following, Point {
  /** Of the street, the way that the car faces. Null if that is not known. */
  readonly heading: number | null;
}

// Costs are negative log-likelihoods.
const leastErrorMeters = 10;
const reachMeters = { least: 35, most: 60, perErrorMeter: 3 };
const crosswiseCost = 3;
const turnCost = 0.3;
const standingOnMotorwayCost = 2;
const evidence = { mostPerFix: 3, fadePerFix: 0.5, enough: 5, decisive: 9 };
/** How far from their junction two links are still one leading on to the other, beyond the car's step. */
const junctionReachMeters = 30;

const projection = new Projection();

/** Null for a car that is on none of the map's streets. */
export function matchToMap(map: StreetMap, reading: Reading, before: Following | null): Match | null {
  if (!map.isNear(reading, reachMeters.most)) return null;
  const was = before?.spot.map === map.tag ? before.spot : null;
  const errorMeters = Math.max(leastErrorMeters, reading.accuracyMeters);
  const reach = Math.min(reachMeters.most, Math.max(reachMeters.least, reachMeters.perErrorMeter * errorMeters));
  const weight = reading.heading === null ? 0 : reading.headingWeight;
  const east = weight && Math.sin((reading.heading ?? 0) * radiansPerDegree);
  const north = weight && Math.cos((reading.heading ?? 0) * radiansPerDegree);
  const isStanding = reading.motion === 'standing';

  let [best, bestCost, held, heldCost] = [-1, Infinity, -1, Infinity];
  for (let at = map.lines.gather(reading, reach, projection.of(reading).cosLat) - 1; at >= 0; at--) {
    const line = map.lines.found[at] as number;
    const { squareMeters } = projection.onto(map, line);
    if (squareMeters > reach * reach) continue;
    const link = map.pointLink[line] as number;
    const kind = map.data.linkKind[link] as number;
    const isSame = link === was?.link;
    const follows = isSame || (was !== null && !isStanding && leadsOn(map, was, line, reading.stepMeters));
    if (!follows && kind & (reading.motion === 'fast' ? linkFlags.tunnel : noStopping)) continue;

    let cost = squareMeters / (2 * errorMeters * errorMeters) + (isSame ? 0 : turnCost);
    if (isStanding && kind & noStopping) cost += standingOnMotorwayCost;
    if (weight > 0) {
      const along = alignment(east, north);
      cost += weight * crosswiseCost * (1 - (onlyDirection(map, link) || Math.sign(along)) * along);
    }
    if (cost < bestCost) [best, bestCost] = [line, cost];
    if (follows && cost < heldCost && (isStanding || !isPastEnd(map, line, errorMeters)))
      [held, heldCost] = [line, cost];
  }
  if (best < 0) return null;

  const against = heldCost - bestCost;
  const doubt =
    against > 0 ? (before?.doubt ?? 0) + Math.min(against, evidence.mostPerFix) - evidence.fadePerFix : 0;
  const holds = against < evidence.decisive && doubt < evidence.enough;
  const line = holds ? held : best;
  const link = map.pointLink[line] as number;
  const decimeters = projection.onto(map, line).decimeters(map, line);
  const along = weight && alignment(east, north);
  const kept = link === was?.link ? was.direction : 0;
  const isTold = Math.abs(along) > 0.5 && (kept === 0 || !isStanding);
  const direction = onlyDirection(map, link) || (isTold ? Math.sign(along) : kept);
  return matchOn(map, line, { map: map.tag, link, decimeters, direction }, holds ? Math.max(0, doubt) : 0);
}

/** The cosine of the angle between a heading and the projection's line. */
function alignment(east: number, north: number): number {
  const meters = Math.sqrt(projection.east ** 2 + projection.north ** 2);
  return meters && (east * projection.east + north * projection.north) / meters;
}

/** 0 on a two-way street. */
function onlyDirection(map: StreetMap, link: number): number {
  return Number(map.isOpen(2 * link)) - Number(map.isOpen(2 * link + 1));
}

/** Whether the car, having been at one spot, has just come through a junction on to the projection's line. */
function leadsOn(map: StreetMap, was: Spot, line: number, stepMeters: number): boolean {
  const { linkFrom, linkTo } = map.data;
  const link = map.pointLink[line] as number;
  const [from, to] = [linkFrom[was.link], linkTo[was.link]];
  const meetsAtStart = linkFrom[link] === from || linkFrom[link] === to;
  const meetsAtEnd = linkTo[link] === from || linkTo[link] === to;
  if (!meetsAtStart && !meetsAtEnd) return false;
  const reach = 10 * (stepMeters + junctionReachMeters);
  const decimeters = projection.decimeters(map, line);
  return (
    (meetsAtStart && decimeters <= reach) ||
    (meetsAtEnd && (map.linkDecimeters[link] as number) - decimeters <= reach)
  );
}

/** A car that has crossed several short links since its last fix must not be held at the end of the first. */
function isPastEnd({ pointLink }: StreetMap, line: number, errorMeters: number): boolean {
  const { share, squareMeters } = projection;
  const beyond = share === 0 ? line - 1 : share === 1 ? line + 2 : line;
  return pointLink[beyond] !== pointLink[line] && squareMeters > errorMeters * errorMeters;
}

function matchOn({ data }: StreetMap, line: number, spot: Spot, doubt: number): Match {
  const { share, east, north } = projection;
  const between = (column: Int32Array): number =>
    Math.round((column[line] as number) * (1 - share) + (column[line + 1] as number) * share) / microdegrees;
  const degrees = Math.atan2(spot.direction * east, spot.direction * north) / radiansPerDegree;
  const heading = spot.direction === 0 ? null : Math.round(degrees + 360) % 360;
  return { spot, doubt, lat: between(data.pointLat), lng: between(data.pointLng), heading };
}
