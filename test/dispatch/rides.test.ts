import { describe, expect, test } from 'vitest';
import { topics } from '../../schemas/topics.js';
import { bryantPark, matchedCity, testCity, timesSquare } from '../support/city.js';
import { asDriver, asRider, operator } from '../support/messages.js';

describe('requests', () => {
  test('the same request twice at once makes one ride and two equal answers', () => {
    const city = testCity();
    city.pause('rides');
    const replies = [0, 1].map(() => city.tryRequest('rider', bryantPark, { idempotencyKey: 'once' }));
    city.resume('rides');
    expect(replies[0]?.()?.ride).toEqual(replies[1]?.()?.ride);
    expect(city.read(topics.rideEvents)).toHaveLength(1);
  });

  test('a key belongs to one rider and one body', () => {
    const city = testCity();
    const ride = city.request('rider', bryantPark, { idempotencyKey: 'once' });
    const reused = city.tryRequest('rider', bryantPark, { idempotencyKey: 'once', fingerprint: 'other' });
    expect(reused()?.refusal?.code).toBe('idempotency-key-reused');
    expect(city.request('another', bryantPark, { idempotencyKey: 'once' })).not.toBe(ride);
  });

  test('a retry gets its ride after the quote has expired, and a new request does not', () => {
    const city = testCity();
    const pricing = { price: 900, currency: 'USD', surgeMultiplier: 1, quoteExpiresAt: city.now + 1000 };
    const ride = city.request('rider', bryantPark, { idempotencyKey: 'once', pricing });
    city.advance(23 * 3_600_000);
    expect(city.request('rider', bryantPark, { idempotencyKey: 'once', pricing })).toBe(ride);
    expect(city.tryRequest('rider', bryantPark, { pricing })()?.refusal?.code).toBe('quote-expired');
  });

  test("a rider has one live ride, but bookings and an operator's rides are exempt", () => {
    const city = testCity();
    const ride = city.request('rider', bryantPark);
    expect(city.tryRequest('rider', bryantPark)()?.refusal?.code).toBe('ride-in-progress');
    city.cancel(city.request('rider', bryantPark, { actor: operator }));
    city.request('rider', bryantPark, { pickupAt: city.now + 3_600_000 });
    expect(city.tryRequest('rider', bryantPark)()?.refusal?.code).toBe('ride-in-progress');
    city.cancel(ride);
    expect(city.tryRequest('rider', bryantPark)()?.refusal).toBeNull();
  });
});

describe('the life of a ride', () => {
  test('each step may be repeated, even after later ones, and changes nothing', () => {
    const { city, ride } = matchedCity();
    const steps = ['MarkArrived', 'StartRide', 'CompleteRide'] as const;
    const statuses = [...steps, ...steps].map(
      (step) => city.onRide(step, ride, asDriver('near'))()?.ride?.status,
    );
    expect(statuses).toEqual(['arrived', 'in_progress', 'completed', 'completed', 'completed', 'completed']);
    expect(city.read(topics.rideEvents).map((event) => event.ride.version)).toEqual([1, 2, 3, 4, 5]);
    expect([city.ride(ride)?.fare, city.driver('near').status]).toEqual([1200, 'available']);
  });

  test('steps out of order are refused', () => {
    const { city, ride } = matchedCity();
    for (const step of ['CompleteRide', 'MarkNoShow'] as const) {
      expect(city.onRide(step, ride, asDriver('near'))()?.refusal?.code).toBe('invalid-transition');
    }
    city.finish(ride);
    expect(city.cancel(ride)()?.refusal?.code).toBe('invalid-transition');
  });

  test("someone else's ride does not exist", () => {
    const { city, ride } = matchedCity();
    for (const actor of [asRider('stranger'), asDriver('far'), asDriver('rider')]) {
      expect(city.cancel(ride, actor)()?.refusal?.code).toBe('not-found');
    }
  });

  test('only an operator cancels a ride in progress', () => {
    const { city, ride } = matchedCity();
    city.onRide('StartRide', ride, asDriver('near'));
    for (const actor of [asRider('rider'), asDriver('near')]) {
      expect(city.cancel(ride, actor)()?.refusal?.code).toBe('invalid-transition');
    }
    expect(city.cancel(ride, operator)()?.ride).toMatchObject({
      status: 'cancelled',
      cancelledBy: 'operator',
    });
    expect(city.driver('near').status).toBe('available');
  });

  test('a no-show ends the ride with no fare and frees the driver', () => {
    const { city, ride } = matchedCity();
    city.onRide('MarkArrived', ride, asDriver('near'));
    expect(city.onRide('MarkNoShow', ride, asDriver('near'))()?.ride).toMatchObject({
      status: 'no_show',
      fare: null,
    });
    expect(city.driver('near').status).toBe('available');
  });

  test('a meter fare replaces the price', () => {
    const { city, ride } = matchedCity();
    city.onRide('StartRide', ride, asDriver('near'));
    expect(city.onRide('CompleteRide', ride, asDriver('near'), { fare: 0 })()?.ride?.fare).toBe(0);
  });
});

