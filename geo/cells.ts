import {
  cellToBoundary,
  cellToChildren,
  cellToLatLng,
  getHexagonEdgeLengthAvg,
  getResolution,
  gridDisk,
  latLngToCell,
} from 'h3-js';
import { LRUCache } from 'lru-cache';
import { distanceMeters, type Point } from './distance.js';

const positionResolution = 9;
/** A district is about a kilometre across. */
export const districtResolution = 8;
export const surgeResolution = 7;
/** A block holds 49 surge cells. */
const blockResolution = 5;

const hexDigits = '0123456789abcdef';
const cellIdLength = 15;

/** The resolution-9 cell of a point. Every coarser cell is derived from it, never looked up directly. */
export function cellOf(point: Point): string {
  return latLngToCell(point.lat, point.lng, positionResolution);
}

/** H3's `cellToParent` for a resolution no finer than the cell's, without the trip into the library. */
export function parentCell(cell: string, resolution: number): string {
  // The second hex digit is the resolution, and each finer level is three trailing bits, all set.
  const unusedBits = 3 * (15 - resolution);
  const last = cellIdLength - 1 - (unusedBits >> 2);
  const code = cell.charCodeAt(last);
  const lastDigit = (code > 57 ? code - 87 : code - 48) | ((1 << (unusedBits & 3)) - 1);
  const head = `8${hexDigits.charAt(resolution)}${cell.slice(2, last)}${hexDigits.charAt(lastDigit)}`;
  return head.padEnd(cellIdLength, 'f');
}

export function surgeCellOf(point: Point): string {
  return parentCell(cellOf(point), surgeResolution);
}

export function shardOf(point: Point, shardResolution: number): string {
  return parentCell(cellOf(point), shardResolution);
}

export function cellCenter(cell: string): Point {
  const [lat, lng] = cellToLatLng(cell);
  return { lat, lng };
}

/** The corners, counter-clockwise; the first is not repeated. */
export function cellBoundary(cell: string): Point[] {
  return cellToBoundary(cell).map(([lat, lng]) => ({ lat, lng }));
}

/**
 * Every shard that owns ground within the radius of any point of `cell`, sorted, and now and then one
 * that is just out of reach. Repeats get the same array while it is cached.
 */
export function shardsWithin(cell: string, radiusMeters: number, shardResolution: number): readonly string[] {
  const radiusKey = radiusMeters * 16 + shardResolution;
  const halos = halosByRadius.peek(radiusKey) ?? halosByRadius.memo(radiusKey);
  const known = halos.peek(cell);
  if (known) return known;
  const reachMeters = radiusMeters + spreadMeters(positionResolution);
  const halo = distinctHalos.memo(cellsReaching(cellCenter(cell), reachMeters, shardResolution).join());
  halos.set(cell, halo);
  return halo;
}

/** Every surge cell with ground within the radius, sorted, and now and then one just out of reach. */
export function surgeCellsWithin(point: Point, radiusMeters: number): string[] {
  return cellsReaching(point, radiusMeters, surgeResolution);
}

/**
 * Those of `surgeCellsWithin` and some more, found without a look at each. Over a wide circle, ask these for
 * what they hold, and keep what `reaches` it.
 */
export function surgeCellsAround(point: Point, radiusMeters: number): string[] {
  const reachMeters = radiusMeters + spreadMeters(surgeResolution) + spreadMeters(blockResolution);
  const isNear = (block: string): boolean =>
    distanceMeters(point, outlines.memo(block).center) <= reachMeters;
  return flood(shardOf(point, blockResolution), isNear).flatMap(
    (block) => (outlines.memo(block).surgeCells ??= cellToChildren(block, surgeResolution)),
  );
}

/** Whether the cell has ground within the radius, or is just out of reach. */
export function reaches(cell: string, point: Point, radiusMeters: number): boolean {
  const outline = outlines.memo(cell);
  const { center, resolution } = outline;
  const meters = distanceMeters(point, center);
  // One disc lies at the centre, so only cells on the rim need the others.
  if (meters <= radiusMeters) return true;
  if (meters > radiusMeters + spreadMeters(resolution)) return false;
  const discResolution = Math.min(resolution + 2, positionResolution);
  const discReachMeters = radiusMeters + spreadMeters(discResolution);
  outline.discs ??= cellToChildren(cell, discResolution).map(cellCenter);
  return outline.discs.some((disc) => distanceMeters(point, disc) <= discReachMeters);
}

/** A coarse cell's ground is that of its descendants: a ragged shape, covered here by small discs. */
interface Outline {
  readonly center: Point;
  readonly resolution: number;
  neighbours?: readonly string[];
  discs?: readonly Point[];
  surgeCells?: readonly string[];
}

const halosByRadius = new LRUCache<number, LRUCache<string, readonly string[]>>({
  max: 64,
  // Bounded by size, because a bound by count is allocated in advance.
  memoMethod: () => new LRUCache({ maxSize: 100_000, sizeCalculation: () => 1 }),
});
const distinctHalos = new LRUCache<string, readonly string[]>({
  max: 4096,
  memoMethod: (shards) => shards.split(','),
});
const outlines = new LRUCache<string, Outline>({
  max: 4096,
  memoMethod: (cell) => ({ center: cellCenter(cell), resolution: getResolution(cell) }),
});

const spreads: number[] = [];

/** How far a cell's ground lies from its centre: the largest cells are 10% over the mean, and descendants stick out by 5%. */
export function spreadMeters(resolution: number): number {
  return (spreads[resolution] ??= 1.2 * getHexagonEdgeLengthAvg(resolution, 'm'));
}

function cellsReaching(point: Point, radiusMeters: number, resolution: number): string[] {
  return flood(shardOf(point, resolution), (cell) => reaches(cell, point, radiusMeters));
}

/** The cells that pass the test and are joined to the first by others that do, sorted. */
function flood(first: string, passes: (cell: string) => boolean): string[] {
  const reached: string[] = [];
  const frontier = new Set([first]);
  for (const cell of frontier) {
    if (!passes(cell)) continue;
    reached.push(cell);
    const outline = outlines.memo(cell);
    for (const neighbour of (outline.neighbours ??= gridDisk(cell, 1))) frontier.add(neighbour);
  }
  return reached.sort();
}
