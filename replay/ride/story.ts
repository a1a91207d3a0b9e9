// The shape of `replay ride --json`. Times are ISO 8601.
import type { Point } from '../../geo/distance.js';
import type { Timing } from '../../geo/travel.js';
import type { RideJson } from '../../schemas/presentation.js';
import type { Rules } from '../../schemas/settings.js';
import type { Actor, Candidate } from '../../schemas/types.generated.js';
import type { CarOutcome } from '../../topologies/cells/explanation.js';
import type { Motion } from '../driver/motion.js';
import type { JudgedFix } from '../driver/track.js';
import type { SurgeReading } from '../surge.js';

/** The matcher sees a busy car only near the end of its ride, and the last two never. They come from the drivers' own events. */
export type Reason = CarOutcome | 'busy' | 'offered' | 'offline';

export interface WeighedCar extends Point {
  readonly driverId: string;
  readonly outcome: Reason;
  /** The ride that it had, was offered, or was used or held for. */
  readonly otherRideId: string | null;
  readonly pickupMeters: number;
  readonly positionAgeMs: number;
  /** Only for a car that is finishing a ride. Its place is then the drop-off, and its pickup time includes this. */
  readonly freeInSeconds?: number;
  /** Only in a round that had a map. */
  readonly timedBy?: Timing['timedBy'];
  /** Its way to the pickup, for the chosen car, the nearest and the quickest few. */
  readonly route?: readonly Point[];
  /** In seconds: the pickup time, plus the risk of a decline, less the credit for idling. Null if never costed. */
  readonly cost: {
    readonly total: number;
    readonly pickupEtaSeconds: number;
    readonly declineRiskSeconds: number;
    readonly fairnessCreditSeconds: number;
  } | null;
}

export interface QueuedCar extends Pick<
  WeighedCar,
  'driverId' | 'outcome' | 'otherRideId' | 'positionAgeMs'
> {
  /** The head has 1. */
  readonly place: number;
  readonly since: string;
}

export interface Queue {
  /** Of the ranks whose zones hold the pickup. */
  readonly zoneIds: readonly string[];
  /** Head first, without those that had an offer open. */
  readonly cars: readonly QueuedCar[];
}

export interface Round {
  readonly number: number;
  readonly at: string;
  /** The task and inbox offset at which it ran. */
  readonly source: string;
  readonly attempt: number;
  /** How many rides it weighed together. */
  readonly rides: number;
  /** Null if the ride went on waiting. */
  readonly driverId: string | null;
  /**
   * What came of that choice. Only an `assigned` car has the job. `released`: it accepted, and later lost the
   * ride. `refused`: the offer never reached it. `unused`: the ride had moved on, and made no offer.
   */
  readonly result:
    'assigned' | 'released' | 'open' | 'declined' | 'expired' | 'withdrawn' | 'refused' | 'unused' | null;
  /** As the ride had it then. */
  readonly pickup: Point;
  readonly settings: Pick<
    Rules,
    'matching' | 'positionTtlSeconds' | 'offerTtlSeconds' | 'searchTimeoutSeconds'
  > & {
    readonly version: number;
    readonly marketId: string;
  };
  /** The street map that timed it, if any. */
  readonly map: { readonly digest: string; readonly attribution: string } | null;
  /** The code that first ran it, if that is not this code. Everything but `recorded` may then be otherwise. */
  readonly recomputedFrom: string | null;
  /** What the log holds of it: the car proposed, and then the runners-up. Empty unless it proposed one. */
  readonly recorded: readonly Candidate[];
  /** Nearest first. */
  readonly cars: readonly WeighedCar[];
  /** As it stood. Null unless the pickup is in a rank's zone. */
  readonly queue: Queue | null;
  /** Cars that were not available and were nearer than the chosen one, or within reach if none was chosen. */
  readonly unavailableNearer: Readonly<Partial<Record<Reason, number>>>;
}

export interface StoryEntry {
  readonly at: string;
  /** Since the entry before. */
  readonly gapMs: number;
  /** The topology that acted. */
  readonly by: string;
  readonly kind: string;
  readonly text: string;
  readonly attempt: number | null;
  /** The number of the round that it tells of. */
  readonly round: number | null;
  /** The record that shows it, as `topic/partition@offset`. */
  readonly record: string | null;
}

export interface Phase {
  readonly name: 'booked' | 'searching' | 'driving to pickup' | 'boarding' | 'riding';
  readonly from: string;
  readonly ms: number;
}

export interface Stretch {
  /** `silent`: no usable position came, so the car may have done either. */
  readonly kind: Motion['kind'];
  readonly from: string;
  readonly ms: number;
  /** Where it stood. Both are null for the other kinds. */
  readonly place: Point | null;
  readonly pickupMeters: number | null;
}

export interface Arrival {
  /** When it was reported. */
  readonly at: string;
  /** As the ride had it then. */
  readonly pickup: Point | null;
  /** The car's last filtered position. */
  readonly position: Point | null;
  readonly positionAgeMs: number | null;
  readonly pickupMeters: number | null;
  /** `unknown` if that position is missing or stale. */
  readonly verdict: 'at-pickup' | 'away' | 'unknown';
  /** From the report until the car was seen at the pickup. Null if it was not, while the rider waited. */
  readonly reachedAfterMs: number | null;
}

/** From a match to the reported arrival, or on to the real one if that was reported from afar. */
export interface Approach {
  readonly driverId: string;
  readonly from: string;
  readonly ms: number;
  readonly drivingMs: number;
  readonly standingMs: number;
  readonly silentMs: number;
  readonly stretches: readonly Stretch[];
  readonly arrival: Arrival | null;
}

/** Who picked the driver of an offer. An `amendment` asks the same driver again after a change. */
export type Chooser = 'matcher' | 'desk' | 'reservation' | 'amendment' | 'system';

/** How the ride's driver came by it, as of the offer that picked them. */
export interface Assignment {
  readonly driverId: string;
  readonly by: Chooser;
  readonly actor: Actor;
  readonly reason: string | null;
  readonly at: string;
  readonly attempt: number;
  /** The number of the round that chose. Null unless the matcher did. */
  readonly round: number | null;
  readonly position: Point | null;
  readonly pickupMeters: number | null;
  readonly pickupEtaSeconds: number | null;
  /** When the driver was last asked again, because the ride had changed. */
  readonly askedAgainAt: string | null;
}

export interface RideStory {
  readonly ride: RideJson;
  /** The answer in a few sentences. */
  readonly summary: readonly string[];
  /** From the request, or a booking's time, to the pickup or an end without one. Null while it lasts. */
  readonly waitMs: number | null;
  /** By the ride's status, so as the driver reported them. */
  readonly phases: readonly Phase[];
  /** What each assigned car did, by its heartbeats. */
  readonly approaches: readonly Approach[];
  /** Null while the ride has no driver, and for a street hail. */
  readonly assignment: Assignment | null;
  readonly timeline: readonly StoryEntry[];
  readonly rounds: readonly Round[];
  readonly surge: readonly SurgeReading[];
  /** Of the last driver, from the match to the end. */
  readonly track: readonly JudgedFix[];
  /** What could not be replayed, and where replay and record disagree. */
  readonly notes: readonly string[];
}
