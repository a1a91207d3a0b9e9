import { expect, test } from 'vitest';
import { movePoint } from '../../geo/distance.js';
import { defaultMatching } from '../../schemas/matching-settings.js';
import { rideEvent, timesSquare } from '../../test/contracts/view-events.js';
import { sightingOf } from './sighting.js';

const east = (meters: number) => movePoint(timesSquare, 90, meters);
/** A metre a second. */
const matching = { ...defaultMatching, detourFactor: 1, pickupSpeedKmh: 3.6 };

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
  expect(sightingOf(ride, { ...east(400), at: 0, heading }, matching).etaSeconds).toBe(etaSeconds);
});
