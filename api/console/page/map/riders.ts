import type { Map as MapLibre } from 'maplibre-gl';
import type { WaitingRide } from '../model/live-city.js';
import type { Highlight } from './highlight.js';
import { addLabels } from './labels.js';
import { colorOf } from './palette.js';
import { addShapes, feature, path } from './shapes.js';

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

/** The places of the ride that is open or being booked. */
export function addTrip(map: MapLibre): (trip: Highlight) => void {
  const draw = addShapes(map, 'trip', {
    type: 'line',
    paint: { 'line-color': colorOf('text'), 'line-width': 2, 'line-dasharray': [1.5, 2] },
  });
  const drawPins = addLabels(map, 'pin', 'bottom');

  return ({ pickup, stops = [], dropoff }) => {
    const pins = [
      pickup ? { at: pickup, text: 'A', key: 'Pickup' } : [],
      stops.map((at, index) => ({ at, text: String(index + 1), key: `Stop ${index + 1}` })),
      dropoff ? { at: dropoff, text: 'B', key: 'Drop-off' } : [],
    ].flat();
    drawPins(pins.map((pin) => ({ ...pin, name: `${pin.key} pin` })));
    draw(
      pins.length > 1 ? [feature({ type: 'LineString', coordinates: path(pins.map(({ at }) => at)) })] : [],
    );
  };
}
