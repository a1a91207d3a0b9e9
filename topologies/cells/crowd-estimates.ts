import type { Point } from '../../geo/distance.js';
import { NearestIndex, type Neighbour } from '../../geo/nearest-index.js';
import { bySeconds, type StreetTravel } from '../../geo/streets/street-travel.js';
import { type Choice, type StraightTravel, type Timed, timed } from '../../geo/travel.js';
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
  private readonly secondsPerMeter: number;

  constructor(
    travel: StreetTravel,
    rides: readonly Demand[],
    cars: NearestIndex<Car>,
    found: readonly Timed<Car>[],
    straight: StraightTravel,
  ) {
    const routed = found.filter(({ timedBy, meters }) => timedBy === 'roads' && meters > 0);
    const paces = Float64Array.from(routed, ({ seconds, meters }) => seconds / meters).sort();
    this.secondsPerMeter = paces[paces.length >> 1] ?? straight.over(1).seconds;

    const pickups = new NearestIndex<Point>();
    for (const { rideId, pickup } of rides) pickups.set(rideId, pickup, pickup);
    const all = cars.values();
    const times = travel.timesToAny(all, pickups.values(), Math.ceil(carsPerRide * rides.length));
    this.beyondSeconds = times.beyondSeconds;
    [...cars.keys()].forEach((id, at) => {
      const seconds = times.seconds[at] ?? null;
      if (seconds === null) return;
      this.quick.set(id, { seconds, meters: pickups.nearest(all[at] as Car, 1, Infinity)[0]?.meters ?? 0 });
    });
  }

  timeAll(cars: readonly Neighbour<Car>[]): Timed<Car>[] {
    return cars.map((car) => {
      const quick = this.quick.get(car.id);
      const seconds = quick
        ? quick.seconds + this.secondsPerMeter * Math.max(0, car.meters - quick.meters)
        : Math.max(this.beyondSeconds, this.secondsPerMeter * car.meters);
      return timed(car, { seconds, timedBy: 'estimate' });
    });
  }

  quickest(pickup: Point, { among, limit, radiusMeters, accepts }: Choice<Car>): Timed<Car>[] {
    let isAnyPassedOver = false;
    const isQuick = (car: Car, id: string): boolean => {
      if (this.quick.has(id)) return accepts?.(car, id) ?? true;
      isAnyPassedOver = true;
      return false;
    };
    const quick = this.timeAll(among.nearest(pickup, limit, radiusMeters, isQuick)).sort(bySeconds);
    const isEnough =
      quick.length === limit && (quick[0]?.seconds ?? 0) <= otherCrowdFactor * this.beyondSeconds;
    if (isEnough || (quick.length < limit && !isAnyPassedOver)) return quick;
    const others = among.nearest(
      pickup,
      limit,
      radiusMeters,
      (car, id) => !this.quick.has(id) && (accepts?.(car, id) ?? true),
    );
    return [...quick, ...this.timeAll(others)].sort(bySeconds).slice(0, limit);
  }
}
