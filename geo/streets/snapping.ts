import { type Point, radiansPerDegree } from '../distance.js';
import { metersPerMicrodegree } from './grid.js';
import { microdegrees, noStopping } from './map-data.js';
import type { Spot, StreetMap } from './street-map.js';

/** Lays a point beside one line of a map after another. Its fields tell of the last, so that nothing is allocated. */
export class Projection {
  cosLat = 1;
  squareMeters = 0;
  /** How far along the line the nearest point is, within 0..1. */
  share = 0;
  /** The line, in metres. */
  east = 0;
  north = 0;
  private x = 0;
  private y = 0;

  of({ lat, lng }: Point): this {
    this.cosLat = Math.cos(lat * radiansPerDegree);
    this.x = lng * microdegrees;
    this.y = lat * microdegrees;
    return this;
  }

  onto({ data }: StreetMap, line: number): this {
    const across = metersPerMicrodegree * this.cosLat;
    const lng = data.pointLng[line] as number;
    const lat = data.pointLat[line] as number;
    const east = (this.east = ((data.pointLng[line + 1] as number) - lng) * across);
    const north = (this.north = ((data.pointLat[line + 1] as number) - lat) * metersPerMicrodegree);
    const x = (this.x - lng) * across;
    const y = (this.y - lat) * metersPerMicrodegree;
    const along = (x * east + y * north) / (east * east + north * north);
    const share = (this.share = along > 0 ? Math.min(along, 1) : 0);
    const offEast = x - share * east;
    const offNorth = y - share * north;
    this.squareMeters = offEast * offEast + offNorth * offNorth;
    return this;
  }

  /** Along the line's link. */
  decimeters({ pointDecimeters }: StreetMap, line: number): number {
    const start = pointDecimeters[line] as number;
    return start + Math.round(this.share * ((pointDecimeters[line + 1] as number) - start));
  }
}

export interface Snap extends Spot {
  /** From the point to its street. */
  readonly strayMeters: number;
}

/** Farther than this from every street, a place is off the map. */
export const maxStrayMeters = 300;
const radiiMeters = [40, 110, maxStrayMeters];
const projection = new Projection();

/** The nearest place where a car may stop. */
export function snap(map: StreetMap, point: Point): Snap | null {
  if (!map.isNear(point, maxStrayMeters)) return null;
  const { cosLat } = projection.of(point);
  for (const radiusMeters of radiiMeters) {
    let best = -1;
    let least = radiusMeters ** 2;
    for (let at = map.lines.gather(point, radiusMeters, cosLat) - 1; at >= 0; at--) {
      const line = map.lines.found[at] as number;
      const { squareMeters } = projection.onto(map, line);
      if (squareMeters >= least) continue;
      if ((map.data.linkKind[map.pointLink[line] as number] as number) & noStopping) continue;
      best = line;
      least = squareMeters;
    }
    if (best < 0) continue;
    const decimeters = projection.onto(map, best).decimeters(map, best);
    const link = map.pointLink[best] as number;
    return { map: map.tag, link, decimeters, direction: 0, percent: 100, strayMeters: Math.sqrt(least) };
  }
  return null;
}
