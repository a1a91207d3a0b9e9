import { describe, expect, test } from 'vitest';
import { movePoint } from '../../geo/distance.js';
import { unlabelled } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import { disc } from '../support/areas.js';
import { testCity, timesSquare } from '../support/city.js';
import { asDriver, operator } from '../support/messages.js';

const north = (meters: number) => unlabelled(movePoint(timesSquare, 0, meters));
const [dropoff, pickup] = [north(200), north(400)];

/** `busy` has a rider aboard, and 200 m or 52 s to go. As long again would take it to `pickup`. */
function finishingCity({ matching = {}, ...settings }: Record<string, unknown> = {}, acceptsNextRide = true) {
  const city = testCity({ ...settings, matching: { nextRideSeconds: 120, ...(matching as object) } });
  city.withDriver('busy', timesSquare).setStatus('busy', 'available', { acceptsNextRide });
  const first = city.request('first', timesSquare, { dropoff });
  city.wait(1);
  city.accept('busy');
  city.onRide('StartRide', first, asDriver('busy'));
  return { city, first, dropOff: () => city.onRide('CompleteRide', first, asDriver('busy')) };
}

/** And it has accepted `next`. */
function chainedCity(settings: Record<string, unknown> = {}) {
  const made = finishingCity({ searchTimeoutSeconds: 8, ...settings });
  const next = made.city.request('second', pickup);
  made.city.wait(1);
  expect(made.city.accept('busy')()?.driver).toMatchObject({
    status: 'busy',
    rideId: made.first,
    nextRideId: next,
  });
  return { ...made, next };
}

describe.each(['batch', 'nearest'])('holding, under %s', (policy) => {
  test('a ride is held for a car about to finish, and offered to it once it is free', () => {
    const { city, dropOff } = finishingCity({ matching: { policy } });
    const ride = city.withDriver('far', north(2500)).request('second', pickup);
    city.wait(20);
    expect(city.offers(ride)).toEqual([]);
    dropOff();
    city.wait(4);
    expect(city.offers(ride)).toEqual(['busy offered']);
    expect(city.read(topics.dispatchEvents).at(-1)?.choice?.heldSince).toBeLessThan(city.now - 20_000);
    expect(city.driver('busy')).toMatchObject({ status: 'offered', nextRideId: null });
  });

  test('a free car that is sooner is asked at once, and one that appears later takes a held ride', () => {
    const { city } = finishingCity({ matching: { policy } });
    const held = city.request('second', pickup);
    city.wait(10);
    city.withDriver('near', north(500)).wait(6);
    expect(city.offers(held)).toEqual(['near offered']);
    const other = city.withDriver('nearer', north(450)).request('third', pickup);
    city.wait(1);
    expect(city.offers(other)).toEqual(['nearer offered']);
  });
});

test('one busy car holds one ride, and the other takes the free car', () => {
  const { city } = finishingCity();
  city.withDriver('far', north(2500));
  const rides = ['second', 'third'].map((rider) => city.request(rider, pickup));
  city.wait(8);
  expect(rides.map((ride) => city.offers(ride))).toEqual([[], ['far offered']]);
});

test('the offer goes to the busy driver only when the search is about to end, with the rest of the ride in its time', () => {
  const { city, first } = finishingCity();
  const ride = city.request('second', pickup);
  city.wait(36);
  expect(city.offers(ride)).toEqual([]);
  city.wait(8);
  expect(city.driver('busy')).toMatchObject({ status: 'busy', rideId: first, offer: { rideId: ride } });
  expect(city.lastOffer('busy')?.pickupEtaSeconds).toBeGreaterThan(90);
});

test.each([
  ['has not opted in', () => finishingCity({}, false).city],
  ['is too far from the drop-off', () => finishingCity({ matching: { nextRideSeconds: 30 } }).city],
  ['works where next rides are off', () => finishingCity({ matching: { nextRideSeconds: 0 } }).city],
])('a driver who %s gets no offer while busy', (_name, makeCity) => {
  const city = makeCity();
  const ride = city.request('second', pickup);
  city.wait(61);
  expect([city.ride(ride)?.status, city.offers(ride)]).toEqual(['no_driver', []]);
});

