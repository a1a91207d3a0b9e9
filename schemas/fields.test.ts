import fc from 'fast-check';
import { expect, test } from 'vitest';
import { valuesOf } from '../test/support/avro-values.js';
import { offeredPart, offerWithout, offerWithRiderOf, rideWithout } from './fields.js';
import type { Offer, Ride } from './types.generated.js';

const rides = valuesOf('Ride') as fc.Arbitrary<Ride>;
const offers = valuesOf('Offer') as fc.Arbitrary<Offer>;

test('erasure takes the person and keeps amounts and times, in either order', () => {
  const property = fc.property(rides, (ride) => {
    const { price, fare, requestedAt, endedAt, status, driverId, riderId, pickup } = ride;
    const kept = { price, fare, requestedAt, endedAt, status };
    const withoutRider = rideWithout(ride, 'rider');
    expect(withoutRider).toMatchObject({ ...kept, driverId, riderId: null, pickup: null, dropoff: null });
    const withoutDriver = rideWithout(ride, 'driver');
    expect(withoutDriver).toMatchObject({
      ...kept,
      riderId,
      driverId: null,
      pickup: riderId === null ? null : pickup,
    });
    expect(rideWithout(withoutRider, 'driver')).toEqual(rideWithout(withoutDriver, 'rider'));
  });
  fc.assert(property, { seed: 1 });
});

test("an offer that was stored without the rider's fields gets them all back from its ride", () => {
  const property = fc.property(rides, offers, (ride, rest) => {
    const offer = { ...rest, ...offeredPart(ride) };
    expect(offerWithout(offer, 'rider')).toMatchObject({ pickup: null, dropoff: null });
    expect(offerWithRiderOf(offerWithout(offer, 'rider'), ride)).toEqual(offer);
  });
  fc.assert(property, { seed: 1 });
});
