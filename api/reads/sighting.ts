// Where a ride's car is, and how long it has to go. Every heartbeat that a rider watches comes here, so no outside router is asked.
import { distanceMeters, headingDegrees, type Point } from '../../geo/distance.js';
import { StreetTravel, travelTo } from '../../geo/streets/street-travel.js';
import { StraightTravel } from '../../geo/travel.js';
import { positionJson } from '../../schemas/presentation.js';
import { marketById } from '../../schemas/settings.js';
import type { DriverPosition, DriverPositionJson, Ride } from '../../schemas/types.generated.js';
import type { Markets } from '../settings/markets.js';
import { KeptRoutes } from './kept-routes.js';

export interface Sighting {
  readonly position: DriverPositionJson | null;
  readonly heading: number | null;
  readonly etaSeconds: number | null;
}

/** Makes a leg that lies behind the car lose to one that fits as well and lies ahead, as on a return trip. */
const wrongWayMeters = 200;

function isBehind(car: DriverPosition, place: Point): boolean {
  return (
    car.heading !== null && Math.abs(((headingDegrees(car, place) - car.heading + 540) % 360) - 180) > 90
  );
}

/** The places that a car has yet to reach, and the straight way through them. */
interface WayAhead {
  readonly places: readonly Point[];
  readonly meters: number;
}

/** Nobody reports a stop, so the car is taken to be on the leg that it strays from least. */
function wayToDropoff(car: DriverPosition, places: readonly Point[]): WayAhead {
  let best = { strayMeters: Infinity, meters: 0, at: 0 };
  let laterMeters = 0;
  for (const [at, to] of [...places.entries()].slice(1).reverse()) {
    const from = places[at - 1] as Point;
    const [legMeters, aheadMeters] = [distanceMeters(from, to), distanceMeters(car, to)];
    const strayMeters =
      distanceMeters(from, car) + aheadMeters - legMeters + (isBehind(car, to) ? wrongWayMeters : 0);
    if (strayMeters <= best.strayMeters + 1) best = { strayMeters, meters: aheadMeters + laterMeters, at };
    laterMeters += legMeters;
  }
  return { places: places.slice(best.at), meters: best.meters };
}

function wayAhead({ status, pickup, stops, dropoff }: Ride, car: DriverPosition): WayAhead | null {
  if (status === 'arrived') return { places: [], meters: 0 };
  if (status === 'matched') return pickup && { places: [pickup], meters: distanceMeters(car, pickup) };
  return dropoff && wayToDropoff(car, [pickup ?? car, ...stops, dropoff]);
}

/** A car this near has arrived, and GPS noise must not send it round the block. */
const arrivedMeters = 30;

export class Sightings {
  private readonly routes = new KeptRoutes();

  constructor(private readonly markets: Pick<Markets, 'settings' | 'maps'>) {}

  of(ride: Ride, car: DriverPosition | null): Sighting {
    if (!car) return { position: null, heading: null, etaSeconds: null };
    const way = wayAhead(ride, car);
    const etaSeconds = way && Math.round(this.secondsOver(way, ride, car));
    return { position: positionJson(car), heading: car.heading, etaSeconds };
  }

  private secondsOver({ places, meters }: WayAhead, ride: Ride, car: DriverPosition): number {
    const { matching } = marketById(this.markets.settings, ride.marketId);
    const travel = places[0] && meters > arrivedMeters && travelTo(places[0], this.markets.maps, matching);
    if (travel instanceof StreetTravel) return this.routes.secondsLeft(ride.id, car, places, travel);
    return new StraightTravel(matching).over(meters).seconds;
  }
}
