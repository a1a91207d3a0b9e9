import type { Feature, Geometry } from 'geojson';
import type {
  CircleLayerSpecification,
  FillLayerSpecification,
  GeoJSONSource,
  LineLayerSpecification,
  Map as MapLibre,
  SymbolLayerSpecification,
} from 'maplibre-gl';
import type { Point } from '../../../client/index.js';
import { wrapLongitude } from '../model/bounds.js';

type Unplaced<Layer> = Layer extends unknown ? Omit<Layer, 'id' | 'source'> : never;
type LayerStyle = Unplaced<
  CircleLayerSpecification | FillLayerSpecification | LineLayerSpecification | SymbolLayerSpecification
>;

export type Draw = (features: Feature[]) => void;

/** Adds a source with a layer for each look, and gives the function that replaces what it shows. */
export function addShapes(map: MapLibre, name: string, ...looks: LayerStyle[]): Draw {
  const source = `hailstream-${name}`;
  map.addSource(source, { type: 'geojson', data: { type: 'FeatureCollection', features: [] } });
  looks.forEach((look, index) => map.addLayer({ ...look, id: `${source}-${index}`, source }));
  return (features) =>
    void map.getSource<GeoJSONSource>(source)?.setData({ type: 'FeatureCollection', features });
}

export function feature(geometry: Geometry, properties: Feature['properties'] = {}): Feature {
  return { type: 'Feature', geometry, properties };
}

/** Goes the short way across the antimeridian. */
export function path(points: readonly Point[]): number[][] {
  const start = points[0]?.lng ?? 0;
  return points.map(({ lat, lng }) => [start + wrapLongitude(lng - start), lat]);
}

export function polygon(corners: readonly Point[]): Geometry {
  return { type: 'Polygon', coordinates: [path([...corners, ...corners.slice(0, 1)])] };
}
