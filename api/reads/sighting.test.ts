import { expect, test, vi } from 'vitest';
import { movePoint } from '../../geo/distance.js';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import { defaultMatching } from '../../schemas/matching-settings.js';
import { defaultSettings } from '../../schemas/settings.js';
import { rideEvent, timesSquare } from '../../test/contracts/view-events.js';
import { testTown } from '../../test/support/street-maps.js';
import { Sightings } from './sighting.js';

const east = (meters: number) => movePoint(timesSquare, 90, meters);
/** A metre a second. */
const matching = { ...defaultMatching, detourFactor: 1, pickupSpeedKmh: 3.6 };
const sightings = new Sightings({ settings: { ...defaultSettings, matching }, maps: [] });

test.each([
  ['to the pickup', { status: 'matched' }, 90, 400],
  ['once it has arrived', { status: 'arrived' }, 90, 0],
  ['before a stop', { stops: [east(1000)], dropoff: east(3000) }, 90, 2600],
  ['after a stop', { stops: [east(100)], dropoff: east(3000) }, 90, 2600],
  ['on the way out of a return trip', { stops: [east(1000)], dropoff: timesSquare }, 90, 1600],
  ['on the way back', { stops: [east(1000)], dropoff: timesSquare }, 270, 400],
  ['with no dropoff', { dropoff: null }, 90, null],
])('the time to go %s', (_, change, heading, etaSeconds) => {
  const { ride } = rideEvent('0-a', 1, { status: 'in_progress', ...change });
  expect(sightings.of(ride, { ...east(400), at: 0, heading }).etaSeconds).toBe(etaSeconds);
});

test('on streets the time counts down along one route, and a car that strays is routed again', async () => {
  const { town, map } = await testTown(timesSquare);
  const [start, stop, dropoff] = [town.place(2.5, 2), town.place(12.5, 30), town.place(18.5, 33)];
  const { ride } = rideEvent('0-a', 1, { status: 'in_progress', pickup: start, stops: [stop], dropoff });
  const travel = new StreetTravel(map, matching);
  const { points, secondsTo, seconds } = travel.course(start, stop);
  const laterSeconds = travel.time(stop, dropoff).seconds;
  const searches = vi.spyOn(StreetTravel.prototype, 'course');
  const onStreets = new Sightings({ settings: defaultSettings, maps: [map] });
  const etaAt = (place) => onStreets.of(ride, { ...place, at: 0, heading: null }).etaSeconds;

  for (const at of [0, 1, 5, 21, 41])
    expect(Math.abs(etaAt(points[at]) - (seconds - secondsTo[at] + laterSeconds))).toBeLessThan(7);
  expect(searches).toHaveBeenCalledTimes(1);
  const astray = town.place(0.5, 25);
  expect(etaAt(astray)).toBe(Math.round(travel.time(astray, stop).seconds + laterSeconds));
  searches.mockRestore();
});
