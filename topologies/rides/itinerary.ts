// What a ride tells its driver's task of where it is going, so that the task can tell when the car will be free.
import { unlabelled } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type { RideRecord } from '../../schemas/types.generated.js';
import type { RideContext } from './state.js';

export function tellItinerary({ ride, attempt }: RideRecord, ctx: RideContext): void {
  const { id: rideId, status, driverId, version, pickup, stops, dropoff } = ride;
  if (status !== 'in_progress' || driverId === null) return;
  const places = dropoff ? [pickup ?? dropoff, ...stops, dropoff].map(unlabelled) : [];
  const itinerary = { rideVersion: version, places };
  ctx.send(topics.driversInbox, {
    type: 'ConfirmRide',
    reply: null,
    rideId,
    attempt,
    driverId,
    ride: null,
    itinerary,
    isNext: false,
  });
}
