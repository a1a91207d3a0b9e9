// Which street a car is on. Each fix is weighed against the lines near it, with no search. The car keeps to its
// street, or one that leads on from it, until the evidence for another has added up over several fixes.
import { type Point, radiansPerDegree } from '../distance.js';
import { linkFlags, noStopping } from './map-data.js';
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
  readonly spot: Spot | null;
  /** The next likeliest place, while the fixes leave real doubt. */
  readonly otherSpot: Spot | null;
  /** The log of the odds that the car is on another street. */
  readonly doubt: number;
}

export const offTheMap: Following = { spot: null, otherSpot: null, doubt: 0 };

// Costs are negative log-likelihoods.
const leastErrorMeters = 8;
const reachMeters = { least: 35, most: 60, perErrorMeter: 3 };
const crosswiseCost = 3;
const turnCost = 0.3;
const standingOnMotorwayCost = 2;
/** Doubt moves by each fix's evidence, within these bounds. At the upper one, or on one decisive fix, the street changes. */
const doubts = { least: -6, most: 3, mostPerFix: 3, fadePerFix: 0.3, decisive: 14 };
const leastOtherPercent = 10;
/** How far from their junction two links are still one leading on to the other, beyond the car's step. */
const junctionReachMeters = 30;

/** The cosine of 25 degrees. */
const straightOn = 0.9;

const projection = new Projection();
/** The car's heading as a unit vector, or nothing. */
const ahead = { east: 0, north: 0 };

/** Null for a car that is on none of the map's streets. */
export function matchToMap(map: StreetMap, reading: Reading, before: Following): Following | null {
  if (!map.isNear(reading, reachMeters.most)) return null;
  const { pointLink } = map;
  const was = before.spot?.map === map.tag ? before.spot : null;
  const errorMeters = Math.max(leastErrorMeters, reading.accuracyMeters);
  const reach = Math.min(
    reachMeters.most,
    Math.max(reachMeters.least, reachMeters.perErrorMeter * errorMeters),
  );
  const weight = reading.heading === null ? 0 : reading.headingWeight;
  ahead.east = weight > 0 ? Math.sin((reading.heading ?? 0) * radiansPerDegree) : 0;
  ahead.north = weight > 0 ? Math.cos((reading.heading ?? 0) * radiansPerDegree) : 0;
  const isStanding = reading.motion === 'standing';

  const { cosLat } = projection.of(reading);
  const kept = was && before.doubt === doubts.least ? lineKeptTo(map, was, reading, errorMeters) : -1;
  if (kept >= 0)
    return { spot: spotOn(map, kept, 100, was, isStanding), otherSpot: null, doubt: doubts.least };

  // The best line, the best of any other link, and the best that the car could have gone on to.
  let best = -1;
  let second = -1;
  let held = -1;
  let bestCost = Infinity;
  let secondCost = Infinity;
  let heldCost = Infinity;
  for (let at = map.lines.gather(reading, reach, cosLat) - 1; at >= 0; at--) {
    const line = map.lines.found[at] as number;
    const { squareMeters } = projection.onto(map, line);
    if (squareMeters > reach * reach) continue;
    const link = pointLink[line] as number;
    const kind = map.data.linkKind[link] as number;
    const isSame = link === was?.link && isWithinStep(map, was, line, reading.stepMeters);
    const follows = isSame || (was !== null && !isStanding && leadsOn(map, was, line, reading.stepMeters));
    if (!follows && kind & (reading.motion === 'fast' ? linkFlags.tunnel : noStopping)) continue;

    let cost = squareMeters / (2 * errorMeters * errorMeters) + (follows && !isSame ? turnCost : 0);
    if (isStanding && kind & noStopping) cost += standingOnMotorwayCost;
    const along = alignment();
    const facing = (onlyDirection(map, link) || Math.sign(along)) * along;
    cost += weight * crosswiseCost * (1 - facing);
    if (cost < secondCost && (best < 0 || link !== pointLink[best])) {
      second = cost < bestCost ? best : line;
      secondCost = Math.max(cost, bestCost);
    }
    if (cost < bestCost) {
      best = line;
      bestCost = cost;
    }
    // A side street that the car does not face along has no claim to it.
    const mayHold = isSame || (follows && (weight === 0 || facing > 0.5));
    if (mayHold && cost < heldCost && (isStanding || !isPastEnd(map, line, errorMeters))) {
      held = line;
      heldCost = cost;
    }
  }
  if (best < 0) return null;

  const isHeldBest = held >= 0 && pointLink[held] === pointLink[best] && Math.abs(held - best) <= 1;
  const against = heldCost - (isHeldBest ? secondCost : bestCost);
  const doubted = before.doubt + Math.min(against, doubts.mostPerFix) - doubts.fadePerFix;
  const holds = isHeldBest || (against < doubts.decisive && doubted < doubts.most);
  const doubt = Math.max(doubts.least, holds ? doubted : bestCost - secondCost);
  const other = holds && !isHeldBest ? best : second;
  const otherPercent = other < 0 || doubt === doubts.least ? 0 : Math.round(100 / (1 + Math.exp(-doubt)));

  const otherSpot =
    otherPercent >= leastOtherPercent ? spotOn(map, other, otherPercent, was, isStanding) : null;
  const spot = spotOn(map, holds ? held : best, 100 - (otherSpot?.percent ?? 0), was, isStanding);
  return { spot, otherSpot, doubt };
}

