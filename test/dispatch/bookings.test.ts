import { describe, expect, test } from 'vitest';
import { topics } from '../../schemas/topics.js';
import { bryantPark, columbusCircle, testCity, timesSquare } from '../support/city.js';
import { asDriver, asRider, operator } from '../support/messages.js';

const dayMs = 86_400_000;

describe('bookings', () => {
  test('the search starts the lead time before the pickup', () => {
    const city = testCity();
    const pickupAt = city.now + 3_600_000;
    const ride = city.request('rider', bryantPark, { pickupAt });
    city.advance(2_999_999);
    expect(city.ride(ride)?.status).toBe('scheduled');
    city.advance(1);
    expect(city.ride(ride)).toMatchObject({ status: 'searching', pickupAt });
  });

  test('a time in the past means now', () => {
    const city = testCity();
    const ride = city.request('rider', bryantPark, { pickupAt: city.now - 1 });
    expect(city.ride(ride)).toMatchObject({ status: 'searching', pickupAt: null });
  });

  test('one that falls due while the system is down is dispatched once on recovery', async () => {
    const city = testCity().withDriver('near', timesSquare);
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + 700_000 });
    city.pause('rides');
    city.wait(400);
    await city.restart('rides');
    city.resume('rides');
    expect(city.offers(ride)).toEqual(['near offered']);
    expect(city.read(topics.rideEvents).map((event) => event.cause)).toEqual(['booked', 'fell-due']);
  });

  test('one across a daylight-saving change starts at the right instant', () => {
    const city = testCity({ timeZone: 'America/New_York' }, Date.parse('2026-03-07T23:00:00-05:00'));
    const ride = city.request('rider', bryantPark, { pickupAt: Date.parse('2026-03-08T03:05:00-04:00') });
    city.advance(4 * 3_600_000);
    expect(city.ride(ride)?.searchStartedAt).toBe(Date.parse('2026-03-08T01:55:00-05:00'));
  });

  test('a cancelled one never searches', () => {
    const city = testCity();
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + 3_600_000 });
    city.cancel(ride);
    city.advance(3_600_000);
    expect(city.read(topics.rideEvents).map((event) => event.cause)).toEqual(['booked', 'cancelled']);
  });
});

describe('a booking holds', () => {
  test('one that falls due with no car near is offered to a car that comes on duty a minute later', () => {
    const city = testCity();
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + 700_000 });
    city.advance(165_000);
    city.withDriver('late', timesSquare).wait(4);
    expect(city.offers(ride)).toEqual(['late offered']);
  });

  test('with no car at all it raises its alerts, and ends only when its grace has passed', () => {
    const city = testCity();
    const pickupAt = city.now + 3_600_000;
    city.request('rider', bryantPark, { pickupAt });
    city.advance(2 * 3_600_000);
    const story = city
      .read(topics.rideEvents)
      .map(({ at, ride }) => [(at - pickupAt) / 1000, ride.status, ...ride.alerts]);
    expect(story).toEqual([
      [-3600, 'scheduled'],
      [-600, 'searching'],
      [-300, 'searching', 'uncovered'],
      [0, 'searching', 'uncovered', 'late'],
      [900, 'no_driver'],
    ]);
  });

  test('its alerts go as their causes do', () => {
    const city = testCity();
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + 1000 });
    city.advance(1000);
    city.withDriver('near', timesSquare).wait(4);
    expect(city.accept('near')()?.ride?.alerts).toEqual(['late']);
    expect(city.onRide('MarkArrived', ride, operator)()?.ride?.alerts).toEqual([]);
  });

  test.each([
    ['declines', (city) => city.decline('near')],
    ['lets the offer run out', (city) => city.wait(20)],
    ['accepts and cancels', (city, ride) => (city.accept('near'), city.cancel(ride, asDriver('near')))],
  ])("tomorrow's is scheduled again if the driver who was assigned %s", (_, fail) => {
    const city = testCity().withDriver('near', timesSquare).withDriver('far', columbusCircle);
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + dayMs });
    city.assign(ride, 'near');
    fail(city, ride);
    city.wait(120);
    expect([city.ride(ride)?.status, city.lastOffer('far')]).toEqual(['scheduled', undefined]);
    city.advance(dayMs - 600_000);
    expect(city.ride(ride)?.status).toBe('searching');
  });

  test('one whose grace passed while the system was down ends without a car', () => {
    const city = testCity().withDriver('near', timesSquare);
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + 700_000 });
    city.pause('rides');
    city.wait(1700);
    city.resume('rides');
    expect([city.ride(ride)?.status, city.offers(ride)]).toEqual(['no_driver', []]);
  });

  test.each(['batch', 'nearest'])(
    'under %s, a priority ride and then a booking go before an older, nearer ride',
    (policy) => {
      const city = testCity({ matching: { policy } });
      const plain = city.request('plain', timesSquare);
      city.advance(1000);
      const booked = city.request('booked', bryantPark, { pickupAt: city.now + 60_000 });
      const urgent = city.request('urgent', columbusCircle, { priority: true });
      const served = ['a', 'b', 'c'].map((id) => {
        city.withDriver(id, timesSquare).wait(4);
        return city.accept(id)()?.ride?.id;
      });
      expect(served).toEqual([urgent, booked, plain]);
    },
  );
});