describe("an operator's choice", () => {
  test('releases the earlier driver and offers the ride to the chosen one, however far', () => {
    const { city, ride } = matchedCity();
    city.withDriver('distant', { lat: 41.2, lng: -73.9 });
    for (let repeat = 0; repeat < 2; repeat++) {
      expect(city.assign(ride, 'distant')()?.ride).toMatchObject({ status: 'searching', driverId: null });
    }
    expect(city.driver('near').status).toBe('available');
    expect(city.lastOffer('distant')?.pickupEtaSeconds).toBeGreaterThan(10_000);
    expect(city.accept('distant')()?.ride?.driverId).toBe('distant');
    expect(city.read(topics.rideEvents).filter((event) => event.cause === 'reassigned')).toMatchObject([
      { actor: operator, reason: 'regular customer', releasedDriverId: 'near' },
    ]);
  });

  test('wins over an accept that is on its way', () => {
    const city = testCity().withDriver('near', timesSquare).withDriver('chosen', { lat: 41.2, lng: -73.9 });
    const ride = city.request('rider', bryantPark);
    city.pause('rides');
    city.assign(ride, 'chosen');
    const accepted = city.accept('near');
    city.resume('rides');
    expect(accepted()?.refusal?.code).toBe('offer-closed');
    expect([city.driver('near').status, city.driver('chosen').status]).toEqual(['available', 'offered']);
  });

  test('of a driver who is unknown, suspended or not free is refused, and nothing changes', () => {
    const { city, ride } = matchedCity();
    city.setStatus('asleep', 'offline');
    city.withDriver('barred', timesSquare).setProfile('barred', { suspended: true });
    city.hail('far');
    const before = city.ride(ride);
    const refusals = ['mistyped', 'asleep', 'barred', 'far'].map((id) => city.assign(ride, id)()?.refusal);
    expect(refusals).toEqual(
      ['is not known', 'is offline', 'is suspended', 'has another ride'].map((why) => ({
        code: 'driver-unavailable',
        detail: expect.stringContaining(why),
      })),
    );
    expect([city.ride(ride), city.driver('near').rideId]).toEqual([before, ride]);
  });

  test('of one driver for two rides at once succeeds for one, and the other keeps its car', () => {
    const { city, ride } = matchedCity();
    const other = city.request('other', bryantPark);
    city.wait(1);
    city.accept('far');
    city.withDriver('wanted', { lat: 41.2, lng: -73.9 }).pause('rides');
    const replies = [ride, other].map((id) => city.assign(id, 'wanted'));
    city.resume('rides');
    expect(replies.map((reply) => reply()?.refusal?.code)).toEqual([undefined, 'driver-unavailable']);
    expect([city.lastOffer('wanted')?.rideId, city.ride(other)?.driverId]).toEqual([ride, 'far']);
  });

  test('that is refused leaves the driver free for the next at once', () => {
    const { city, ride } = matchedCity();
    const other = city.request('other', { lat: 41.2, lng: -73.9 });
    expect(city.assign(ride, 'far', { ifVersion: 1 })()?.refusal?.code).toBe('version-conflict');
    city.assign(other, 'far');
    expect(city.lastOffer('far')?.rideId).toBe(other);
  });
});
