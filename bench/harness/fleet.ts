import { movePoint, type Point } from '../../geo/distance.js';
import { Random } from '../../replay/simulator/random.js';
import type { Heartbeat } from '../../schemas/types.generated.js';

export const heartbeatMs = 4000;
export const cityCenter: Point = { lat: 40.75, lng: -73.98 };

const carsPerSquareKilometer = 25;
const metersPerSecond = 8;
const firstTs = 1_750_000_000_000;
const jumpShare = 0.005;

const rounded = (degrees: number): number => Math.round(degrees * 1e7) / 1e7;

export function pointInSquare(random: Random, sideMeters: number): Point {
  const offset = (): number => (random.next() - 0.5) * sideMeters;
  return movePoint(movePoint(cityCenter, 0, offset()), 90, offset());
}

/** Cars that all keep moving, over a square that grows with their number. The same size gives the same fixes. */
export class Fleet {
  readonly ids: readonly string[];
  readonly sideMeters: number;
  /** How many fixes `next` has given. */
  count = 0;
  private readonly random = new Random('bench', 'fleet');
  private readonly cars: { at: Point; heading: number }[];

  constructor(readonly size: number) {
    this.sideMeters = 1000 * Math.sqrt(size / carsPerSquareKilometer);
    this.ids = Array.from({ length: size }, (_, index) => `driver-${index}`);
    this.cars = this.ids.map(() => ({
      at: pointInSquare(this.random, this.sideMeters),
      heading: this.random.below(360),
    }));
  }

  /** The cars take turns. A fix is a few metres off, and now and then five kilometres. */
  next(): Heartbeat {
    const { random } = this;
    const [index, round] = [this.count % this.size, Math.floor(this.count++ / this.size)];
    const car = this.cars[index] as { at: Point; heading: number };
    car.heading = (car.heading + 340 + random.below(41)) % 360;
    car.at = movePoint(car.at, car.heading, (metersPerSecond * heartbeatMs) / 1000);
    const errorMeters = round > 0 && random.chance(jumpShare) ? 5000 : random.radius(4);
    const { lat, lng } = movePoint(car.at, random.below(360), errorMeters);
    return {
      driverId: this.ids[index] as string,
      lat: rounded(lat),
      lng: rounded(lng),
      ts: firstTs + round * heartbeatMs,
      speed: metersPerSecond,
      heading: car.heading,
      accuracy: 5,
    };
  }

  take(count: number): Heartbeat[] {
    return Array.from({ length: count }, () => this.next());
  }
}
