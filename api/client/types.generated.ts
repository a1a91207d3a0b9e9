// Generated from schemas/avro by `npm run generate`. Do not edit.

/** What a rider asks for, from request to end. */
export interface Ride {
  /** Begins with the partition of the task that owns it. */
  readonly id: string;
  /** Rises with every change. Keep the highest. */
  readonly version: number;
  /** Where the ride is in its life. The last four are final. */
  readonly status:
    | 'scheduled'
    | 'searching'
    | 'matched'
    | 'arrived'
    | 'in_progress'
    | 'completed'
    | 'cancelled'
    | 'no_driver'
    | 'no_show';
  /** Null for a street hail and for an erased rider. */
  readonly riderId: string | null;
  /** The assigned driver. Null until matched and for an erased driver. */
  readonly driverId: string | null;
  /** The market whose rules apply. */
  readonly marketId: string;
  /** Null after erasure, and for a street hail by a driver with no known position. */
  readonly pickup: Point | null;
  /** Null if no destination was given, and after erasure. */
  readonly dropoff: Point | null;
  /** The class asked for, or null for any. */
  readonly vehicleClass: string | null;
  /** Seats needed. */
  readonly seats: number;
  /** Features that the car must have. */
  readonly features: readonly string[];
  /** The booked time, or null for a ride wanted now. */
  readonly pickupAt: string | null;
  /** In minor units. Null without a dropoff, unless an operator gave one. */
  readonly price: number | null;
  /** What was charged, in minor units. An operator may give or correct it after the end. */
  readonly fare: number | null;
  /** ISO 4217 code of price and fare. */
  readonly currency: string;
  /** The surge included in the price. */
  readonly surgeMultiplier: number;
  /** When the request was taken. */
  readonly requestedAt: string;
  /** When the latest search for a driver began. */
  readonly searchStartedAt: string | null;
  /** When the present driver was assigned. */
  readonly matchedAt: string | null;
  /** When the driver reached the pickup. */
  readonly arrivedAt: string | null;
  /** When the rider got in. */
  readonly startedAt: string | null;
  /** When the status became final. */
  readonly endedAt: string | null;
  /** The role that cancelled it. */
  readonly cancelledBy: 'rider' | 'driver' | 'operator' | 'system' | null;
  /** Places between pickup and dropoff, in order. */
  readonly stops: readonly Point[];
  /** For the driver. */
  readonly note: string | null;
  /** A driver sees it only while holding the ride. */
  readonly passenger: Passenger | null;
  /** The caller's own references. Drivers never see it. */
  readonly metadata: Readonly<Record<string, string>>;
  /** Whether it is served before others in a shortage. */
  readonly priority: boolean;
  /** The assigned driver's car. */
  readonly vehicle: Vehicle | null;
  /** Who gets the first offer when the booking falls due. Null once that offer is answered. */
  readonly reservedDriverId: string | null;
  /** What needs a dispatcher now. Each goes when its cause does. */
  readonly alerts: readonly ('uncovered' | 'late' | 'driver-silent' | 'driver-stopped')[];
  /** They add up to the price. */
  readonly priceLines: readonly Line[];
  /** They add up to the fare. */
  readonly fareLines: readonly Line[];
  /** With the rider aboard. Set on completion, unless the car sent no position on the trip. */
  readonly drivenMeters: number | null;
  /** From the arrival, or pickupAt if that is later, to the start. Set at the start. */
  readonly waitingSeconds: number | null;
  /** What the tariff gives for the distance and time driven, with waiting. Set on completion. */
  readonly meteredFare: number | null;
  /** The zones that hold the pickup. */
  readonly pickupZones: readonly string[];
  /** The zones that hold the dropoff or, without one, the place where the trip ended. */
  readonly dropoffZones: readonly string[];
}

/** A place on Earth. */
export interface Point {
  /** Latitude in degrees, WGS 84. */
  readonly lat: number;
  /** Longitude in degrees, WGS 84. */
  readonly lng: number;
  /** What people call it, such as an address. */
  readonly label?: string;
}

/** Who is to be collected. */
export interface Passenger {
  /** What to call them. */
  readonly name?: string;
  /** As it is to be dialled. */
  readonly phone?: string;
}

/** A driver's car. */
export interface Vehicle {
  /** The vehicle class, which picks the tariff. */
  readonly class: string;
  /** Passenger seats. */
  readonly seats: number;
  /** What it offers, such as wheelchair access. */
  readonly features: readonly string[];
  /** Other classes whose rides it takes. */
  readonly alsoServes?: readonly string[];
}

/** One part of a price or a fare. */
export interface Line {
  /** A tariff rule's name, or one of the engine's own, such as base, surge or waiting. */
  readonly name: string;
  /** In minor units. It may be negative. */
  readonly amount: number;
}

