import { knownValuesOf } from './avro-files.js';
import { driverDefaults } from './fields.js';
import type { Actor, Driver, Ride, Vehicle } from './types.generated.js';

export type RideStatus = Ride['status'];

export const rideStatuses = knownValuesOf('Ride', 'status') as RideStatus[];
export const driverStatuses = knownValuesOf('Driver', 'status') as Driver['status'][];

/** What a ride asks of a car. */
export type Needs = Pick<Ride, 'vehicleClass' | 'seats' | 'features'>;

export const system: Actor = { role: 'system', id: null };

export const defaultVehicle: Vehicle = { class: 'standard', seats: 4, features: [] };

/** How long a repeated command still gets its first answer. */
export const idempotencyMs = 24 * 3_600_000;

export function hasEnded({ status }: Pick<Ride, 'status'>): boolean {
  return status === 'completed' || status === 'cancelled' || status === 'no_driver' || status === 'no_show';
}

export function suits(vehicle: Vehicle, needs: Needs): boolean {
  return (
    (needs.vehicleClass === null || needs.vehicleClass === vehicle.class) &&
    needs.seats <= vehicle.seats &&
    needs.features.every((feature) => vehicle.features.includes(feature))
  );
}

/** The state of a driver who has never sent a command. */
export function newDriver(id: string): Driver {
  return {
    ...driverDefaults,
    id,
    version: 0,
    status: 'offline',
    vehicle: defaultVehicle,
    offlineAfterRide: false,
  };
}
