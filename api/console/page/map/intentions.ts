import type { Map as MapLibre } from 'maplibre-gl';
import type { Intention } from '../model/live-city.js';
import { colorOf } from './palette.js';
import { addShapes, feature, path } from './shapes.js';

/** A suggestion is dashed and ends in a dot, and the way to a next ride is solid, so that not only colour tells them apart. */
export function addIntentions(map: MapLibre): (intentions: readonly Intention[]) => void {
  const draw = addShapes(
    map,
    'intentions',
    {
      type: 'line',
      filter: ['==', ['get', 'kind'], 'suggested'],
      paint: {
        'line-color': colorOf('available'),
        'line-width': 1.5,
        'line-opacity': 0.7,
        'line-dasharray': [2, 2],
      },
    },
    {
      type: 'line',
      filter: ['==', ['get', 'kind'], 'next'],
      paint: { 'line-color': colorOf('busy'), 'line-width': 1.5, 'line-opacity': 0.8 },
    },
    {
      type: 'circle',
      filter: ['==', ['get', 'kind'], 'target'],
      paint: { 'circle-color': colorOf('available'), 'circle-radius': 2.5, 'circle-opacity': 0.7 },
    },
  );
  let isEmpty = true;
  return (intentions) => {
    if (isEmpty && intentions.length === 0) return;
    isEmpty = intentions.length === 0;
    draw(
      intentions.flatMap(({ kind, from, to }) => [
        feature({ type: 'LineString', coordinates: path([from, to]) }, { kind }),
        ...(kind === 'suggested'
          ? [feature({ type: 'Point', coordinates: [to.lng, to.lat] }, { kind: 'target' })]
          : []),
      ]),
    );
  };
}
