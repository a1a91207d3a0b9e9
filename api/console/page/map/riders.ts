import { type Map as MapLibre, Marker } from 'maplibre-gl';
import type { Point } from '../../../client/index.js';
import { h } from '../dom.js';
import type { WaitingRide } from '../model/live-city.js';
import { colorOf } from './palette.js';
import { addShapes, feature, path } from './shapes.js';

export interface RideEnds {
  readonly pickup: Point | null;
  readonly dropoff: Point | null;
}

/** A rider is a ring, so that shape and not only colour tells one from a car. */
export function addRiders(map: MapLibre): (rides: Iterable<WaitingRide>) => void {
  const draw = addShapes(
    map,
    'riders',
    {
      type: 'circle',
      filter: ['get', 'isSearching'],
      paint: {
        'circle-radius': 15,
        'circle-color': colorOf('searching'),
        'circle-opacity': 0.4,
        'circle-blur': 0.7,
      },
    },
    {
      type: 'circle',
      paint: {
        'circle-radius': ['case', ['get', 'isSearching'], 4, 3],
        'circle-color': colorOf('water'),
        'circle-stroke-width': ['case', ['get', 'isSearching'], 2.5, 1.5],
        'circle-stroke-color': ['case', ['get', 'isSearching'], colorOf('searching'), colorOf('text')],
      },
    },
  );
  return (rides) =>
    draw(
      Array.from(rides, ({ pickup: { lng, lat }, status }) =>
        feature({ type: 'Point', coordinates: [lng, lat] }, { isSearching: status === 'searching' }),
      ),
    );
}

/** The two ends of the ride that is open or being booked. */
export function addTrip(map: MapLibre): (trip: RideEnds) => void {
  const draw = addShapes(map, 'trip', {
    type: 'line',
    paint: { 'line-color': colorOf('text'), 'line-width': 2, 'line-dasharray': [1.5, 2] },
  });
  const pinOf = (letter: string, name: string): Marker => {
    const element = h('span', { class: 'pin', role: 'img', 'aria-label': `${name} pin` }, letter);
    return new Marker({ element, anchor: 'bottom', offset: [0, -7] });
  };
  const pins = { pickup: pinOf('A', 'Pickup'), dropoff: pinOf('B', 'Drop-off') };

  return (trip) => {
    for (const end of ['pickup', 'dropoff'] as const) {
      const point = trip[end];
      if (point) pins[end].setLngLat(point).addTo(map);
      else pins[end].remove();
    }
    const { pickup, dropoff } = trip;
    draw(pickup && dropoff ? [feature({ type: 'LineString', coordinates: path([pickup, dropoff]) })] : []);
  };
}
