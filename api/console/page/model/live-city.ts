import type { Bounds, Driver, OperatorClient, Point, Position, Ride } from '../../../client/index.js';
import { grown, suits, wholeWorld } from './bounds.js';
import { DrawnFleet } from './fleet.js';

export type WaitingRide = Ride & { readonly pickup: Point };

export interface Intention {
  readonly kind: 'suggested' | 'next';
  readonly from: Point;
  readonly to: Point;
}

/** Watched beyond each edge, so that a small pan needs no new snapshot. */
const marginShare = 0.15;

export function isWaiting(ride: Ride): ride is WaitingRide {
  return ride.pickup !== null && ['searching', 'matched', 'arrived'].includes(ride.status);
}

/** The cars and waiting riders of the part of the map in view, kept current from the operator's socket. */
export class LiveCity {
  readonly fleet = new DrawnFleet(wholeWorld);
  readonly waiting = new Map<string, WaitingRide>();
  /** By driver: those who have a suggestion or a next ride. */
  private readonly plans = new Map<string, Pick<Driver, 'suggestion' | 'nextRideId'>>();
  /** Rises whenever `waiting` changes. */
  revision = 0;
  onChange: () => void = () => undefined;
  private watched = wholeWorld;
  /** The rides heard of since the next snapshot was asked for. Null when none is due. */
  private mentioned: Set<string> | null = null;

  constructor(
    private readonly desk: OperatorClient,
    isOld: (position: Position) => boolean,
  ) {
    desk.watch(wholeWorld);
    desk.on('positions', (moves) => {
      const nowMs = performance.now();
      for (const move of moves) this.fleet.take(move, nowMs);
      this.onChange();
    });
    desk.on('driver', ({ id, status, rideId, nextRideId, suggestion, position = null }) => {
      if (suggestion ?? nextRideId) this.plans.set(id, { suggestion, nextRideId });
      else this.plans.delete(id);
      const place = position ?? this.fleet.cars.get(id)?.position;
      if (place)
        this.fleet.take({ driverId: id, status, rideId, position: place }, performance.now(), isOld(place));
      this.onChange();
    });
    desk.on('ride', (ride) => this.takeRide(ride));
    desk.on('connection', (state) => {
      if (state === 'connecting' || state === 'offline') this.mentioned = new Set();
    });
    desk.on('synced', () => this.dropUnmentioned());
  }

  /** From each car in view to where it is going next. */
  get intentions(): Intention[] {
    return [...this.plans].flatMap(([id, { suggestion, nextRideId }]) => {
      const from = this.fleet.cars.get(id)?.position;
      const to = suggestion?.target ?? this.waiting.get(nextRideId ?? '')?.pickup;
      return from && to ? { kind: suggestion ? 'suggested' : 'next', from, to } : [];
    });
  }

  /** No event tells of silence, nor does a snapshot hold a silent car. */
  async readSilentCars(): Promise<void> {
    const before = this.fleet.oldCars;
    const silent = await this.desk.listSilentDrivers();
    if (before.length + silent.length === 0) return;
    const ids = new Set(silent.map(({ id }) => id));
    for (const { id, isOld } of before) if (isOld && !ids.has(id)) this.fleet.remove(id);
    for (const { id, status, rideId, position } of silent)
      if (position) this.fleet.take({ driverId: id, status, rideId, position }, performance.now(), true);
    this.onChange();
  }

  look(view: Bounds): void {
    if (!suits(this.watched, view)) this.watch(grown(view, marginShare));
  }

  private watch(bounds: Bounds): void {
    this.watched = bounds;
    this.plans.clear();
    this.mentioned = new Set();
    this.fleet.watch(bounds);
    this.desk.watch(bounds);
  }

  private takeRide(ride: Ride): void {
    this.mentioned?.add(ride.id);
    if (isWaiting(ride)) this.waiting.set(ride.id, ride);
    else if (!this.waiting.delete(ride.id)) return;
    this.revision++;
    this.onChange();
  }

  /** A snapshot says nothing of a ride that ended during a gap, or that is now out of view. */
  private dropUnmentioned(): void {
    for (const rideId of this.waiting.keys())
      if (this.mentioned?.has(rideId) === false) this.waiting.delete(rideId);
    this.mentioned = this.desk.state === 'polling' ? new Set() : null;
    this.revision++;
    this.onChange();
  }
}
