import { cellCenter, surgeCellOf } from '../../geo/cells.js';
import type { Point } from '../../geo/distance.js';
import type { Random } from '../../replay/simulator/random.js';

export const stadium = cellCenter(surgeCellOf({ lat: 40.75, lng: -73.98 }));
export const town = { lat: 47.6, lng: -122.33 };

function marketAround(id: string, { lat, lng }: Point): object {
  const corner = (east: number, north: number): number[] => [lng + east, lat + north];
  const ring = [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1), corner(-1, -1)];
  return { id, area: { type: 'Polygon', coordinates: [ring] } };
}

/** Every rule and limit has its default. */
export const settings = { markets: [marketAround('city', stadium), marketAround('town', town)] };

function nearStadium(random: Random, degrees: number): Point {
  const shift = (): number => (2 * random.next() - 1) * degrees;
  return { lat: stadium.lat + shift(), lng: stadium.lng + shift() };
}

/** About 11 km by 8. */
export const inCity = (random: Random): Point => nearStadium(random, 0.05);
/** Well inside one resolution-7 cell. */
export const atStadium = (random: Random): Point => nearStadium(random, 0.004);
