import polyline from '@googlemaps/polyline-codec';
import { microdegrees, type RoadClass, roadClasses, roadClassMask } from '../../geo/streets/map-data.js';
import type { Bounds, StreetMap } from '../../geo/streets/street-map.js';

export const maxStreetsDrawn = 20_000;
const maxShorePoints = 100_000;

export interface StreetDrawing {
  readonly maps: { readonly digest: string; readonly bounds: Bounds; readonly attribution: string }[];
  readonly streets: { path: string; roadClass: RoadClass; name: string | null; isOneWay: boolean }[];
  readonly waters: string[];
  readonly isComplete: boolean;
}

/** Runs of points in a map's columns. */
class Shapes {
  constructor(
    private readonly first: Int32Array,
    private readonly lats: Int32Array,
    private readonly lngs: Int32Array,
  ) {}

  /** Those whose own bounds touch these. */
  within(bounds: Bounds): number[] {
    const { first, lats, lngs } = this;
    const [south, north] = [bounds.south * microdegrees, bounds.north * microdegrees];
    const [west, east] = [bounds.west * microdegrees, bounds.east * microdegrees];
    const shapes: number[] = [];
    for (let shape = 0; shape + 1 < first.length; shape++) {
      // A bit for each side, which stays set while every point is beyond that side.
      let beyond = 15;
      for (let at = first[shape] as number; at < (first[shape + 1] as number); at++) {
        const lat = lats[at] as number;
        const lng = lngs[at] as number;
        const sideways =
          west <= east ? (lng < west ? 4 : lng > east ? 8 : 0) : lng < west && lng > east ? 4 : 0;
        beyond &= (lat < south ? 1 : lat > north ? 2 : 0) | sideways;
      }
      if (beyond === 0) shapes.push(shape);
    }
    return shapes;
  }

  points(shape: number): [number, number][] {
    const start = this.first[shape] as number;
    return Array.from(this.lats.subarray(start, this.first[shape + 1]), (lat, at) => [
      lat / microdegrees,
      (this.lngs[start + at] as number) / microdegrees,
    ]);
  }
}

/** Where there are too many streets, whole classes are left out from the least upwards. */
export function drawStreets(maps: readonly StreetMap[], view: Bounds): StreetDrawing {
  const counts = roadClasses.map(() => 0);
  const classOf = ({ data }: StreetMap, link: number): number =>
    (data.linkKind[link] as number) & roadClassMask;
  const inView = maps.map((map) => {
    const shapes = new Shapes(map.data.linkFirstPoint, map.data.pointLat, map.data.pointLng);
    const links = shapes.within(view);
    for (const link of links) counts[classOf(map, link)] = (counts[classOf(map, link)] ?? 0) + 1;
    return { map, shapes, links };
  });
  let total = 0;
  const firstLeftOut = counts.findIndex((count) => (total += count) > maxStreetsDrawn);
  const streets = inView.flatMap(({ map, shapes, links }) =>
    links
      .filter((link) => firstLeftOut < 0 || classOf(map, link) < firstLeftOut)
      .map((link) => ({
        path: polyline.encode(map.isOpen(2 * link) ? shapes.points(link) : shapes.points(link).reverse()),
        roadClass: roadClasses[classOf(map, link)] ?? 'street',
        name: map.data.texts[map.data.linkName[link] as number] || null,
        isOneWay: map.isOpen(2 * link) !== map.isOpen(2 * link + 1),
      })),
  );
  const waters: string[] = [];
  let shorePoints = 0;
  for (const { data } of maps) {
    const shapes = new Shapes(data.waterFirstPoint, data.shoreLat, data.shoreLng);
    for (const shape of shapes.within(view)) {
      shorePoints += (data.waterFirstPoint[shape + 1] as number) - (data.waterFirstPoint[shape] as number);
      if (shorePoints <= maxShorePoints) waters.push(polyline.encode(shapes.points(shape)));
    }
  }
  return {
    maps: maps.map(({ digest, bounds, data }) => ({ digest, bounds, attribution: data.attribution })),
    streets,
    waters,
    isComplete: firstLeftOut < 0 && shorePoints <= maxShorePoints,
  };
}
