import type { Map as MapLibre } from 'maplibre-gl';
import type { Bounds, Point, SurgeCell } from '../../../client/index.js';
import type { Host } from '../host.js';
import type { DrawnCar, DrawnFleet } from '../model/fleet.js';
import type { Intention, WaitingRide } from '../model/live-city.js';
import { addOldCars, addQueue } from './car-labels.js';
import { CarLayer } from './car-layer.js';
import { Ground } from './ground.js';
import type { Highlight } from './highlight.js';
import { addIntentions } from './intentions.js';
import { addRiders, addTrip } from './riders.js';
import { StreetLayer } from './streets.js';
import { addSurge } from './surge.js';
import { addZones } from './zones.js';

export interface Layers {
  /** Both are null over a base map. */
  readonly ground: Ground | null;
  readonly streets: StreetLayer | null;
  readonly drawZones: (view: Bounds) => void;
  readonly drawSurge: (cells: readonly SurgeCell[]) => void;
  readonly drawIntentions: (intentions: readonly Intention[]) => void;
  readonly drawTrip: (trip: Highlight) => void;
  readonly drawRiders: (rides: Iterable<WaitingRide>) => void;
  readonly drawOldCars: (cars: readonly DrawnCar[]) => void;
  readonly drawQueue: (queue: readonly (Point | null)[]) => void;
  readonly cars: CarLayer;
}

/** From the bottom up. The map's style must have loaded. */
export function addLayers(map: MapLibre, fleet: DrawnFleet, host: Host, hasBaseMap: boolean): Layers {
  const layers = {
    ground: hasBaseMap ? null : new Ground(map),
    streets: hasBaseMap ? null : new StreetLayer(map),
    drawZones: addZones(map, host),
    drawSurge: addSurge(map),
    drawIntentions: addIntentions(map),
    drawTrip: addTrip(map),
    drawRiders: addRiders(map),
    drawOldCars: addOldCars(map),
    drawQueue: addQueue(map),
  };
  const cars = new CarLayer(map, fleet);
  map.addLayer(cars);
  // MapLibre restores its own layers after the graphics card was reset, but not a custom one.
  map.on('style.load', () => map.getLayer(cars.id) ?? map.addLayer(cars));
  return { ...layers, cars };
}
