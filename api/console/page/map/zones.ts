import type { Map as MapLibre } from 'maplibre-gl';
import { boxesOf } from '../../../../geo/areas.js';
import type { Bounds, Point, Settings, Zone } from '../../../client/index.js';
import type { Host } from '../host.js';
import { contains, wrapLongitude } from '../model/bounds.js';
import { addLabels, type Label } from './labels.js';
import { colorOf } from './palette.js';
import { addShapes, feature } from './shapes.js';

const minLabelZoom = 9;

/** Above the zone, where it hides none of its cars. */
function topOf({ area }: Zone): Point {
  const { north = 0, west = 0, east = 0 } = boxesOf(area)[0] ?? {};
  return { lat: north, lng: wrapLongitude((west + east) / 2) };
}

/** The borders of markets, zones and ranks' waiting areas. A rank's label counts its queue, and opens it. */
export function addZones(map: MapLibre, host: Host): (view: Bounds) => void {
  const dashed = { 'line-opacity': 0.6, 'line-dasharray': [4, 3] };
  const color = colorOf('zone');
  const drawMarkets = addShapes(map, 'markets', {
    type: 'line',
    paint: { 'line-color': colorOf('muted'), ...dashed },
  });
  const drawWaitingAreas = addShapes(map, 'waiting-areas', {
    type: 'line',
    paint: { 'line-color': color, ...dashed },
  });
  const drawZones = addShapes(
    map,
    'zones',
    { type: 'fill', paint: { 'fill-color': color, 'fill-opacity': 0.07 } },
    { type: 'line', paint: { 'line-color': color, 'line-width': 1.2, 'line-opacity': 0.8 } },
  );
  const drawLabels = addLabels(map, 'zone-label', 'bottom');
  let drawn: Settings | null = null;

  function labelOf(zone: Zone): Label {
    const { id, rank } = zone;
    if (!rank) return { key: `zone ${id}`, at: topOf(zone), text: id };
    const text = `${id} · ${host.queues.get(id) ?? 0} queued`;
    return { key: `rank ${id}`, at: topOf(zone), text, onPress: () => host.open({ kind: 'rank', id }) };
  }

  return (view) => {
    const { settings, zones } = host.rulebook;
    if (drawn !== settings) {
      drawMarkets(settings.markets.map(({ area }) => feature(area)));
      drawZones(zones.map(({ area }) => feature(area)));
      drawWaitingAreas(zones.flatMap(({ rank }) => (rank?.waitingArea ? feature(rank.waitingArea) : [])));
    }
    drawn = settings;
    const labels =
      map.getZoom() < minLabelZoom ? [] : zones.map(labelOf).filter(({ at }) => contains(view, at));
    drawLabels(labels.sort((a, b) => Number(!a.onPress) - Number(!b.onPress)));
  };
}
