import { hasEnded } from '../../schemas/entities.js';
import type { DriverPosition, Ride } from '../../schemas/types.generated.js';
import type { Sighting } from '../reads/sighting.js';
import { type EntityChange, Session } from './session.js';

export class RiderSession extends Session {
  /** By id, the rides that have a driver now. */
  private readonly assigned = new Map<string, Ride>();
  private lastPosition: { readonly rideId: string; readonly at: number } | null = null;

  get driverIds(): string[] {
    return [...this.assigned.values()].flatMap(({ driverId }) => driverId ?? []);
  }

  /** A rider sees a car only while it is on their own ride, and roughly while it finishes the one before. */
  showCar(rideId: string | null, driverId: string, position: DriverPosition): void {
    const { sightings, reads, recent } = this.services;
    const ride = this.assigned.get(rideId ?? '');
    if (ride?.driverId === driverId) return this.show(ride, position, sightings.of(ride, position));
    const driver = recent.driver(driverId);
    const next = [...this.assigned.values()].find((each) => each.driverId === driverId);
    if (rideId === null || !next || (driver && driver.nextRideId !== next.id)) return;
    sightings.ofDriver(next, { rideId, position }, reads).then(
      (sighting) => this.assigned.get(next.id) === next && this.show(next, position, sighting),
      () => undefined,
    );
  }

  private show({ id: rideId }: Ride, { at }: DriverPosition, sighting: Sighting): void {
    if (!sighting.position || (this.lastPosition?.rideId === rideId && at < this.lastPosition.at)) return;
    this.lastPosition = { rideId, at };
    this.send({ type: 'position', rideId, ...sighting });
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
    const before = this.assigned.get(ride.id)?.driverId ?? null;
    const driverId = hasEnded(ride) ? null : ride.driverId;
    if (driverId === null) this.assigned.delete(ride.id);
    else this.assigned.set(ride.id, ride);
    if (driverId === before) return;
    if (before !== null && !this.driverIds.includes(before)) hub.unwatchCar(before, this);
    if (driverId === null) return;
    hub.watchCar(driverId, this);
    // The car appears at once, and not at its next heartbeat, unless the view is down.
    reads.driver(driverId).then(
      (driver) =>
        driver?.position &&
        this.showCar(driver.nextRideId === ride.id ? driver.rideId : ride.id, driverId, driver.position),
      () => undefined,
    );
  }
}
