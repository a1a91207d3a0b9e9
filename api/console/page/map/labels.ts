import { type Map as MapLibre, Marker } from 'maplibre-gl';
import type { Point } from '../../../client/index.js';
import { button, h } from '../dom.js';

export interface Label {
  /** The same from one drawing to the next. */
  readonly key: string;
  readonly at: Point;
  readonly text: string;
  /** For a screen reader. */
  readonly name?: string;
  readonly onPress?: () => void;
}

const maxLabels = 40;

function elementOf({ onPress }: Label, className: string): HTMLElement {
  if (!onPress) return h('span', { class: className, role: 'img' });
  const control = button(null, { class: className }, onPress);
  // The map would take it as a click on whatever lies beneath.
  control.addEventListener('click', (event) => event.stopPropagation());
  return control;
}

/** Labels are elements, since text on the map itself would need fonts from somewhere. Only the first few are drawn. */
export function addLabels(
  map: MapLibre,
  className: string,
  anchor: 'center' | 'bottom' | 'top' = 'center',
): (labels: readonly Label[]) => void {
  const offset: [number, number] = [0, { center: 0, bottom: -7, top: 9 }[anchor]];
  let markers = new Map<string, Marker>();
  return (labels) => {
    const drawn = new Map<string, Marker>();
    for (const label of labels.slice(0, maxLabels)) {
      const { key, at, text, name = text } = label;
      const marker =
        markers.get(key)?.setLngLat(at) ??
        new Marker({ element: elementOf(label, className), anchor, offset }).setLngLat(at).addTo(map);
      const element = marker.getElement();
      if (element.textContent !== text) element.textContent = text;
      element.ariaLabel = name;
      drawn.set(key, marker);
    }
    for (const [key, marker] of markers) if (!drawn.has(key)) marker.remove();
    markers = drawn;
  };
}
