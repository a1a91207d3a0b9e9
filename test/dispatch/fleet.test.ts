import { describe, expect, test } from 'vitest';
import { defaultVehicle } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import { bryantPark, columbusCircle, matchedCity, testCity, timesSquare } from '../support/city.js';
import { asDriver, operator } from '../support/messages.js';

describe('the desk', () => {
  test('takes a driver off duty, and that holds until it is lifted', () => {
    const city = testCity().withDriver('near', timesSquare).withDriver('far', columbusCircle);
    const ride = city.request('rider', bryantPark);
    expect(city.setProfile('near', { suspended: true })()?.driver).toMatchObject({
      status: 'offline',
      offer: null,
    });
    const tries = [city.accept('near'), city.setStatus('near', 'available'), city.hail('near')];
    expect(tries.map((reply) => reply()?.refusal?.code)).toEqual(Array(3).fill('suspended'));
    city.wait(1);
    expect(city.offers(ride).at(-1)).toBe('far offered');
    expect(city.setProfile('near', { suspended: false })()?.driver?.status).toBe('offline');
    expect(city.setStatus('near', 'available')()?.refusal).toBeNull();
  });

  test('lets a suspended driver finish the ride in hand', () => {
    const { city, ride } = matchedCity();
    city.setProfile('near', { suspended: true });
    expect([city.finish(ride)()?.ride?.status, city.driver('near').status]).toEqual(['completed', 'offline']);
  });

  test('sets a car that the driver cannot change', () => {
    const city = testCity();
    const minibus = { vehicle: { ...defaultVehicle, seats: 8, features: ['wheelchair'] } };
    city.setProfile('ana', { vehicleLocked: true, vehicle: defaultVehicle });
    expect(city.setStatus('ana', 'available', minibus)()?.driver).toMatchObject({
      status: 'available',
      vehicle: defaultVehicle,
    });
    city.setProfile('ana', { vehicleLocked: false });
    expect(city.setStatus('ana', 'available', minibus)()?.driver).toMatchObject(minibus);
  });

  test('answers for a driver on the radio, and is named for it', () => {
    const city = testCity().withDriver('near', timesSquare).withDriver('far', columbusCircle);
    const ride = city.request('rider', bryantPark);
    const answer = (id: string, accepts: boolean) =>
      city.command(topics.driversInbox, {
        type: 'AnswerOffer',
        actor: operator,
        offerId: city.lastOffer(id)?.id,
        accepts,
      })();
    expect(answer('near', false)?.offer?.status).toBe('declined');
    city.wait(1);
    expect([answer('far', true), answer('far', true)]).toMatchObject(
      Array(2).fill({ ride: { id: ride, driverId: 'far' } }),
    );
    expect([
      city.read(topics.rideEvents).at(-1)?.actor,
      city.read(topics.dispatchEvents).at(-1)?.actor,
    ]).toEqual([operator, operator]);
  });
});

test.each([
  [{ vehicleClass: 'Standard' }, true],
  [{ vehicleClass: 'ESTATE', features: ['Wheelchair'] }, true],
  [{ vehicleClass: 'executive' }, false],
])('classes and features match in any case, and a car may serve several classes: %j', (needs, isOffered) => {
  const car = { class: 'standard', seats: 4, features: ['wheelchair'], alsoServes: ['Estate'] };
  const city = testCity().withDriver('near', timesSquare, car);
  expect(city.offers(city.request('rider', bryantPark, needs))).toEqual(isOffered ? ['near offered'] : []);
});

test('a phone that gives only vague fixes is published as the problem, once, and so is its cure', () => {
  const city = testCity().withDriver('ana', { ...timesSquare, accuracy: 2500 });
  city.wait(60);
  city.report('ana', timesSquare);
  city.wait(60);
  expect(city.read(topics.driverEvents).map(({ driver }) => driver.problem)).toEqual([
    'no-position',
    'inaccurate-position',
    null,
  ]);
});

describe('a second chance', () => {
  const patient = { searchTimeoutSeconds: 200 };

  test('the only car misses its offer, and is offered the ride once more', () => {
    const city = testCity(patient).withDriver('near', bryantPark);
    const start = city.now;
    const ride = city.request('rider', bryantPark);
    city.wait(200);
    expect(city.offers(ride)).toEqual(['near offered', 'near expired', 'near offered', 'near expired']);
    expect(city.lastOffer('near')?.offeredAt).toBe(start + 35_000);
  });

  test.each([
    ['declined', {}, (city) => city.decline('near')],
    ['cancelled', {}, (city, ride) => (city.accept('near'), city.cancel(ride, asDriver('near')))],
    ['missed it where the settings say never', { reofferAfterSeconds: null }, () => undefined],
  ])('one who %s is not', (_, settings, act) => {
    const city = testCity({ ...patient, ...settings }).withDriver('near', bryantPark);
    const ride = city.request('rider', bryantPark);
    act(city, ride);
    city.wait(200);
    expect(city.offers(ride).filter((offer) => offer.endsWith('offered'))).toHaveLength(1);
  });

  test('any other car comes first, however far', () => {
    const city = testCity({ ...patient, reofferAfterSeconds: 0 })
      .withDriver('near', bryantPark)
      .withDriver('far', columbusCircle);
    const ride = city.request('rider', bryantPark);
    city.wait(16);
    city.decline('far');
    city.wait(1);
    expect(city.offers(ride)).toEqual([
      'near offered',
      'near expired',
      'far offered',
      'far declined',
      'near offered',
    ]);
  });
});
