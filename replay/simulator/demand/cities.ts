import { areaContains, findMarket } from '../../../geo/areas.js';
import { movePoint, type Point } from '../../../geo/distance.js';
import { microdegrees } from '../../../geo/streets/map-data.js';
import { snap } from '../../../geo/streets/snapping.js';
import type { StreetMap } from '../../../geo/streets/street-map.js';
import { mapCovering } from '../../../geo/streets/street-travel.js';
import { InputError } from '../../../schemas/input-error.js';
import { type Area, marketsOf, type Settings } from '../../../schemas/settings.js';
import { Random } from '../random.js';

/** Where made-up riders come from and go. */
export interface City {
  readonly area: Area;
  readonly timeZone: string;
  /** Busy places, all inside the area. */
  readonly hubs: readonly [Point, ...Point[]];
  /** If there are any, riders and cars are on their streets. */
  readonly maps?: readonly StreetMap[];
}

const timesSquare = { lat: 40.758, lng: -73.9855 };

/** Roughly the island south of 110th Street. */
// prettier-ignore
const manhattanShore = [
  [-74.016, 40.702], [-74.0, 40.7085], [-73.979, 40.711], [-73.975, 40.72], [-73.975, 40.737],
  [-73.962, 40.756], [-73.944, 40.775], [-73.94, 40.787], [-73.972, 40.8], [-73.993, 40.772],
  [-74.008, 40.748], [-74.011, 40.726], [-74.016, 40.702],
];

const manhattanHubs: City['hubs'] = [
  timesSquare,
  { lat: 40.7527, lng: -73.9772 }, // Grand Central
  { lat: 40.7506, lng: -73.9935 }, // Penn Station
  { lat: 40.7359, lng: -73.9911 }, // Union Square
  { lat: 40.7233, lng: -74.0 }, // SoHo
  { lat: 40.7085, lng: -74.009 }, // Wall Street
  { lat: 40.7736, lng: -73.9596 }, // Upper East Side
  { lat: 40.7785, lng: -73.982 }, // Upper West Side
];

const maxDraws = 10_000;

/** The settings' city, as far as the maps cover it. With no markets to say otherwise, it is where the first map is. */
export function cityFor(settings: Settings, maps: readonly StreetMap[] = []): City {
  const city = cityOfSettings(settings);
  const [hub, ...otherHubs] = city.hubs.filter((place) => mapCovering(maps, place));
  if (hub) return { ...city, hubs: [hub, ...otherHubs], maps };
  if (!maps[0] || settings.markets.length > 0) return city;
  const { bounds, data } = maps[0];
  const { south, west, north, east } = bounds;
  const ring = [
    [west, south],
    [east, south],
    [east, north],
    [west, north],
    [west, south],
  ];
  // The middle of the streets by number, which is where they are densest.
  const median = (column: Int32Array): number =>
    (column.toSorted()[column.length >> 1] as number) / microdegrees;
  const middle = { lat: median(data.pointLat), lng: median(data.pointLng) };
  return { ...city, area: { type: 'Polygon', coordinates: [ring] }, hubs: [middle], maps };
}

/** Manhattan, unless the settings have markets and none covers it. Then it is the first market. */
function cityOfSettings(settings: Settings): City {
  const markets = marketsOf(settings);
  const home = findMarket(markets, timesSquare);
  const [first] = markets;
  if (home || !first?.area) {
    const area: Area = { type: 'Polygon', coordinates: [manhattanShore] };
    return { area, timeZone: (home ?? settings).timeZone, hubs: manhattanHubs };
  }
  return { area: first.area, timeZone: first.timeZone, hubs: [middleOf(first.area, first.id)] };
}

/** A point of the area as near as may be to the mean of its corners, which a bay can leave outside it. */
function middleOf(area: Area, marketId: string): Point {
  const corners = (area.type === 'Polygon' ? area.coordinates[0] : area.coordinates[0]?.[0]) ?? [];
  const mean = (axis: number): number =>
    corners.reduce((sum, corner) => sum + (corner[axis] ?? 0), 0) / corners.length;
  const random = new Random(marketId, 'middle');
  for (let draw = 0; draw < maxDraws; draw++) {
    const point = movePoint({ lat: mean(1), lng: mean(0) }, 360 * random.next(), draw * 10);
    if (areaContains(area, point)) return point;
  }
  throw new InputError(`Found nowhere to generate demand in the market ${marketId}. Pass --trips.`);
}

/** Somewhere in the city around a point of it. The spread narrows until a draw lands inside. */
export function placeNear(centre: Point, spreadMeters: number, city: City, random: Random): Point {
  for (let spread = spreadMeters; spread > 1; spread *= 0.9) {
    const point = movePoint(centre, 360 * random.next(), random.radius(spread));
    const place = city.maps ? onStreet(point, city.maps) : point;
    if (place && areaContains(city.area, place)) return place;
  }
  return centre;
}

function onStreet(point: Point, maps: readonly StreetMap[]): Point | null {
  const map = mapCovering(maps, point);
  const spot = map && snap(map, point);
  return spot ? map.pointAt(spot.link, spot.decimeters) : null;
}
