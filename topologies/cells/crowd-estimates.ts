import { distanceMeters, type Point } from '../../geo/distance.js';
import { NearestIndex, type Neighbour } from '../../geo/nearest-index.js';
import { bySeconds, type StreetTravel } from '../../geo/streets/street-travel.js';
import { type Choice, StraightTravel, type Timed, timed } from '../../geo/travel.js';
import type { MatchingRules } from '../../schemas/matching-settings.js';
import type { Car, Demand } from '../../schemas/types.generated.js';

/** Some of the quickest cars will be held, unsuitable or wanted by two rides. */
const carsPerRide = 1.25;
/** A quick car that would take this many times as long as the last of them belongs to another crowd. */
const otherCrowdFactor = 2;

/**
 * Times for a round that has too many rides to search for each. One search, back from all the pickups at once,
 * finds the cars that reach the crowd soonest, so a river or a one-way system still counts. The way on from the
 * crowd's edge to a rider goes by the straight line, at the pace of the round's own routes.
 */
export class CrowdEstimates {
  private readonly quick = new Map<string, { readonly seconds: number; readonly meters: number }>();
  private readonly beyondSeconds: number;
  private readonly areAllQuick: boolean;
  private readonly secondsPerMeter: number;

  constructor(
    travel: StreetTravel,
    rides: readonly Demand[],
    cars: NearestIndex<Car>,
    found: readonly Timed<Car>[],
    matching: MatchingRules,
  ) {
    const routed = found.filter(({ timedBy, meters }) => timedBy === 'roads' && meters > 0);
    const paces = Float64Array.from(routed, ({ seconds, meters }) => seconds / meters).sort();
    this.secondsPerMeter = paces[paces.length >> 1] ?? new StraightTravel(matching).over(1).seconds;

    const radiusMeters = matching.maxPickupMeters;
    const pickups = new NearestIndex<Point>();
    for (const { rideId, pickup } of rides) pickups.set(rideId, pickup, pickup);
    const center = rides[0]?.pickup as Point;
    const spreadMeters = rides.reduce(
      (most, { pickup }) => Math.max(most, distanceMeters(center, pickup)),
      0,
    );
    const inReach = cars.nearest(center, Infinity, spreadMeters + radiusMeters).flatMap(({ id, value }) => {
      const [nearest] = pickups.nearest(value, 1, radiusMeters);
      return nearest ? { id, value, meters: nearest.meters } : [];
    });
    const times = travel.timesToAny(
      inReach.map(({ value }) => value),
      pickups.values(),
      Math.ceil(carsPerRide * rides.length),
    );
    this.beyondSeconds = times.beyondSeconds;
    inReach.forEach(({ id, meters }, at) => {
      const seconds = times.seconds[at] ?? null;
      if (seconds !== null) this.quick.set(id, { seconds, meters });
    });
    this.areAllQuick = this.quick.size === inReach.length;
  }

  timeAll(cars: readonly Neighbour<Car>[]): Timed<Car>[] {
    return cars.map((car) => {
      const quick = this.quick.get(car.id);
      const seconds = quick
        ? quick.seconds + this.secondsPerMeter * Math.max(0, car.meters - quick.meters)
        : this.beyondSeconds + this.secondsPerMeter * car.meters;
      return timed(car, { seconds, timedBy: 'estimate' });
    });
  }

  quickest(pickup: Point, { among, limit, radiusMeters, accepts }: Choice<Car>): Timed<Car>[] {
    if (this.areAllQuick)
      return this.timeAll(among.nearest(pickup, limit, radiusMeters, accepts)).sort(bySeconds);
    const isQuick = (car: Car, id: string): boolean => this.quick.has(id) && (accepts?.(car, id) ?? true);
    const quick = this.timeAll(among.nearest(pickup, limit, radiusMeters, isQuick)).sort(bySeconds);
    const isEnough =
      quick.length === limit && (quick[0]?.seconds ?? 0) <= otherCrowdFactor * this.beyondSeconds;
    if (isEnough) return quick;
    const others = among.nearest(
      pickup,
      limit,
      radiusMeters,
      (car, id) => !this.quick.has(id) && (accepts?.(car, id) ?? true),
    );
    return [...quick, ...this.timeAll(others)].sort(bySeconds).slice(0, limit);
  }
}
