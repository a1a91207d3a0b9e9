import { expect, test } from 'vitest';
import { interpolate } from '../../geo/distance.js';
import { defaultVehicle } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import { bryantPark, matchedCity, timesSquare } from '../support/city.js';
import { asDriver } from '../support/messages.js';

test('a silent car raises an alert on time, keeps its ride, and clears it with its next position', () => {
  const { city, ride } = matchedCity();
  city.wait(8);
  city.silence('near');
  city.wait(119);
  expect(city.ride(ride)?.alerts).toEqual([]);
  city.wait(1);
  expect(city.ride(ride)).toMatchObject({ alerts: ['driver-silent'], driverId: 'near' });
  city.report('near', { ...timesSquare, accuracy: 2500 });
  expect(city.ride(ride)?.alerts).toEqual(['driver-silent']);
  city.report('near', timesSquare);
  expect(city.ride(ride)?.alerts).toEqual([]);
});

test('a car that comes no nearer for five minutes raises an alert, until it does', () => {
  const { city, ride } = matchedCity();
  city.wait(296);
  expect(city.ride(ride)?.alerts).toEqual([]);
  city.wait(4);
  expect(city.ride(ride)?.alerts).toEqual(['driver-stopped']);
  city.report('near', interpolate(timesSquare, bryantPark, 0.2));
  city.wait(30);
  expect(city.ride(ride)?.alerts).toEqual([]);
  city.onRide('MarkArrived', ride, asDriver('near'));
  city.wait(600);
  expect(city.causes(ride)).toEqual(['requested', 'matched', 'alerts-changed', 'alerts-changed', 'arrived']);
});

test('where the settings say so, a silent car loses the ride before the pickup, and not after', () => {
  const { city, ride } = matchedCity({ redispatchSilentDrivers: true });
  city.silence('near');
  city.wait(121);
  expect(city.driver('near').status).toBe('available');
  city.accept('far');
  city.onRide('StartRide', ride, asDriver('far'));
  city.silence('far');
  city.wait(300);
  expect(city.ride(ride)).toMatchObject({ driverId: 'far', alerts: ['driver-silent'] });
});

test('an outage of the server costs no driver a ride', async () => {
  const { city, ride } = matchedCity({ redispatchSilentDrivers: true });
  city.pause('drivers');
  city.advance(600_000);
  await city.restart('drivers');
  city.resume('drivers');
  city.wait(60);
  expect(city.ride(ride)?.driverId).toBe('near');
});

test('ten minutes after a driver vanishes in mid-trip the rider can request again, restarts or not', async () => {
  const { city, ride } = matchedCity();
  city.onRide('StartRide', ride, asDriver('near'));
  city.silence('near');
  city.wait(400);
  for (const topology of ['drivers', 'rides']) await city.restart(topology);
  city.wait(199);
  expect(city.tryRequest('rider', bryantPark)()?.refusal?.code).toBe('ride-in-progress');
  city.wait(1);
  const next = city.request('rider', bryantPark);
  expect(city.ride(ride)).toMatchObject({ status: 'in_progress', alerts: ['driver-silent'] });
  city.finish(ride);
  expect(city.tryRequest('rider', bryantPark)()?.refusal?.detail).toContain(next);
});

test('a ride names its car, and follows a change of it', () => {
  const { city, ride } = matchedCity();
  expect(city.ride(ride)?.vehicle).toEqual(defaultVehicle);
  city.setProfile('near', { vehicleLocked: true, vehicle: { ...defaultVehicle, class: 'van' } });
  expect(city.read(topics.rideEvents).at(-1)).toMatchObject({
    cause: 'vehicle-changed',
    ride: { vehicle: { class: 'van' } },
  });
});
