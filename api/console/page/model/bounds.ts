import type { Bounds, Point } from '../../../client/index.js';

export const wholeWorld: Bounds = { south: -90, west: -180, north: 90, east: 180 };

export function wrapLongitude(lng: number): number {
  return lng - 360 * Math.round(lng / 360);
}

function widthOf({ west, east }: Bounds): number {
  return east - west + (west > east ? 360 : 0);
}

export function contains({ south, west, north, east }: Bounds, { lat, lng }: Point): boolean {
  if (lat < south || lat > north) return false;
  return west <= east ? lng >= west && lng <= east : lng >= west || lng <= east;
}

/** Adds a share of the size on every side. It takes a map's longitudes, which run on past 180. */
export function grown(bounds: Bounds, share: number): Bounds {
  const { south, west, north, east } = bounds;
  const up = (north - south) * share;
  const along = widthOf(bounds) * share;
  const isAllRound = widthOf(bounds) + 2 * along >= 360;
  return {
    south: Math.max(-90, south - up),
    north: Math.min(90, north + up),
    west: isAllRound ? -180 : wrapLongitude(west - along),
    east: isAllRound ? 180 : wrapLongitude(east + along),
  };
}

/** Whether watching `watched` covers the view, without sending much that is out of sight. */
export function suits(watched: Bounds, view: Bounds): boolean {
  const offset = (view.west - watched.west + 360) % 360;
  const spans = widthOf(watched) === 360 || offset + widthOf(view) <= widthOf(watched);
  const covers = spans && view.south >= watched.south && view.north <= watched.north;
  return covers && widthOf(watched) < 2 * widthOf(view);
}

/** Leaves out the farthest `strayShare` of them on each side. */
export function boundsAround(points: readonly Point[], strayShare = 0): Bounds | null {
  const [first] = points;
  if (!first) return null;
  const range = (values: number[]): [number, number] => {
    const strays = Math.floor(values.sort((a, b) => a - b).length * strayShare);
    return [values[strays] ?? 0, values.at(-1 - strays) ?? 0];
  };
  const [south, north] = range(points.map(({ lat }) => lat));
  const [west, east] = range(points.map(({ lng }) => first.lng + wrapLongitude(lng - first.lng)));
  return { south, west, north, east };
}
