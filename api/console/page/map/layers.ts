import type { Map as MapLibre } from 'maplibre-gl';
import type { Settings, SurgeCell } from '../../../client/index.js';
import type { DrawnFleet } from '../model/fleet.js';
import type { Intention, WaitingRide } from '../model/live-city.js';
import { CarLayer } from './car-layer.js';
import { Ground } from './ground.js';
import { addIntentions } from './intentions.js';
import { colorOf } from './palette.js';
import { addRiders, addTrip, type RideEnds } from './riders.js';
import { addShapes, feature } from './shapes.js';
import { StreetLayer } from './streets.js';
import { addSurge } from './surge.js';

export interface Layers {
  /** Both are null over a base map. */
  readonly ground: Ground | null;
  readonly streets: StreetLayer | null;
  readonly drawSurge: (cells: readonly SurgeCell[]) => void;
  readonly drawIntentions: (intentions: readonly Intention[]) => void;
  readonly drawTrip: (trip: RideEnds) => void;
  readonly drawRiders: (rides: Iterable<WaitingRide>) => void;
  readonly cars: CarLayer;
}

/** From the bottom up. The map's style must have loaded. */
export function addLayers(
  map: MapLibre,
  fleet: DrawnFleet,
  { markets }: Settings,
  hasBaseMap: boolean,
): Layers {
  const ground = hasBaseMap ? null : new Ground(map);
  const streets = hasBaseMap ? null : new StreetLayer(map);
  const paint = { 'line-color': colorOf('muted'), 'line-opacity': 0.6, 'line-dasharray': [4, 3] };
  addShapes(map, 'markets', { type: 'line', paint })(markets.map(({ area }) => feature(area)));
  const drawSurge = addSurge(map);
  const drawIntentions = addIntentions(map);
  const drawTrip = addTrip(map);
  const drawRiders = addRiders(map);
  const cars = new CarLayer(map, fleet);
  map.addLayer(cars);
  // MapLibre restores its own layers after the graphics card was reset, but not a custom one.
  map.on('style.load', () => map.getLayer(cars.id) ?? map.addLayer(cars));
  return { ground, streets, drawSurge, drawIntentions, drawTrip, drawRiders, cars };
}