test('a car with a stop still to make is not about to finish, however near its drop-off', () => {
  const { city, first } = finishingCity();
  city.amend(first, { stops: [unlabelled(movePoint(timesSquare, 90, 2000))] });
  const ride = city.request('second', pickup);
  city.wait(61);
  expect(city.offers(ride)).toEqual([]);
});

test('a ride that is held for a car that overruns goes to a free one', () => {
  const { city } = finishingCity({ searchTimeoutSeconds: 600 });
  const ride = city.withDriver('far', north(2500)).request('second', pickup);
  city.wait(100);
  expect(city.offers(ride)).toEqual([]);
  city.wait(50);
  expect(city.offers(ride)[0]).toBe('far offered');
});

test('a busy car adds nothing to the supply that surge counts', () => {
  const { city } = finishingCity({ searchTimeoutSeconds: 300, surge: { windowSeconds: 10 } });
  city.wait(20);
  city.request('second', pickup);
  city.wait(10);
  expect(city.read(topics.surgeOutputs).at(-1)).toMatchObject({ demand: 1, supply: 0 });
});

test('the next ride moves up at the drop-off, and cannot begin before it', () => {
  const { city, next, dropOff } = chainedCity();
  for (const step of ['MarkArrived', 'StartRide'] as const)
    expect(city.onRide(step, next, asDriver('busy'))()?.refusal?.detail).toMatch(/must first finish/);
  dropOff();
  expect(city.driver('busy')).toMatchObject({ status: 'busy', rideId: next, nextRideId: null });
  expect(city.finish(next)()?.ride?.status).toBe('completed');
  expect(city.driver('busy').status).toBe('available');
});

test('an arrival just after the drop-off is taken, though the ride has not heard that the car is free', () => {
  const { city, next, dropOff } = chainedCity();
  city.loseNext('DriverClaimed');
  dropOff();
  expect(city.onRide('MarkArrived', next, asDriver('busy'))()?.ride?.status).toBe('arrived');
});

test('an offer that is open at the drop-off stays open', () => {
  const { city, dropOff } = finishingCity({ searchTimeoutSeconds: 8 });
  const ride = city.request('second', pickup);
  city.wait(1);
  dropOff();
  expect(city.driver('busy')).toMatchObject({ status: 'offered', rideId: null, offer: { rideId: ride } });
  expect(city.accept('busy')()?.driver).toMatchObject({ status: 'busy', rideId: ride, nextRideId: null });
});

test('an open offer ends if the first ride is sent much further, and another car is asked', () => {
  const { city, first } = finishingCity({ searchTimeoutSeconds: 8 });
  const ride = city.withDriver('far', north(2500)).request('second', pickup);
  city.wait(1);
  city.amend(first, { dropoff: north(-2000) });
  city.wait(1);
  expect(city.offers(ride)).toEqual(['busy offered', 'busy expired', 'far offered']);
});

test('a plan holds no third ride, and outlives a restart', async () => {
  const { city, next, dropOff } = chainedCity();
  for (const name of ['rides', 'drivers', 'cells']) await city.restart(name);
  const third = city.request('third', pickup);
  city.wait(9);
  expect(city.offers(third)).toEqual([]);
  dropOff();
  expect(city.driver('busy').rideId).toBe(next);
});

test('the second rider cancels for nothing, and the driver keeps the first', () => {
  const { city, first, next } = chainedCity({
    tariffs: { standard: { cancellationFee: 500, freeCancellationSeconds: 0 } },
  });
  expect(city.cancel(next)()?.ride?.fare).toBeNull();
  expect(city.driver('busy')).toMatchObject({ status: 'busy', rideId: first, nextRideId: null });
});

