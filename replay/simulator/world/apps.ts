import type { Point } from '../../../geo/distance.js';
import type { Offer, Ride } from '../../../schemas/types.generated.js';
import type { PlannedRequest, Shift } from './scenario.js';

/** What an app shows of a ride, whether it came as an event or as JSON. */
export type SeenRide = Pick<
  Ride,
  'id' | 'status' | 'riderId' | 'driverId' | 'price' | 'fare' | 'currency' | 'surgeMultiplier' | 'pickupAt'
> & { readonly pickup: Point | null; readonly dropoff: Point | null };

export type SeenOffer = Pick<Offer, 'id' | 'status'>;

export interface SeenSuggestion {
  readonly id: string;
  readonly target: Point;
}

export type DriverStep = 'arrive' | 'start' | 'complete' | 'cancel';

/** All that simulated people can do. Answers come back later, as the rides and offers that they see. */
export interface Apps {
  goOnline(shift: Shift): void;
  goOffline(driverId: string): void;
  answer(driverId: string, offerId: string, accepts: boolean): void;
  step(driverId: string, rideId: string, step: DriverStep): void;
  request(request: PlannedRequest): void;
  cancel(riderId: string, rideId: string): void;
}
