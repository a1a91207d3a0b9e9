import { LRUCache } from 'lru-cache';
import { distanceMeters, type Point, radiansPerDegree } from '../../geo/distance.js';
import { metersPerMicrodegree } from '../../geo/streets/grid.js';
import { microdegrees } from '../../geo/streets/map-data.js';
import { matchAlone } from '../../geo/streets/map-matching.js';
import type { Course } from '../../geo/streets/routes.js';
import type { StreetTravel } from '../../geo/streets/street-travel.js';
import type { DriverPosition } from '../../schemas/types.generated.js';

/** About 80 MB at most, which is some 5,000 watched rides across a city. */
const maxPointsKept = 1_000_000;
/** Farther than this from its route, a car has left it. */
const onRouteMeters = 25;
const metersPerDegree = metersPerMicrodegree * microdegrees;

interface KeptRoute {
  /** The map and the places. */
  readonly purpose: string;
  readonly from: Point;
  /** To the first place. */
  readonly course: Course;
  readonly laterSeconds: number;
}

/** The routes of watched cars, so that a heartbeat costs a search only when its car has gone another way. */
export class KeptRoutes {
  private readonly byRide = new LRUCache<string, KeptRoute>({
    maxSize: maxPointsKept,
    sizeCalculation: ({ course }) => course.points.length + 20,
  });

  secondsLeft(rideId: string, car: DriverPosition, places: readonly Point[], travel: StreetTravel): number {
    const purpose = `${travel.map.tag} ${places.map(({ lat, lng }) => `${lat},${lng}`).join(' ')}`;
    const found = this.byRide.get(rideId);
    const kept = found?.purpose === purpose ? found : undefined;
    if (kept) {
      const isStillThere = distanceMeters(car, kept.from) < onRouteMeters;
      const drivenSeconds = secondsAlong(kept.course, car) ?? (isStillThere ? 0 : null);
      if (drivenSeconds !== null) return kept.course.seconds - drivenSeconds + kept.laterSeconds;
    }
    const course = travel.course(matchAlone(travel.map, car, 'fast'), places[0] as Point);
    const laterSeconds =
      kept?.laterSeconds ??
      places.slice(1).reduce((sum, to, at) => sum + travel.time(places[at] as Point, to).seconds, 0);
    // A car that comes on to the map must not be held to a straight line.
    if (course.timedBy === 'roads') this.byRide.set(rideId, { purpose, from: car, course, laterSeconds });
    return course.seconds + laterSeconds;
  }
}

/** How far into the course the car is. Null if it is on no line of it that runs its way. */
function secondsAlong({ points, secondsTo }: Course, { lat, lng, heading }: DriverPosition): number | null {
  const across = metersPerDegree * Math.cos(lat * radiansPerDegree);
  const radians = (heading ?? 0) * radiansPerDegree;
  const [aheadEast, aheadNorth] = heading === null ? [0, 0] : [Math.sin(radians), Math.cos(radians)];
  let least = onRouteMeters ** 2;
  let seconds: number | null = null;
  for (let at = 1; at < points.length; at++) {
    const from = points[at - 1] as Point;
    const to = points[at] as Point;
    const east = (to.lng - from.lng) * across;
    const north = (to.lat - from.lat) * metersPerDegree;
    if ((east === 0 && north === 0) || east * aheadEast + north * aheadNorth < 0) continue;
    const x = (lng - from.lng) * across;
    const y = (lat - from.lat) * metersPerDegree;
    const share = Math.max(0, Math.min(1, (x * east + y * north) / (east * east + north * north)));
    const squareMeters = (x - share * east) ** 2 + (y - share * north) ** 2;
    if (squareMeters >= least) continue;
    least = squareMeters;
    seconds = (secondsTo[at - 1] as number) * (1 - share) + (secondsTo[at] as number) * share;
  }
  return seconds;
}
