import { expect, test } from 'vitest';
import type { OfferEvent, RideEvent } from '../../schemas/types.generated.js';
import { audit } from './audit.js';
import type { Journal } from './people.js';

/** A ride that `ana` has between the two times. */
function served(id: string, fromMs: number, toMs: number) {
  return [
    { at: 0, ride: { id, version: 1, status: 'searching', driverId: null } },
    { at: fromMs, ride: { id, version: 2, status: 'matched', driverId: 'ana' } },
    { at: toMs, ride: { id, version: 3, status: 'completed', driverId: 'ana' } },
  ] as RideEvent[];
}

function offered(rideId: string, fromMs: number, toMs: number) {
  const offer = { id: 'offer', rideId, driverId: 'ana' };
  return [
    { at: fromMs, offer: { ...offer, version: 1, status: 'offered' } },
    { at: toMs, offer: { ...offer, version: 2, status: 'declined' } },
  ] as OfferEvent[];
}

function faultsOf(rides: RideEvent[], offers: OfferEvent[] = [], journal: Partial<Journal> = {}) {
  const rideByKey = new Map(['a', 'b'].map((id) => [`key of ${id}`, id]));
  return audit(
    { rides, offers, drivers: [], deadLetters: [] },
    { acknowledged: [], accepts: [], rideByKey, ...journal },
  );
}

const first = served('a', 10, 20);

test('one ride after another is no fault', () => {
  expect(faultsOf([...first, ...served('b', 20, 30)], offered('a', 5, 11))).toEqual([]);
});

test.each([
  ['ana had a and b at once', () => faultsOf([...first, ...served('b', 19, 30)])],
  ['ana had a and c at once', () => faultsOf(first, offered('c', 12, 13))],
  [
    '"keyed 1" acted twice',
    () => faultsOf(first.map((event, at) => ({ ...event, reason: at ? 'keyed 1' : null }))),
  ],
  [
    'the booking a ended before its grace',
    () =>
      faultsOf([
        {
          at: 10,
          cause: 'search-timed-out',
          ride: { id: 'a', version: 1, status: 'no_driver', driverId: null, pickupAt: 9 },
        },
      ]),
  ],
  ['a is stuck at matched', () => faultsOf(first.slice(0, 2))],
  ['a went from version 3 to 3', () => faultsOf([...first, ...first.slice(2)])],
  ['c is in the log, and no request was answered with it', () => faultsOf(served('c', 1, 2))],
  [
    'a cancelled at version 3 was acknowledged, and is not in the log',
    () => faultsOf(first, [], { acknowledged: [{ id: 'a', version: 3, status: 'cancelled' }] }),
  ],
  [
    'a matched to bo was acknowledged, and is not in the log',
    () => faultsOf(first, [], { accepts: [{ rideId: 'a', driverId: 'bo' }] }),
  ],
])('the audit notices that %s', (fault, faults) => {
  expect(faults()).toEqual([fault]);
});