describe('a next ride is judged again', () => {
  type Chained = ReturnType<typeof chainedCity>;
  const upsets = {
    overruns: ({ city }: Chained) => city.wait(30),
    'changes its destination': ({ city, first }: Chained) => city.amend(first, { dropoff: north(-2000) }),
    'loses its destination': ({ city, first }: Chained) => city.amend(first, { dropoff: null }),
  };

  test.each(Object.entries(upsets))('and goes to a sooner car when the first %s', (_name, upset) => {
    const made = chainedCity();
    const { city, first, next } = made;
    city.withDriver('near', north(420)).wait(12);
    expect(city.ride(next)?.driverId).toBe('busy');
    upset(made);
    expect(city.causes(next).at(-1)).toBe('sooner-car-found');
    expect(city.accept('near')()?.ride).toMatchObject({ id: next, driverId: 'near' });
    expect(city.driver('busy')).toMatchObject({ rideId: first, nextRideId: null });
  });

  test('and stays if the other car is not clearly sooner', () => {
    const { city, next } = chainedCity();
    city.withDriver('near', north(700)).wait(55);
    expect(city.offers(next)).toEqual(['busy offered', 'busy accepted']);
  });

  test('when the first is cancelled far from where it was to end', () => {
    const { city, first, next } = chainedCity();
    city.withDriver('near', north(420)).wait(4);
    for (const meters of [-150, -300]) {
      city.wait(4);
      city.report('busy', north(meters));
    }
    city.cancel(first, operator);
    expect(city.offers(next).at(-1)).toBe('near offered');
    expect(city.driver('busy').status).toBe('available');
  });
});

describe.each([
  [
    'going offline after the ride',
    (city: ReturnType<typeof testCity>) => city.setStatus('busy', 'offline', { afterRide: true }),
  ],
  ['a suspension', (city: ReturnType<typeof testCity>) => city.setProfile('busy', { suspended: true })],
])('%s', (_name, endShift) => {
  test('hands the next ride back', () => {
    const { city, next, dropOff } = chainedCity();
    city.withDriver('other', north(1500));
    endShift(city);
    city.wait(1);
    expect([city.causes(next).at(-1), city.offers(next).at(-1)]).toEqual(['handed-back', 'other offered']);
    dropOff();
    expect(city.driver('busy').status).toBe('offline');
  });

  test('declines an open offer, and brings no other', () => {
    const { city } = finishingCity({ searchTimeoutSeconds: 8 });
    const offered = city.request('second', pickup);
    city.wait(1);
    endShift(city);
    const later = city.request('third', pickup);
    city.wait(9);
    expect([city.offers(offered), city.offers(later)]).toEqual([['busy offered', 'busy declined'], []]);
    expect(city.driver('busy').status).toBe('busy');
  });
});

test('a pickup at a rank goes to the head of its queue, however soon a busy car would be there', () => {
  const zones = [{ id: 'rank', area: disc(pickup, 50), rank: { waitingArea: disc(north(3000), 100) } }];
  const { city } = finishingCity({ zones });
  const ride = city.withDriver('queued', north(3000)).request('second', pickup);
  city.wait(1);
  expect(city.offers(ride)).toEqual(['queued offered']);
});

test('a booking that is reserved for a driver about to finish becomes the next ride', () => {
  const { city } = finishingCity({ scheduleLeadSeconds: 300 });
  const booking = city
    .withDriver('near', north(420))
    .request('second', pickup, { pickupAt: city.now + 310_000 });
  city.assign(booking, 'busy', { reserve: true });
  city.wait(12);
  expect(city.accept('busy')()?.driver?.nextRideId).toBe(booking);
});

test('a booking is committed before it would be called uncovered', () => {
  const { city } = finishingCity({ scheduleLeadSeconds: 90 });
  const booking = city.request('second', pickup, { pickupAt: city.now + 90_000 });
  city.wait(30);
  expect(city.accept('busy')()?.ride).toMatchObject({ id: booking, alerts: [] });
});

test("the desk's choice of a busy driver is still refused", () => {
  const { city } = finishingCity();
  expect(city.assign(city.request('second', pickup), 'busy')()?.refusal?.code).toBe('driver-unavailable');
});
