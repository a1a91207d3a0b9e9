// The streets of the server's own maps, so the page asks nothing of any other.
import { decode } from '@googlemaps/polyline-codec';
import { AttributionControl, type ExpressionSpecification, type Map as MapLibre } from 'maplibre-gl';
import type { Streets } from '../../../client/index.js';
import { h } from '../dom.js';
import { colorOf } from './palette.js';
import { addShapes, type Draw, feature } from './shapes.js';

const weights = {
  motorway: 3,
  trunk: 2.6,
  primary: 2.2,
  secondary: 1.9,
  tertiary: 1.4,
  street: 1,
  service: 0.5,
};
const widthAt = (pixels: number): ExpressionSpecification => ['*', ['get', 'weight'], pixels];
const coordinatesOf = (path: string): number[][] => decode(path).map(([lat, lng]) => [lng, lat]);

export class StreetLayer {
  private readonly drawWaters: Draw;
  private readonly drawStreets: Draw;
  private credit: { readonly text: string; readonly control: AttributionControl } | null = null;

  constructor(private readonly map: MapLibre) {
    this.drawWaters = addShapes(map, 'waters', { type: 'fill', paint: { 'fill-color': colorOf('river') } });
    const lettering = {
      'text-color': colorOf('muted'),
      'text-halo-color': colorOf('water'),
      'text-halo-width': 1,
    };
    this.drawStreets = addShapes(
      map,
      'streets',
      {
        type: 'line',
        layout: { 'line-cap': 'round', 'line-join': 'round' },
        paint: {
          'line-color': colorOf('street'),
          'line-width': ['interpolate', ['exponential', 1.6], ['zoom'], 10, widthAt(0.4), 18, widthAt(9)],
        },
      },
      {
        type: 'symbol',
        minzoom: 14.5,
        filter: ['get', 'isOneWay'],
        layout: {
          'symbol-placement': 'line-center',
          'text-field': '→',
          'text-font': ['sans-serif'],
          'text-size': 12,
          'text-keep-upright': false,
        },
        paint: lettering,
      },
      {
        type: 'symbol',
        minzoom: 14,
        layout: {
          'symbol-placement': 'line',
          'text-field': ['get', 'name'],
          'text-font': ['sans-serif'],
          'text-size': 11,
        },
        paint: lettering,
      },
    );
  }

  draw({ maps, streets, waters }: Streets): void {
    this.drawWaters(waters.map((path) => feature({ type: 'Polygon', coordinates: [coordinatesOf(path)] })));
    this.drawStreets(
      streets.map(({ path, roadClass, name, isOneWay }) =>
        feature(
          { type: 'LineString', coordinates: coordinatesOf(path) },
          { weight: weights[roadClass], name: name ?? '', isOneWay },
        ),
      ),
    );
    this.showCredit([...new Set(maps.map(({ attribution }) => attribution))].join('; '));
  }

  private showCredit(text: string): void {
    if (text === (this.credit?.text ?? '')) return;
    if (this.credit) this.map.removeControl(this.credit.control);
    // MapLibre takes a credit as HTML.
    const customAttribution = h('span', {}, text).innerHTML;
    this.credit = text
      ? { text, control: new AttributionControl({ compact: false, customAttribution }) }
      : null;
    if (this.credit) this.map.addControl(this.credit.control);
  }
}
