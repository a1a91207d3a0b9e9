import type { StyleSpecification } from 'maplibre-gl';
import type { ConsoleOptions } from '../../options.js';
import { h } from '../dom.js';
import { notify } from '../notices.js';
import { explain } from '../words/errors.js';
import { colorOf } from './palette.js';

const patienceMs = 5000;

async function fetchJson<T>(url: string): Promise<T> {
  const response = await fetch(url, { signal: AbortSignal.timeout(patienceMs) });
  if (!response.ok) throw new Error(`It answered ${response.status}.`);
  return (await response.json()) as T;
}

export function plainStyle(): StyleSpecification {
  const paint = { 'background-color': colorOf('water') };
  return { version: 8, sources: {}, layers: [{ id: 'water', type: 'background', paint }] };
}

/** Null if none is configured, or if it cannot be had: the desk must work all the same. */
export async function loadBaseMap(): Promise<StyleSpecification | null> {
  try {
    const { baseMap = {} } = await fetchJson<ConsoleOptions>('console/config.json');
    const { styleUrl, tiles } = baseMap;
    if (styleUrl === undefined && tiles === undefined) return null;
    const style = styleUrl === undefined ? plainStyle() : await fetchJson<StyleSpecification>(styleUrl);
    if (style.version !== 8 || !Array.isArray(style.layers)) throw new Error('It is not a MapLibre style.');
    // MapLibre takes a credit as HTML.
    const attribution = h('span', {}, baseMap.attribution ?? '').innerHTML;
    if (tiles === undefined) {
      const data = { type: 'FeatureCollection' as const, features: [] };
      style.sources.credit = { type: 'geojson', data, attribution };
      style.layers.push({ id: 'credit', type: 'circle', source: 'credit' });
    } else {
      style.sources.base = { type: 'raster', tiles: [tiles], tileSize: 256, maxzoom: 19, attribution };
      style.layers.push({ id: 'base', type: 'raster', source: 'base', paint: { 'raster-opacity': 0.45 } });
    }
    return style;
  } catch (error) {
    notify(`The base map could not be loaded. ${explain(error)}`);
    return null;
  }
}
