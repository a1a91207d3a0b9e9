import type { Map as MapLibre } from 'maplibre-gl';
import type { Point } from '../../../client/index.js';
import { serverNowMs } from '../model/clock.js';
import type { DrawnCar } from '../model/fleet.js';
import { durationText } from '../words/format.js';
import { addLabels } from './labels.js';

/** Says how old the place of a silent car is. */
export function addOldCars(map: MapLibre): (cars: readonly DrawnCar[]) => void {
  const draw = addLabels(map, 'old-label', 'top');
  return (cars) =>
    draw(
      cars.map(({ id, position }) => {
        const age = durationText((serverNowMs() - Date.parse(position.at)) / 1000);
        return { key: id, at: position, text: `${id} · ${age} ago` };
      }),
    );
}

/** Numbers the cars of a queue, head first. One with no known place is null. */
export function addQueue(map: MapLibre): (queue: readonly (Point | null)[]) => void {
  const draw = addLabels(map, 'place-label', 'bottom');
  return (queue) =>
    draw(
      queue.flatMap((at, index) => {
        const text = String(index + 1);
        return at ? { key: text, at, text, name: `Place ${text} in the queue` } : [];
      }),
    );
}
