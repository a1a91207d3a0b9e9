import { distanceMeters, type Point, wrapLongitude } from './distance.js';

/** GeoJSON positions, `[lng, lat]`. */
type Ring = readonly (readonly number[])[];

export type Area =
  | { readonly type: 'Polygon'; readonly coordinates: readonly Ring[] }
  | { readonly type: 'MultiPolygon'; readonly coordinates: readonly (readonly Ring[])[] };

const maxBands = 64;
const edgesPerBand = 8;

/** A ring whose longitudes run on past ±180 instead of wrapping, with its bounding box. */
class Loop {
  readonly south: number = Infinity;
  readonly north: number = -Infinity;
  readonly west: number = Infinity;
  readonly east: number = -Infinity;
  /** Latitude and longitude by turns, with the first corner again at the end. */
  private readonly corners: Float64Array;
  /** For each band of latitude, where in `corners` the edges that reach it begin. A point meets no other. */
  private readonly bands: Uint32Array[];

  constructor(ring: Ring) {
    const corners = (this.corners = new Float64Array(2 * ring.length + 2));
    let shift = 0;
    let previousLng = ring[0]?.[0] ?? 0;
    for (const [at, [lng = 0, lat = 0]] of ring.entries()) {
      const step = lng - previousLng;
      if (Math.abs(step) > 180 && Math.abs(step) < 360) shift -= Math.sign(step) * 360;
      previousLng = lng;
      corners.set([lat, lng + shift], 2 * at);
      this.south = Math.min(this.south, lat);
      this.north = Math.max(this.north, lat);
      this.west = Math.min(this.west, lng + shift);
      this.east = Math.max(this.east, lng + shift);
    }
    corners.copyWithin(2 * ring.length, 0, 2);

    const count = Math.min(maxBands, Math.ceil(ring.length / edgesPerBand));
    const bands = Array.from({ length: count }, (): number[] => []);
    for (let at = 0; at < 2 * ring.length; at += 2) {
      const ends = [at, at + 2].map((end) => this.bandOf(corners[end] as number, count));
      for (let band = Math.min(...ends); band <= Math.max(...ends); band++) bands[band]?.push(at);
    }
    this.bands = bands.map((edges) => Uint32Array.from(edges));
  }

  contains(point: Point): boolean {
    const { lat } = point;
    if (lat < this.south || lat > this.north) return false;
    const lng = point.lng - 360 * Math.floor((point.lng - this.west) / 360);
    if (lng > this.east) return false;
    const { corners, bands } = this;
    let inside = false;
    for (const at of bands[this.bandOf(lat, bands.length)] ?? []) {
      const fromLat = corners[at] as number;
      const toLat = corners[at + 2] as number;
      if (fromLat > lat === toLat > lat) continue;
      const fromLng = corners[at + 1] as number;
      const toLng = corners[at + 3] as number;
      if (lng < fromLng + ((lat - fromLat) / (toLat - fromLat)) * (toLng - fromLng)) inside = !inside;
    }
    return inside;
  }

  private bandOf(lat: number, count: number): number {
    return Math.min(count - 1, Math.floor((count * (lat - this.south)) / (this.north - this.south)));
  }
}

interface Shape {
  readonly outer: Loop;
  readonly holes: readonly Loop[];
}

const shapesByArea = new WeakMap<Area, readonly Shape[]>();

function shapesOf(area: Area): readonly Shape[] {
  let shapes = shapesByArea.get(area);
  if (!shapes) {
    const polygons = area.type === 'Polygon' ? [area.coordinates] : area.coordinates;
    shapes = polygons.map(([outer = [], ...holes]) => ({
      outer: new Loop(outer),
      holes: holes.map((hole) => new Loop(hole)),
    }));
    shapesByArea.set(area, shapes);
  }
  return shapes;
}

/**
 * An edge spanning over 180° of longitude is taken to cross the antimeridian, unless it runs from
 * -180 to 180. An area must not be changed after its first use.
 */
export function areaContains(area: Area, point: Point): boolean {
  for (const { outer, holes } of shapesOf(area)) {
    if (outer.contains(point) && !holes.some((hole) => hole.contains(point))) return true;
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

/** The ids of those that hold the point, in the zones' order. */
export function zonesAt(
  zones: readonly { readonly id: string; readonly area: Area }[],
  point: Point | null,
): string[] {
  return point ? zones.filter(({ area }) => areaContains(area, point)).map(({ id }) => id) : [];
}

export interface Box {
  readonly south: number;
  readonly north: number;
  /** These two may run on past ±180. */
  readonly west: number;
  readonly east: number;
}

/** One for each polygon. */
export function boxesOf(area: Area): Box[] {
  return shapesOf(area).map(({ outer }) => outer);
}

export interface Circle {
  readonly center: Point;
  readonly radiusMeters: number;
}

/** One that holds all of an area of a city's size. */
export function circleAround(area: Area): Circle {
  const corners = boxesOf(area).flatMap(({ south, north, west, east }) =>
    [south, north].flatMap((lat) => [west, east].map((lng) => ({ lat, lng }))),
  );
  const { lng: meridian = 0 } = corners[0] ?? {};
  const middleOf = (values: number[]): number =>
    (values.reduce((a, b) => Math.min(a, b)) + values.reduce((a, b) => Math.max(a, b))) / 2;
  const center = {
    lat: middleOf(corners.map(({ lat }) => lat)),
    lng: wrapLongitude(meridian + middleOf(corners.map(({ lng }) => wrapLongitude(lng - meridian)))),
  };
  const radiusMeters = corners.reduce((most, corner) => Math.max(most, distanceMeters(center, corner)), 0);
  return { center, radiusMeters };
}