describe('a reservation', () => {
  function reservedCity() {
    const city = testCity().withDriver('near', timesSquare).withDriver('regular', columbusCircle);
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + 660_000 });
    expect(city.assign(ride, 'regular', { reserve: true })()?.ride).toMatchObject({
      status: 'scheduled',
      reservedDriverId: 'regular',
    });
    return { city, ride };
  }

  test('gives its driver the first offer when the booking is due, however near another car is', () => {
    const { city, ride } = reservedCity();
    city.wait(59);
    expect(city.offers(ride)).toEqual([]);
    city.wait(2);
    expect(city.accept('regular')()?.ride).toMatchObject({ driverId: 'regular', reservedDriverId: null });
  });

  test.each([
    ['is off duty', (city) => (city.setStatus('regular', 'offline'), city.wait(60))],
    ['is busy', (city) => (city.hail('regular'), city.wait(60))],
    ['declines', (city) => (city.wait(60), city.decline('regular'))],
    [
      'is erased',
      (city) => (
        city.command(topics.driversInbox, { type: 'EraseDriver', actor: operator, driverId: 'regular' }),
        city.wait(60)
      ),
    ],
    [
      'is taken off it',
      (city, ride) => (city.onRide('ReserveRide', ride, operator, { driverId: null }), city.wait(60)),
    ],
  ])('others are asked if its driver %s', (_, fail) => {
    const { city, ride } = reservedCity();
    fail(city, ride);
    city.wait(1);
    expect([city.offers(ride).at(-1), city.ride(ride)?.reservedDriverId]).toEqual(['near offered', null]);
  });

  test('is only for a scheduled ride, and a driver who is known', () => {
    const { city, ride } = reservedCity();
    expect(city.assign(ride, 'mistyped', { reserve: true })()?.refusal?.code).toBe('driver-unavailable');
    expect(
      city.assign(city.request('other', bryantPark), 'regular', { reserve: true })()?.refusal?.code,
    ).toBe('invalid-transition');
  });
});

describe("a rider's own rides", () => {
  const bookMany = (city, count: number, aheadMs: number, more = {}) =>
    Array.from({ length: count }, () =>
      city.tryRequest('rider', bryantPark, { pickupAt: city.now + aheadMs, ...more })(),
    );

  test('of 60 bookings for 30 s from now, three are taken, and the desk may add more', () => {
    const city = testCity();
    const codes = bookMany(city, 60, 30_000).map(({ refusal }) => refusal?.code);
    expect(codes).toEqual([...Array(3).fill(undefined), ...Array(57).fill('ride-in-progress')]);
    expect(city.tryRequest('rider', bryantPark)()?.refusal?.detail).toContain('3 rides');
    expect(bookMany(city, 1, 30_000, { actor: operator })[0].refusal).toBeNull();
  });

  test('100 may be booked, and of those that fall due together three search at a time', () => {
    const city = testCity();
    const replies = bookMany(city, 101, 660_000);
    expect(replies.pop().refusal.detail).toContain('100 bookings');
    const ids = replies.map(({ ride }) => ride.id);
    const searching = () => {
      const latest = new Map(city.read(topics.rideEvents).map(({ ride }) => [ride.id, ride.status]));
      return ids.filter((id) => latest.get(id) === 'searching');
    };
    city.advance(61_000);
    expect(searching()).toHaveLength(3);
    const waiting = ids.find((id) => !searching().includes(id));
    expect(city.amend(waiting, { pickupAt: null }, asRider('rider'))()?.refusal?.code).toBe(
      'ride-in-progress',
    );
    city.cancel(searching()[0]);
    city.advance(10_000);
    expect(searching()).toHaveLength(3);
  });
});
