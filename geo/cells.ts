import {
  cellToBoundary,
  cellToChildren,
  cellToLatLng,
  getHexagonEdgeLengthAvg,
  gridDisk,
  latLngToCell,
} from 'h3-js';
import { distanceMeters, type Point } from './distance.js';
import { remember } from './remember.js';

const positionResolution = 9;
export const surgeResolution = 7;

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
  const halosByCell = remember(halos, radiusMeters * 16 + shardResolution, maxRadii, newHaloCache);
  return (
    halosByCell.get(cell) ??
    remember(halosByCell, cell, maxHalos, () => {
      const reachMeters = radiusMeters + spreadMeters(positionResolution);
      const shards = cellsReaching(cellCenter(cell), reachMeters, shardResolution);
      return remember(distinctHalos, shards.join(), maxOutlines, () => shards);
    })
  );
}

/** Every surge cell with ground within the radius, sorted, and now and then one just out of reach. */
export function surgeCellsWithin(point: Point, radiusMeters: number): string[] {
  return cellsReaching(point, radiusMeters, surgeResolution);
}

/** A coarse cell's ground is that of its descendants: a ragged shape, covered here by small discs. */
interface Outline {
  readonly center: Point;
  readonly neighbours: readonly string[];
  readonly discs: readonly Point[];
}

const maxRadii = 64;
const maxHalos = 100_000;
const maxOutlines = 4096;
const halos = new Map<number, Map<string, readonly string[]>>();
const distinctHalos = new Map<string, readonly string[]>();
const outlines = new Map<string, Outline>();

function newHaloCache(): Map<string, readonly string[]> {
  return new Map();
}

/** How far a cell's ground lies from its centre: the largest cells are 10% over the mean, and descendants stick out by 5%. */
export function spreadMeters(resolution: number): number {
  return 1.2 * getHexagonEdgeLengthAvg(resolution, 'm');
}

function cellsReaching(point: Point, radiusMeters: number, resolution: number): string[] {
  const discResolution = Math.min(resolution + 2, positionResolution);
  const cellReachMeters = radiusMeters + spreadMeters(resolution);
  const discReachMeters = radiusMeters + spreadMeters(discResolution);
  const reached: string[] = [];
  const frontier = new Set([shardOf(point, resolution)]);
  for (const cell of frontier) {
    const { center, neighbours, discs } = remember(outlines, cell, maxOutlines, () => ({
      center: cellCenter(cell),
      neighbours: gridDisk(cell, 1),
      discs: cellToChildren(cell, discResolution).map(cellCenter),
    }));
    if (distanceMeters(point, center) > cellReachMeters) continue;
    if (!discs.some((disc) => distanceMeters(point, disc) <= discReachMeters)) continue;
    reached.push(cell);
    for (const neighbour of neighbours) frontier.add(neighbour);
  }
  return reached.sort();
}
