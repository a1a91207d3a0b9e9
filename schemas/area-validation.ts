import { InputError } from './input-error.js';
import type { Area } from './settings.js';

export function refuse(problem: string): never {
  throw new InputError(`Settings: ${problem}.`);
}

function listAt(value: unknown, path: string, least: number, of: string): unknown[] {
  if (!Array.isArray(value) || value.length < least)
    refuse(`${path} must be a list of at least ${least} ${of}`);
  return value as unknown[];
}

function readPosition(value: unknown, path: string): number[] {
  const [lng, lat] = listAt(value, path, 2, 'numbers');
  if (typeof lng !== 'number' || typeof lat !== 'number' || !(Math.abs(lng) <= 180 && Math.abs(lat) <= 90)) {
    refuse(`${path} must be [longitude, latitude], in that order and in range`);
  }
  return [lng, lat];
}

function readPolygon(value: unknown, path: string): number[][][] {
  return listAt(value, path, 1, 'ring').map((ring, index) =>
    listAt(ring, `${path}[${index}]`, 3, 'positions').map((position, at) =>
      readPosition(position, `${path}[${index}][${at}]`),
    ),
  );
}

/** Drawing tools save a Feature or a FeatureCollection, so those are unwrapped. */
function readPolygons(value: unknown, path: string, wrappers = 2): number[][][][] {
  const { type, coordinates, geometry, features } = (value ?? {}) as Record<string, unknown>;
  if (type === 'Polygon') return [readPolygon(coordinates, `${path}.coordinates`)];
  if (type === 'MultiPolygon') {
    const polygons = listAt(coordinates, `${path}.coordinates`, 1, 'polygon');
    return polygons.map((polygon, at) => readPolygon(polygon, `${path}.coordinates[${at}]`));
  }
  if (type === 'Feature' && wrappers > 0) return readPolygons(geometry, `${path}.geometry`, 0);
  if (type === 'FeatureCollection' && wrappers > 1) {
    const members = listAt(features, `${path}.features`, 1, 'feature');
    return members.flatMap((feature, at) => readPolygons(feature, `${path}.features[${at}]`, 1));
  }
  return refuse(`${path} must be a GeoJSON Polygon or MultiPolygon`);
}

export function readArea(value: unknown, path: string): Area {
  const polygons = readPolygons(value, path);
  const only = polygons.length === 1 ? polygons[0] : undefined;
  return only ? { type: 'Polygon', coordinates: only } : { type: 'MultiPolygon', coordinates: polygons };
}

/** The greater of its height and its width, in degrees of latitude. */
export function spanOf(area: Area): number {
  const positions = (area.type === 'Polygon' ? area.coordinates : area.coordinates.flat()).flat();
  const [[firstLng = 0, firstLat = 0] = []] = positions;
  const spread = (values: number[]): number =>
    values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));
  const width = spread(positions.map(([lng = 0]) => (lng - firstLng + 540) % 360));
  return Math.max(spread(positions.map(([, lat = 0]) => lat)), width * Math.cos((firstLat * Math.PI) / 180));
}
