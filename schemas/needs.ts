// Whether a car can take a ride. The console asks too, so this loads nothing of Node's.
import type { Ride, Vehicle } from './types.generated.js';

/** What a ride asks of a car. */
export type Needs = Pick<Ride, 'vehicleClass' | 'seats' | 'features'>;

/** Classes and features match without regard to case. */
export function isSameName(a: string, b: string): boolean {
  return a === b || a.toLowerCase() === b.toLowerCase();
}

const isAmong = (names: readonly string[], wanted: string): boolean =>
  names.some((name) => isSameName(name, wanted));

export function suits(
  vehicle: Pick<Vehicle, 'class' | 'seats' | 'features'> & Partial<Vehicle>,
  { vehicleClass, seats, features }: Needs,
): boolean {
  return (
    (vehicleClass === null ||
      isSameName(vehicle.class, vehicleClass) ||
      isAmong(vehicle.alsoServes ?? [], vehicleClass)) &&
    seats <= vehicle.seats &&
    features.every((feature) => isAmong(vehicle.features, feature))
  );
}
