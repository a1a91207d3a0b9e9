import { expect, onTestFinished } from 'vitest';
import type { Point } from '../../geo/distance.js';
import type { StreetMap } from '../../geo/streets/street-map.js';
import { Codec } from '../../schemas/codec.js';
import { newDriver } from '../../schemas/entities.js';
import { requestedPart, rideDefaults } from '../../schemas/fields.js';
import { MemoryRegistry } from '../../schemas/registry/local.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import { TestDriver } from '../../streams/test-driver.js';
import { topologies } from '../../topologies/index.js';
import {
  asDriver,
  asRider,
  heartbeat,
  operator,
  requestRide,
  setStatus,
  settingsChanged,
} from './messages.js';

export const timesSquare = { lat: 40.758, lng: -73.9855 };
export const bryantPark = { lat: 40.7536, lng: -73.9832 };
export const columbusCircle = { lat: 40.7681, lng: -73.9819 };

const codec = await Codec.open(new MemoryRegistry());
const inboxes = [topics.ridesInbox, topics.driversInbox, topics.cellsInbox];
const heartbeatMs = 4000;

/** All three topologies on four partitions, with people who act and phones that keep reporting. */
class City extends TestDriver {
  private readonly phones = new Map<string, Point & Partial<Avro.Fix>>();
  private commands = 0;
  private settingsVersion = 1;

  withDriver(id: string, at: Point & Partial<Avro.Fix>, vehicle: Avro.Vehicle | null = null) {
    this.setStatus(id, 'available', { vehicle });
    this.report(id, at);
    return this;
  }

  /** Puts maps in force, with these settings in place of any others. */
  withMaps(maps: readonly StreetMap[], settings: unknown = {}) {
    for (const map of maps) this.attachments.set(map.digest, map);
    const change = {
      ...settingsChanged(settings, ++this.settingsVersion),
      maps: maps.map(({ digest }) => digest),
    };
    for (const topic of inboxes) this.broadcast(topic as never, change as never);
    return this;
  }

  /** The phone goes on repeating this fix until `silence`. */
  report(id: string, fix: Point & Partial<Avro.Fix>) {
    this.phones.set(id, fix);
    this.send(
      topics.driversInbox,
      { type: 'HeartbeatFrame', items: [heartbeat(id, fix)] },
      this.partitionOf(id),
    );
  }

  silence(id: string) {
    this.phones.delete(id);
  }

  wait(seconds: number) {
    for (let left = seconds * 1000; left > 0; left -= heartbeatMs) {
      this.advance(Math.min(left, heartbeatMs));
      for (const [id, fix] of this.phones) this.report(id, fix);
    }
  }

  partitionOf(driverId: string) {
    return topics.driversInbox.partitionOf(setStatus(driverId, 'available'), this.partitions);
  }

  /** Gives a function that looks for the reply, since a paused task may send it later. */
  command(topic: typeof topics.ridesInbox | typeof topics.driversInbox, message: object) {
    const commandId = `command-${this.commands++}`;
    this.send(topic as never, { reason: null, ...message, reply: { commandId, partition: 0 } } as never);
    return () => this.read(topics.replies).find((reply) => reply.commandId === commandId);
  }

  tryRequest(riderId: string, pickup: Point, more: Partial<Avro.RequestRide> = {}) {
    const idempotencyKey = `key-${this.commands}`;
    return this.command(topics.ridesInbox, requestRide(riderId, pickup, { idempotencyKey, ...more }));
  }

  /** Gives the ride's id. */
  request(riderId: string, pickup: Point, more: Partial<Avro.RequestRide> = {}) {
    const reply = this.tryRequest(riderId, pickup, more)();
    expect(reply?.refusal).toBeNull();
    return reply?.ride?.id ?? '';
  }

  onRide(type: Avro.RidesMessage['type'], rideId: string, actor: Avro.Actor, more = {}) {
    return this.command(topics.ridesInbox, { type, rideId, actor, fare: null, ...more });
  }

