import { LRUCache } from 'lru-cache';
import { cellBoundary, cellOf } from './cells.js';
import { type Point, radiansPerDegree } from './distance.js';

const maxCells = 100_000;
/** About half a metre. Up to `maxLat`, an edge strays from a straight line by a tenth of that. */
const marginDegrees = 5e-6;
const maxLat = 75;
const nowhere = [0, 0, 1];

const edgesByCell = new LRUCache<string, readonly number[]>({ max: maxCells, memoMethod: edgesOf });

/** `cellOf`, but several times quicker for a point that is well inside the likely cell. */
export function cellNear(point: Point, likelyCell: string): string {
  // Every heartbeat comes here, and a peek spares it keeping the order of use.
  const edges = edgesByCell.peek(likelyCell) ?? edgesByCell.memo(likelyCell);
  for (let at = 0; at < edges.length; at += 3) {
    const inwards = (edges[at] as number) * point.lat + (edges[at + 1] as number) * point.lng;
    if (!(inwards > (edges[at + 2] as number))) return cellOf(point);
  }
  return likelyCell;
}

/** For each edge, a, b and c such that a × lat + b × lng > c inside. An irregular cell gets one that nothing passes. */
function edgesOf(cell: string): readonly number[] {
  const corners = cellBoundary(cell);
  const isRegular =
    corners.length === 6 && corners.every(({ lat, lng }) => Math.abs(lat) < maxLat && Math.abs(lng) < 179.9);
  if (!isRegular) return nowhere;
  return corners.flatMap((from, index) => {
    const to = corners[(index + 1) % corners.length] as Point;
    const narrowing = Math.cos(from.lat * radiansPerDegree);
    const [north, east] = [to.lat - from.lat, (to.lng - from.lng) * narrowing];
    const length = Math.hypot(north, east);
    const [perLat, perLng] = [east / length, (-north / length) * narrowing];
    return [perLat, perLng, perLat * from.lat + perLng * from.lng + marginDegrees];
  });
}
