import { expect, test } from 'vitest';
import { topics } from '../../schemas/topics.js';
import { bryantPark, columbusCircle, matchedCity, testCity, timesSquare } from '../support/city.js';
import { asDriver, operator } from '../support/messages.js';

const at = (point: object, label: string | null = null) => ({ ...point, label });

test('details change without a new price, a route with one, and the same values change nothing', () => {
  const { city, ride } = matchedCity();
  const details = { note: 'Gate 2', pickup: at(bryantPark, 'The library'), metadata: { po: '7' } };
  expect(city.amend(ride, details)()?.ride).toMatchObject({
    ...details,
    price: 1200,
    driverId: 'near',
    version: 3,
  });
  expect(city.amend(ride, details)()?.ride?.version).toBe(3);
  expect(city.amend(ride, { stops: [at(timesSquare)] })()?.ride).toMatchObject({
    price: 2000,
    driverId: 'near',
  });
  expect(city.read(topics.rideEvents).at(-1)?.changed).toEqual(['stops', 'price', 'priceLines']);
});

test('a price that was worked out for another version is asked for again', () => {
  const { city, ride } = matchedCity();
  city.pause('rides');
  city.amend(ride, { stops: [at(timesSquare)] });
  const second = city.amend(ride, { dropoff: at(columbusCircle) });
  city.resume('rides');
  expect(second()).toMatchObject({ refusal: { code: 'price-needed' }, ride: { stops: [timesSquare] } });
});

test('what cannot change at this stage is named, and nothing of the amendment is taken', () => {
  const { city, ride } = matchedCity();
  city.onRide('StartRide', ride, operator);
  const refusal = city.amend(ride, { note: 'new', seats: 2, pickup: at(bryantPark) })()?.refusal;
  expect(refusal).toEqual({
    code: 'invalid-transition',
    detail: 'seats cannot change, since the ride has started.',
  });
  expect(city.amend(ride, { dropoff: at(columbusCircle) })()?.ride).toMatchObject({
    note: null,
    price: 2000,
  });
  expect(city.finish(ride)()?.ride?.fare).toBe(2000);
  expect(city.amend(ride, { note: 'late' })()?.refusal?.detail).toContain('note cannot change');
});

test('an open offer is made again on the new terms, and the old one cannot be accepted', () => {
  const city = testCity().withDriver('near', timesSquare);
  const ride = city.request('rider', bryantPark);
  const old = city.lastOffer('near')?.id;
  city.amend(ride, { metadata: { po: '7' } });
  expect(city.offers(ride)).toEqual(['near offered']);
  city.amend(ride, { dropoff: at(columbusCircle, 'The circle') });
  expect(city.accept('near', old)()?.refusal?.code).toBe('offer-closed');
  expect(city.lastOffer('near')).toMatchObject({
    status: 'offered',
    price: 2000,
    dropoff: { label: 'The circle' },
  });
  expect(city.accept('near')()?.ride?.status).toBe('matched');
});

test('a search follows its pickup to another town, and no car is sent to the old one', () => {
  const boston = { lat: 42.3554, lng: -71.0605 };
  const city = testCity().withDriver('there', boston);
  const ride = city.request('rider', bryantPark);
  city.amend(ride, { pickup: at(boston) });
  city.withDriver('here', timesSquare).wait(4);
  expect(city.offers(ride)).toEqual(['there offered']);
});

test('a car that no longer suits is released, and may have the ride again if it suits again', () => {
  const { city, ride } = matchedCity();
  expect(city.amend(ride, { seats: 4 })()?.ride?.driverId).toBe('near');
  expect(city.amend(ride, { seats: 6 })()?.ride).toMatchObject({ status: 'searching', vehicle: null });
  expect(city.driver('near').status).toBe('available');
  city.amend(ride, { seats: 2 });
  city.wait(1);
  expect(city.offers(ride).at(-1)).toBe('near offered');
});

test('a time that moves a little keeps the car, and one that moves far ahead releases it', () => {
  const { city, ride } = matchedCity();
  expect(city.amend(ride, { pickupAt: city.now + 300_000 })()?.ride?.driverId).toBe('near');
  expect(city.amend(ride, { pickupAt: city.now + 7_200_000 })()?.ride).toMatchObject({
    status: 'scheduled',
    driverId: null,
  });
  expect(city.driver('near').status).toBe('available');
  expect(city.tryRequest('rider', columbusCircle)()?.refusal).toBeNull();
});

test('a booking falls due at its new time, or at once if it is wanted now', () => {
  const city = testCity();
  const ride = city.request('rider', bryantPark, { pickupAt: city.now + 700_000 });
  city.amend(ride, { pickupAt: city.now + 3_600_000 });
  city.advance(2_999_000);
  expect(city.ride(ride)?.status).toBe('scheduled');
  expect(city.amend(ride, { pickupAt: null })()?.ride).toMatchObject({ status: 'searching', pickupAt: null });
  city.advance(60_000);
  expect(city.causes(ride)).toEqual(['booked', 'amended', 'amended', 'search-timed-out']);
});

test('a car that had arrived is on its way again when the pickup moves', () => {
  const { city, ride } = matchedCity();
  city.onRide('MarkArrived', ride, asDriver('near'));
  expect(city.amend(ride, { pickup: at(columbusCircle) })()?.ride).toMatchObject({
    status: 'matched',
    driverId: 'near',
    arrivedAt: null,
  });
});