  cancel(rideId: string, actor = asRider(this.ride(rideId)?.riderId ?? '')) {
    return this.onRide('CancelRide', rideId, actor);
  }

  assign(rideId: string, driverId: string, more: Partial<Avro.VetDriver> = {}) {
    const choice = { rideId, driverId, actor: operator, reserve: false, reason: 'regular customer' };
    return this.command(topics.driversInbox, { type: 'VetDriver', ...choice, ...more });
  }

  /** As the API does, with 2000 as the price of any new trip. */
  amend(rideId: string, change: object, actor = operator) {
    const fields = { ...requestedPart(rideDefaults), ...change, given: Object.keys(change) };
    const pricing = { price: 2000, currency: 'USD', surgeMultiplier: 1, quoteExpiresAt: null };
    const repricing = { rideVersion: this.ride(rideId)?.version, marketId: 'world', pricing };
    return this.onRide('AmendRide', rideId, actor, { ...fields, repricing, isQuoted: false });
  }

  setProfile(driverId: string, change: Partial<Avro.SetDriverProfile>) {
    return this.command(topics.driversInbox, {
      type: 'SetDriverProfile',
      actor: operator,
      driverId,
      ...change,
    });
  }

  finish(rideId: string) {
    const driver = asDriver(this.ride(rideId)?.driverId ?? '');
    this.onRide('StartRide', rideId, driver);
    return this.onRide('CompleteRide', rideId, driver);
  }

  setStatus(driverId: string, status: 'available' | 'offline', more: Partial<Avro.SetDriverStatus> = {}) {
    return this.command(topics.driversInbox, setStatus(driverId, status, more));
  }

  accept(driverId: string, offerId = this.lastOffer(driverId)?.id) {
    return this.command(topics.driversInbox, { type: 'AcceptOffer', driverId, offerId });
  }

  decline(driverId: string, offerId = this.lastOffer(driverId)?.id) {
    return this.command(topics.driversInbox, { type: 'DeclineOffer', driverId, offerId });
  }

  hail(driverId: string, idempotencyKey = 'hail') {
    return this.command(topics.driversInbox, { type: 'HailRide', driverId, idempotencyKey });
  }

  ride(id: string) {
    return this.read(topics.rideEvents).findLast((event) => event.ride.id === id)?.ride;
  }

  driver(id: string) {
    return (
      this.read(topics.driverEvents).findLast((event) => event.driver.id === id)?.driver ?? newDriver(id)
    );
  }

  lastOffer(driverId: string) {
    return this.read(topics.dispatchEvents).findLast((event) => event.offer.driverId === driverId)?.offer;
  }

  causes(rideId: string) {
    return this.read(topics.rideEvents).flatMap(({ ride, cause }) => (ride.id === rideId ? cause : []));
  }

  /** The ride's offer events, each as "driver status". */
  offers(rideId: string) {
    const events = this.read(topics.dispatchEvents).filter(({ offer }) => offer.rideId === rideId);
    return events.map(({ offer }) => `${offer.driverId} ${offer.status}`);
  }
}

/** A test that leaves a dead letter behind fails. */
export function testCity(settings: unknown = {}, startMs?: number) {
  const city = new City({ topologies: Object.values(topologies), codec, startMs });
  for (const topic of inboxes) {
    city.broadcast(topic as never, settingsChanged(settings) as never);
  }
  onTestFinished(() => expect(city.deadLetters().map((letter) => letter.headers)).toEqual([]));
  return city;
}

/** A city in which `near` holds a ride that `far` could also serve. */
export function matchedCity(settings: unknown = {}) {
  const city = testCity(settings).withDriver('near', timesSquare).withDriver('far', columbusCircle);
  const ride = city.request('rider', bryantPark);
  city.accept('near');
  return { city, ride };
}
