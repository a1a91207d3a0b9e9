import { hasEnded } from '../../schemas/entities.js';
import { positionJson } from '../../schemas/presentation.js';
import type { DriverPosition, Ride } from '../../schemas/types.generated.js';
import { type EntityChange, Session } from './session.js';

export class RiderSession extends Session {
  /** The driver of each ride that has one now. */
  readonly driverByRide = new Map<string, string>();
  private lastPosition: { readonly rideId: string; readonly at: number } | null = null;

  /** A rider sees a car only while it is on their own ride. */
  showCar(rideId: string | null, driverId: string, position: DriverPosition): void {
    if (rideId === null || this.driverByRide.get(rideId) !== driverId) return;
    if (this.lastPosition?.rideId === rideId && position.at < this.lastPosition.at) return;
    this.lastPosition = { rideId, at: position.at };
    this.send({ type: 'position', rideId, position: positionJson(position) });
  }

  protected async currentState(): Promise<EntityChange[]> {
    const rides = await this.services.reads.currentRides({ role: 'rider', id: this.caller.id });
    return rides.map((entity) => ({ type: 'ride', entity }));
  }

  protected handle(): void {
    this.sendError('invalid-request', 'This socket takes no messages of any type.');
  }

  protected override deliver(change: EntityChange): void {
    super.deliver(change);
    if (change.type === 'ride' && this.isOpen) this.follow(change.entity);
  }

  private follow(ride: Ride): void {
    const { hub, reads } = this.services;
    const before = this.driverByRide.get(ride.id) ?? null;
    const driverId = hasEnded(ride) ? null : ride.driverId;
    if (driverId === before) return;
    this.driverByRide.delete(ride.id);
    if (before !== null && ![...this.driverByRide.values()].includes(before)) hub.unwatchCar(before, this);
    if (driverId === null) return;
    this.driverByRide.set(ride.id, driverId);
    hub.watchCar(driverId, this);
    // The car appears at once, and not at its next heartbeat, unless the view is down.
    reads.driver(driverId).then(
      (driver) => driver?.position && this.showCar(ride.id, driverId, driver.position),
      () => undefined,
    );
  }
}
