import type { Map as MapLibre } from 'maplibre-gl';
import type { SurgeCell } from '../../../client/index.js';
import { addLabels } from './labels.js';
import { colorOf } from './palette.js';
import { addShapes, feature, polygon } from './shapes.js';

const minLabelZoom = 10;

export function addSurge(map: MapLibre): (cells: readonly SurgeCell[]) => void {
  const color = colorOf('surge');
  const draw = addShapes(
    map,
    'surge',
    {
      type: 'fill',
      paint: {
        'fill-color': color,
        'fill-opacity': ['interpolate', ['linear'], ['get', 'multiplier'], 1, 0.08, 3, 0.34],
      },
    },
    { type: 'line', paint: { 'line-color': color, 'line-width': 1.2, 'line-opacity': 0.7 } },
  );
  const drawLabels = addLabels(map, 'surge-label');
  let isEmpty = true;

  return (cells) => {
    const surging = cells
      .filter(({ multiplier }) => multiplier > 1)
      .sort((a, b) => b.multiplier - a.multiplier);
    if (isEmpty && surging.length === 0) return;
    isEmpty = surging.length === 0;
    draw(surging.map(({ boundary, multiplier }) => feature(polygon(boundary), { multiplier })));
    const labelled = map.getZoom() < minLabelZoom ? [] : surging;
    drawLabels(
      labelled.map(({ cell, center, multiplier }) => ({
        key: cell,
        at: center,
        text: `${multiplier}×`,
        name: `Surge ${multiplier}`,
      })),
    );
  };
}