/** One attempt to give one ride to one driver. */
export interface Offer {
  /** Begins with the partition of the task that owns it. */
  readonly id: string;
  /** Rises with every change. Keep the highest. */
  readonly version: number;
  /** The ride. */
  readonly rideId: string;
  /** Which of the ride's attempts this is, from 1. */
  readonly attempt: number;
  /** The driver. Null after erasure. */
  readonly driverId: string | null;
  /** Every status but offered is final. */
  readonly status: 'offered' | 'accepted' | 'declined' | 'expired' | 'withdrawn';
  /** The market whose rules apply. */
  readonly marketId: string;
  /** Null after erasure. */
  readonly pickup: Point | null;
  /** Null if no destination was given, and after erasure. */
  readonly dropoff: Point | null;
  /** The class asked for, or null for any. */
  readonly vehicleClass: string | null;
  /** Seats needed. */
  readonly seats: number;
  /** Features that the car must have. */
  readonly features: readonly string[];
  /** The booked time, or null for a ride wanted now. */
  readonly pickupAt: string | null;
  /** The ride's price in minor units. */
  readonly price: number | null;
  /** ISO 4217 code of the price. */
  readonly currency: string;
  /** Estimated time to the pickup. Null if the driver's position is unknown. */
  readonly pickupEtaSeconds: number | null;
  /** When the search that led to this offer began. */
  readonly searchStartedAt: string;
  /** When the offer opened. */
  readonly offeredAt: string;
  /** When it expires unless answered. */
  readonly expiresAt: string;
  /** Places between pickup and dropoff, in order. */
  readonly stops: readonly Point[];
  /** For the driver. */
  readonly note: string | null;
  /** Count down from this, since a phone's clock may be wrong. */
  readonly expiresInMs: number;
}

/** A driver's state. */
export interface Driver {
  /** The driver's opaque id. */
  readonly id: string;
  /** Rises with every change. Keep the highest. */
  readonly version: number;
  /** Only commands and offers change it, never silence or a heartbeat. */
  readonly status: 'offline' | 'available' | 'offered' | 'busy';
  /** The car in use. */
  readonly vehicle: Vehicle;
  /** The filtered position at this change, if fresh. Moving does not raise the version. */
  readonly position: Position | null;
  /** The open offer. */
  readonly offer: Offer | null;
  /** The ride that holds a busy driver. */
  readonly rideId: string | null;
  /** Whether the driver goes offline when the ride ends. */
  readonly offlineAfterRide: boolean;
  /** Whether an operator has barred the driver from work. */
  readonly suspended: boolean;
  /** Whether an operator set the car, so that the driver cannot change it. */
  readonly vehicleLocked: boolean;
  /** Why an available car gets no offers. It comes and goes without raising the version. */
  readonly problem: 'no-position' | 'stale-position' | 'inaccurate-position' | null;
  /** Null unless the car is in a queue. */
  readonly rank: RankPlace | null;
  /** Whether the driver may be offered a ride while finishing another. */
  readonly acceptsNextRide: boolean;
  /** The ride that a busy driver has accepted, and goes to after this one. */
  readonly nextRideId: string | null;
  /** Where an idle driver is advised to wait. */
  readonly suggestion: Suggestion | null;
}

/** Where a driver was last known to be. */
export interface Position {
  /** Latitude in degrees, WGS 84. */
  readonly lat: number;
  /** Longitude in degrees, WGS 84. */
  readonly lng: number;
  /** When the driver was last heard from, on the log's clock. */
  readonly at: string;
  /** Whole degrees clockwise from north, as reported or as the car last moved. */
  readonly heading?: number;
}

/** Where a car stands in a rank's queue. */
export interface RankPlace {
  /** The rank's zone. */
  readonly zoneId: string;
  /** The head has 1. It changes without raising the version. Only the API counts it, so topics and webhooks have null. */
  readonly place: number | null;
  /** When the car joined. */
  readonly since: string;
}

/** Advice to an idle driver. Ignoring it costs nothing. */
export interface Suggestion {
  /** Opaque. */
  readonly id: string;
  /** Where riders are expected and cars are few. */
  readonly target: Point;
  /** When it lapses. */
  readonly expiresAt: string;
}

/** A driver whom the matcher weighed for a ride. */
export interface Candidate {
  /** The driver. */
  readonly driverId: string;
  /** Straight distance to the pickup. */
  readonly pickupMeters: number;
  /** Estimated time to the pickup. */
  readonly pickupEtaSeconds: number;
  /** Pickup time adjusted for acceptance rate and fairness, in seconds. Lower is better. */
  readonly cost: number;
}

/** What a rider asks for. */
export interface RideRequest {
  /** Where to collect the rider. */
  readonly pickup: Point;
  /** The destination. */
  readonly dropoff?: Point | null;
  /** The class asked for, or null for any. */
  readonly vehicleClass?: string | null;
  /** Seats needed. */
  readonly seats?: number;
  /** Features that the car must have. */
  readonly features?: readonly string[];
  /** The booked time. Null or past means now. */
  readonly pickupAt?: string | Date | null;
  /** In minor units. Null without a dropoff, unless an operator gave one. */
  readonly price?: number | null;
  /** Places between pickup and dropoff, in order. */
  readonly stops?: readonly Point[];
  /** For the driver. */
  readonly note?: string | null;
  /** A driver sees it only while holding the ride. */
  readonly passenger?: Passenger | null;
  /** The caller's own references. Drivers never see it. */
  readonly metadata?: Readonly<Record<string, string>>;
  /** Whether it is served before others in a shortage. */
  readonly priority?: boolean;
  /** From an estimate for the same trip. */
  readonly quote?: string;
}

/** What an estimate is for. */
export interface Trip {
  /** Where to collect the rider. */
  readonly pickup: Point;
  /** The destination. */
  readonly dropoff: Point;
  /** The class asked for, or null for any. */
  readonly vehicleClass?: string;
  /** Seats needed. */
  readonly seats?: number;
  /** Features that the car must have. */
  readonly features?: readonly string[];
  /** The booked time. Null or past means now. */
  readonly pickupAt?: string | Date;
  /** Places between pickup and dropoff, in order. */
  readonly stops?: readonly Point[];
}
