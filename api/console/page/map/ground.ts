// With no base map and no streets, the fleet draws the city: the ground lights up wherever cars and riders have been.
import type { Geometry } from 'geojson';
import { cellToBoundary, gridDisk, latLngToCell } from 'h3-js';
import type { Map as MapLibre } from 'maplibre-gl';
import type { Point } from '../../../client/index.js';
import { colorOf } from './palette.js';
import { addShapes, type Draw, feature, polygon } from './shapes.js';

const resolution = 9;
const maxCells = 6000;
const maxPointsAtOnce = 400;
/** A cell's brightness stops rising here, so a settled city is never drawn again. */
const maxVisits = 8;
/** Drawing costs as much as there are cells, so each one adds this to the wait before the next look. */
const restMsPerCell = 5;

export class Ground {
  private readonly cells = new Map<string, { visits: number; outline: Geometry }>();
  private readonly draw: Draw;
  private turn = 0;
  private troddenMs = -Infinity;

  constructor(map: MapLibre) {
    this.draw = addShapes(
      map,
      'ground',
      {
        type: 'fill',
        paint: {
          'fill-color': colorOf('land'),
          'fill-antialias': false,
          'fill-opacity': ['interpolate', ['linear'], ['get', 'visits'], 0, 0.3, 1, 0.6, maxVisits, 1],
        },
      },
      {
        type: 'line',
        minzoom: 10,
        paint: {
          'line-color': colorOf('water'),
          'line-width': ['interpolate', ['linear'], ['zoom'], 10, 0.2, 15, 2],
        },
      },
    );
  }

  /** Of many points it takes a different share each time. */
  tread(points: readonly Point[]): void {
    if (performance.now() - this.troddenMs < restMsPerCell * this.cells.size) return;
    this.troddenMs = performance.now();
    const stride = Math.ceil(points.length / maxPointsAtOnce);
    const taken = points.filter((_, index) => (index + this.turn) % stride === 0);
    let hasChanged = false;
    this.turn++;
    for (const id of new Set(taken.map(({ lat, lng }) => latLngToCell(lat, lng, resolution)))) {
      if (!this.cells.get(id)?.visits) for (const near of gridDisk(id, 1)) this.add(near);
      const cell = this.cells.get(id);
      if (!cell || cell.visits === maxVisits) continue;
      cell.visits++;
      hasChanged = true;
    }
    if (hasChanged)
      this.draw(Array.from(this.cells.values(), ({ outline, visits }) => feature(outline, { visits })));
  }

  clear(): void {
    if (this.cells.size > 0) this.draw([]);
    this.cells.clear();
  }

  private add(id: string): void {
    if (this.cells.has(id) || this.cells.size >= maxCells) return;
    this.cells.set(id, {
      visits: 0,
      outline: polygon(cellToBoundary(id).map(([lat, lng]) => ({ lat, lng }))),
    });
  }
}
