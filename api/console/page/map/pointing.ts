import type { Map as MapLibre } from 'maplibre-gl';
import type { Point } from '../../../client/index.js';
import { find, setText } from '../dom.js';
import { type DrawnCar, spotOf } from '../model/fleet.js';
import type { LiveCity, WaitingRide } from '../model/live-city.js';
import { riderText } from '../words/format.js';
import { carStatusNames, rideStatusNames } from '../words/names.js';
import { worldPixels } from './car-layer.js';

/** A place on the map, and what is drawn there. */
export interface PointerTarget {
  readonly point: Point;
  readonly car: DrawnCar | null;
  readonly ride: WaitingRide | null;
}

const reachPixels = 12;

/** A click points at a place, and so does Enter, at the crosshair in the middle. */
export function onPointing(map: MapLibre, city: LiveCity, onPoint: (pointed: PointerTarget) => void): void {
  const tooltip = find('#tooltip');

  function at({ lat, lng }: Point): PointerTarget {
    const spot = spotOf({ lat, lng });
    const reach = reachPixels / worldPixels(map);
    const ride = [...city.waiting.values()].find(({ pickup }) => {
      const { x, y } = spotOf(pickup);
      return Math.hypot(x - spot.x, y - spot.y) < reach;
    });
    return {
      point: { lat, lng },
      car: city.fleet.nearest(spot, reach, performance.now()),
      ride: ride ?? null,
    };
  }

  map.on('click', ({ lngLat }) => onPoint(at(lngLat.wrap())));
  map.getCanvas().addEventListener('keydown', (event) => {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    onPoint(at(map.getCenter().wrap()));
  });
  map.on('mousemove', ({ lngLat, point }) => {
    const { car, ride } = at(lngLat.wrap());
    tooltip.hidden = !car && !ride;
    if (ride) setText(tooltip, `${riderText(ride)} · ${rideStatusNames[ride.status]}`);
    else if (car) setText(tooltip, `${car.id} · ${carStatusNames[car.status]}${car.isOld ? ', silent' : ''}`);
    tooltip.style.translate = `${point.x + 14}px ${point.y + 14}px`;
  });
  map.on('mouseout', () => (tooltip.hidden = true));
  map.on('movestart', () => (tooltip.hidden = true));
}
