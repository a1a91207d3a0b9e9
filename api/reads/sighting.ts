// Where a ride's car is, and how long it has to go. Every heartbeat that a rider watches comes here, so no outside router is asked.
import { cellCenter, cellOf, districtResolution, parentCell } from '../../geo/cells.js';
import { distanceMeters } from '../../geo/distance.js';
import { StreetTravel, travelTo } from '../../geo/streets/street-travel.js';
import { StraightTravel } from '../../geo/travel.js';
import { type WayAhead, wayToDropoff } from '../../geo/way-ahead.js';
import { hasEnded } from '../../schemas/entities.js';
import { positionJson } from '../../schemas/presentation.js';
import { marketById } from '../../schemas/settings.js';
import type { Driver, DriverPosition, DriverPositionJson, Ride } from '../../schemas/types.generated.js';
import type { Markets } from '../settings/markets.js';
import { KeptRoutes } from './kept-routes.js';
import type { Reads } from './reads.js';

export interface Sighting {
  readonly position: DriverPositionJson | null;
  readonly heading: number | null;
  readonly etaSeconds: number | null;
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

  /** For a ride's driver, who may have another ride to finish first. */
  async ofDriver(
    ride: Ride,
    { rideId, position }: Pick<Driver, 'rideId' | 'position'>,
    reads: Pick<Reads, 'ride'>,
  ): Promise<Sighting> {
    if (rideId === null || rideId === ride.id) return this.of(ride, position);
    const ahead = await reads.ride(rideId);
    if (!ahead) return this.of(ride, null);
    return hasEnded(ahead) ? this.of(ride, position) : this.behind(ahead, ride, position);
  }

  /** The car's true place and heading would tell this rider where the one aboard is going. */
  private behind(ahead: Ride, ride: Ride, car: DriverPosition | null): Sighting {
    if (!car) return this.of(ride, null);
    const district = cellCenter(parentCell(cellOf(car), districtResolution));
    const position = positionJson({ ...district, at: car.at, heading: null });
    const restSeconds = this.of(ahead, car).etaSeconds;
    const onward = ahead.dropoff && this.of(ride, { ...ahead.dropoff, at: car.at, heading: null }).etaSeconds;
    return {
      position,
      heading: null,
      etaSeconds: restSeconds === null || onward === null ? null : restSeconds + onward,
    };
  }

  private secondsOver({ places, meters }: WayAhead, ride: Ride, car: DriverPosition): number {
    const { matching } = marketById(this.markets.settings, ride.marketId);
    const travel = places[0] && meters > arrivedMeters && travelTo(places[0], this.markets.maps, matching);
    if (travel instanceof StreetTravel) return this.routes.secondsLeft(ride.id, car, places, travel);
    return new StraightTravel(matching).over(meters).seconds;
  }
}