/** The line of its link that a car is plainly still on, or -1. Most fixes end here, with no look at other streets. */
function lineKeptTo(map: StreetMap, was: Spot, reading: Reading, errorMeters: number): number {
  const { linkFirstPoint, linkKind } = map.data;
  if (reading.motion === 'standing' && (linkKind[was.link] as number) & noStopping) return -1;
  for (
    let line = linkFirstPoint[was.link] as number;
    line + 1 < (linkFirstPoint[was.link + 1] as number);
    line++
  ) {
    const { squareMeters, share } = projection.onto(map, line);
    if (squareMeters > (errorMeters * errorMeters) / 4 || share === 0 || share === 1) continue;
    if (!isWithinStep(map, was, line, reading.stepMeters)) continue;
    if (reading.motion === 'standing' || was.direction * alignment() > straightOn) return line;
  }
  return -1;
}

function spotOn(map: StreetMap, line: number, percent: number, was: Spot | null, isStanding: boolean): Spot {
  const link = map.pointLink[line] as number;
  const decimeters = projection.onto(map, line).decimeters(map, line);
  const along = alignment();
  const kept = link === was?.link ? was.direction : 0;
  const isTold = Math.abs(along) > 0.5 && (kept === 0 || !isStanding);
  const direction = onlyDirection(map, link) || (isTold ? Math.sign(along) : kept);
  return { map: map.tag, link, decimeters, direction, percent };
}

/** For a car of which only a place and a heading are known. Only a `fast` one can be on a motorway. */
export function matchAlone(
  map: StreetMap,
  { lat, lng, heading }: Point & Pick<Reading, 'heading'>,
  motion: Reading['motion'],
): Point & Pick<Following, 'spot'> {
  const reading = { lat, lng, heading, headingWeight: 1, accuracyMeters: 0, stepMeters: 0, motion };
  return { lat, lng, spot: matchToMap(map, reading, offTheMap)?.spot ?? null };
}

/** The cosine of the angle between the car's heading and the projection's line. */
function alignment(): number {
  const { east, north } = projection;
  const along = ahead.east * east + ahead.north * north;
  return along === 0 ? 0 : along / Math.sqrt(east * east + north * north);
}

/** 0 on a two-way street. */
function onlyDirection(map: StreetMap, link: number): number {
  return Number(map.isOpen(2 * link)) - Number(map.isOpen(2 * link + 1));
}

/** Along its own link, which may double back beside itself at a hairpin. */
function isWithinStep(map: StreetMap, was: Spot, line: number, stepMeters: number): boolean {
  return (
    Math.abs(projection.decimeters(map, line) - was.decimeters) <= 20 * (stepMeters + junctionReachMeters)
  );
}

/** Whether the car, having been at one spot, has just come through a junction on to the projection's line. */
function leadsOn(map: StreetMap, was: Spot, line: number, stepMeters: number): boolean {
  const { linkFrom, linkTo } = map.data;
  const link = map.pointLink[line] as number;
  const from = linkFrom[was.link];
  const to = linkTo[was.link];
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

/** Where a spot is, and the way that it faces along its street if that is known. */
export function placeOf(map: StreetMap, spot: Spot): Point & { readonly heading: number | null } {
  const { link, decimeters, direction } = spot;
  const { pointLat, pointLng } = map.data;
  const line = map.lineAt(link, decimeters);
  const { lat, lng } = map.pointAt(link, decimeters);
  const north = (pointLat[line + 1] as number) - (pointLat[line] as number);
  const east =
    ((pointLng[line + 1] as number) - (pointLng[line] as number)) * Math.cos(lat * radiansPerDegree);
  const degrees = Math.atan2(direction * east, direction * north) / radiansPerDegree;
  return { lat, lng, heading: direction === 0 ? null : Math.round(degrees + 360) % 360 };
}
