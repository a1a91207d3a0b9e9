import type { Ride } from '../../../client/index.js';
import type { Subject } from '../forms/stale-guard.js';
import type { Host } from '../host.js';
import { changesIn, type Facts, rideFacts } from '../words/facts.js';

/** An alert raises a ride's version too, but is no reason to stop a dispatcher who is dealing with it. */
export function rideSubject({ desk, rulebook }: Host, rideId: string): Subject<Ride> {
  const factsOf = (ride: Ride): Facts => rideFacts(ride, rulebook.timeZoneOf(ride));
  return {
    name: 'the ride',
    read: () => desk.getRide(rideId),
    changes: (before, after) => changesIn(factsOf(before), factsOf(after)),
  };
}
