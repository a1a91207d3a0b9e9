import type { Bounds, CarMove, DriverStatus, Point, Position } from '../../../client/index.js';
import { contains } from './bounds.js';

/** Web Mercator, in which the world is a unit square with north at y = 0. */
export interface MercatorPoint {
  readonly x: number;
  readonly y: number;
}

/** A car glides from where it was drawn to where it last reported. */
export interface DrawnCar {
  readonly id: string;
  status: DriverStatus;
  rideId: string | null;
  position: Position;
  /** The car has a ride and has gone silent, so this is only where it was last. */
  isOld: boolean;
  from: MercatorPoint;
  to: MercatorPoint;
  heardMs: number;
  glideMs: number;
  /** Clockwise from north. Null until it has been seen to move. */
  headingRadians: number | null;
}

const maxGlideMs = 4500;
/** About 12 m at the equator. A shorter step is GPS noise, which would spin a parked car. */
const minStep = 3e-7;
/** About 4 km. A longer step is a car that was lost and found, and did not drive there in a line. */
const maxStep = 1e-4;

export function spotOf({ lat, lng }: Point): MercatorPoint {
  const sine = Math.sin((Math.max(-85, Math.min(85, lat)) * Math.PI) / 180);
  return { x: lng / 360 + 0.5, y: 0.5 - Math.atanh(sine) / (2 * Math.PI) };
}

export function spotAt({ from, to, heardMs, glideMs }: DrawnCar, nowMs: number): MercatorPoint {
  if (nowMs >= heardMs + glideMs) return to;
  const share = (nowMs - heardMs) / glideMs;
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** The cars in the watched part of the map. Its times are the page's own, so a wrong clock does no harm. */
export class DrawnFleet {
  readonly cars = new Map<string, DrawnCar>();
  /** Rises with every change, so that drawing can tell when it has nothing to do. */
  revision = 0;
  glides = true;
  /** Every car that was marked as old, so that finding them does not take a pass over the fleet. */
  private readonly old = new Set<DrawnCar>();

  constructor(private bounds: Bounds) {}

  watch(bounds: Bounds): void {
    this.bounds = bounds;
    this.drop(({ position }) => !contains(bounds, position));
  }

  take({ driverId, status, rideId, position }: CarMove, nowMs: number, isOld = false): void {
    const car = this.cars.get(driverId);
    const isNewer = !car || position.at > car.position.at;
    this.revision++;
    const isSilent = isNewer ? isOld : isOld || car.isOld;
    if ((isNewer && !contains(this.bounds, position)) || (isSilent && rideId === null))
      return void this.cars.delete(driverId);
    if (!car) {
      const to = spotOf(position);
      const still = { from: to, to, heardMs: nowMs, glideMs: 0, headingRadians: null };
      const added = { id: driverId, status, rideId, position, isOld, ...still };
      if (isOld) this.old.add(added);
      return void this.cars.set(driverId, added);
    }
    car.status = status;
    car.rideId = rideId;
    car.isOld = isSilent;
    if (isSilent) this.old.add(car);
    if (isNewer) this.move(car, position, nowMs);
  }

  remove(driverId: string): void {
    if (this.cars.delete(driverId)) this.revision++;
  }

  /** A car with a ride stays, since that is the one that the desk has to find. */
  dropSilentSince(sinceMs: number): void {
    for (const car of this.cars.values()) {
      if (car.isOld || car.heardMs >= sinceMs) continue;
      if (car.rideId === null) this.cars.delete(car.id);
      car.isOld = true;
      this.old.add(car);
      this.revision++;
    }
  }

  get oldCars(): DrawnCar[] {
    for (const car of this.old) if (!car.isOld || this.cars.get(car.id) !== car) this.old.delete(car);
    return [...this.old];
  }

  count(view: Bounds): Record<DriverStatus, number> {
    const counts = { available: 0, offered: 0, busy: 0, offline: 0 };
    for (const { status, position } of this.cars.values()) if (contains(view, position)) counts[status]++;
    return counts;
  }

  nearest({ x, y }: MercatorPoint, reach: number, nowMs: number): DrawnCar | null {
    let best: DrawnCar | null = null;
    for (const car of this.cars.values()) {
      const spot = spotAt(car, nowMs);
      const squared = (spot.x - x) ** 2 + (spot.y - y) ** 2;
      if (squared < reach ** 2) [best, reach] = [car, Math.sqrt(squared)];
    }
    return best;
  }

  private move(car: DrawnCar, position: Position, nowMs: number): void {
    const to = spotOf(position);
    const step = Math.hypot(to.x - car.to.x, to.y - car.to.y);
    if (step > minStep) car.headingRadians = Math.atan2(to.x - car.to.x, car.to.y - to.y);
    car.from = spotAt(car, nowMs);
    // The next report will most likely take as long as this one did.
    car.glideMs = this.glides && step > 0 && step < maxStep ? Math.min(maxGlideMs, nowMs - car.heardMs) : 0;
    car.to = to;
    car.position = position;
    car.heardMs = nowMs;
  }

  private drop(goes: (car: DrawnCar) => boolean): void {
    for (const car of this.cars.values()) if (goes(car)) this.remove(car.id);
  }
}
