import type { Point } from './distance.js';

/** GeoJSON positions, `[lng, lat]`. */
type Ring = readonly (readonly number[])[];

export type Area =
  | { readonly type: 'Polygon'; readonly coordinates: readonly Ring[] }
  | { readonly type: 'MultiPolygon'; readonly coordinates: readonly (readonly Ring[])[] };

/** A ring whose longitudes run on past ±180 instead of wrapping, with its bounding box. */
interface Loop {
  readonly corners: readonly Point[];
  readonly south: number;
  readonly north: number;
  readonly west: number;
  readonly east: number;
}

interface PreparedPolygon {
  readonly outer: Loop;
  readonly holes: readonly Loop[];
}

const shapesByArea = new WeakMap<Area, readonly PreparedPolygon[]>();

/**
 * An edge spanning over 180° of longitude is taken to cross the antimeridian, unless it runs from
 * -180 to 180. An area must not be changed after its first use.
 */
export function areaContains(area: Area, point: Point): boolean {
  for (const { outer, holes } of shapesOf(area)) {
    if (loopContains(outer, point) && !holes.some((hole) => loopContains(hole, point))) return true;
  }
  return false;
}

/** The first market whose area holds the point. A market with no area is the whole world. */
export function findMarket<M extends { readonly area?: Area | null }>(
  markets: readonly M[],
  point: Point,
): M | undefined {
  return markets.find(({ area }) => !area || areaContains(area, point));
}

function shapesOf(area: Area): readonly PreparedPolygon[] {
  let shapes = shapesByArea.get(area);
  if (!shapes) {
    const polygons = area.type === 'Polygon' ? [area.coordinates] : area.coordinates;
    shapes = polygons.map(([outer = [], ...holes]) => ({ outer: toLoop(outer), holes: holes.map(toLoop) }));
    shapesByArea.set(area, shapes);
  }
  return shapes;
}

function toLoop(ring: Ring): Loop {
  const corners: Point[] = [];
  const box = { south: Infinity, north: -Infinity, west: Infinity, east: -Infinity };
  let shift = 0;
  let previousLng = ring[0]?.[0] ?? 0;
  for (const [lng = 0, lat = 0] of ring) {
    const step = lng - previousLng;
    if (Math.abs(step) > 180 && Math.abs(step) < 360) shift -= Math.sign(step) * 360;
    previousLng = lng;
    corners.push({ lat, lng: lng + shift });
    box.south = Math.min(box.south, lat);
    box.north = Math.max(box.north, lat);
    box.west = Math.min(box.west, lng + shift);
    box.east = Math.max(box.east, lng + shift);
  }
  return { corners, ...box };
}

function loopContains(loop: Loop, point: Point): boolean {
  const { lat } = point;
  if (lat < loop.south || lat > loop.north) return false;
  const lng = point.lng - 360 * Math.floor((point.lng - loop.west) / 360);
  let from = loop.corners.at(-1);
  if (lng > loop.east || !from) return false;
  let inside = false;
  for (const to of loop.corners) {
    const straddles = from.lat > lat !== to.lat > lat;
    if (straddles && lng < from.lng + ((lat - from.lat) / (to.lat - from.lat)) * (to.lng - from.lng)) {
      inside = !inside;
    }
    from = to;
  }
  return inside;
}
