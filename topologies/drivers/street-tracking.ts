import { distanceMeters } from '../../geo/distance.js';
import {
  type Following,
  matchToMap,
  offTheMap,
  placeOf,
  type Reading,
} from '../../geo/streets/map-matching.js';
import type { StreetMap } from '../../geo/streets/street-map.js';
import type { Fix, MatchedPosition, Spot, Track, TrackedPosition } from '../../schemas/types.generated.js';
import { isKnown } from './gps-filter.js';

const metersPerSecond = { moving: 1, fast: 8 };
/** With no speed reported, a shorter step could be a parked car's noise. */
const leastMovingStepMeters = 25;
/** A heading that a standing car reports is stale, and one worked out from two fixes is rough. */
const headingWeights = { reported: 1, standing: 0.4, derived: 0.6 };

/** For a fix that has moved the track. The first map that has the car on a street counts. */
export function followStreet(
  maps: readonly StreetMap[],
  fix: Fix,
  track: Track,
  before: TrackedPosition | undefined,
): Following {
  if (maps.length === 0) return offTheMap;
  const reading = readingOf(fix, track, before?.track);
  for (const map of maps) {
    const following = matchToMap(map, reading, before ?? offTheMap);
    if (following) return following;
  }
  return offTheMap;
}

export function matchedPosition(maps: readonly StreetMap[], spot: Spot | null): MatchedPosition | null {
  const map = spot && maps.find(({ tag }) => tag === spot.map);
  return map ? placeOf(map, spot) : null;
}

function readingOf(fix: Fix, track: Track, before: Track | undefined): Reading {
  const stepMeters = before ? distanceMeters(before, track) : 0;
  const accuracyMeters = isKnown(fix.accuracy) ? fix.accuracy : 0;
  const hasStepped = before !== undefined && stepMeters > Math.max(leastMovingStepMeters, 2 * accuracyMeters);
  const derivedSpeed = hasStepped ? stepMeters / Math.max(1, (track.seenAtMs - before.seenAtMs) / 1000) : 0;
  const speed = isKnown(fix.speed) ? fix.speed : derivedSpeed;
  const motion =
    speed >= metersPerSecond.fast ? 'fast' : speed >= metersPerSecond.moving ? 'moving' : 'standing';
  const reported =
    isKnown(fix.speed) && motion === 'standing' ? headingWeights.standing : headingWeights.reported;
  const headingWeight = isKnown(fix.heading) ? reported : motion === 'standing' ? 0 : headingWeights.derived;
  return {
    lat: track.lat,
    lng: track.lng,
    accuracyMeters,
    heading: track.heading,
    headingWeight,
    stepMeters,
    motion,
  };
}
