// The shape of `replay ride --json`. Times are ISO 8601.
import type { Point } from '../../geo/distance.js';
import type { RideJson } from '../../schemas/presentation.js';
import type { Rules } from '../../schemas/settings.js';
import type { Candidate } from '../../schemas/types.generated.js';
import type { CarOutcome } from '../../topologies/cells/explanation.js';
import type { JudgedFix } from '../driver/track.js';
import type { SurgeReading } from '../surge.js';

/** The matcher never sees the last three: they come from the drivers' own events. */
export type Reason = CarOutcome | 'busy' | 'offered' | 'offline';

export interface WeighedCar extends Point {
  readonly driverId: string;
  readonly outcome: Reason;
  /** The ride that it had, was offered, or was used or held for. */
  readonly otherRideId: string | null;
  readonly pickupMeters: number;
  readonly positionAgeMs: number;
  /** In seconds: the pickup time, plus the risk of a decline, less the credit for idling. Null if never costed. */
  readonly cost: {
    readonly total: number;
    readonly pickupEtaSeconds: number;
    readonly declineRiskSeconds: number;
    readonly fairnessCreditSeconds: number;
  } | null;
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
  readonly settings: Pick<
    Rules,
    'matching' | 'positionTtlSeconds' | 'offerTtlSeconds' | 'searchTimeoutSeconds'
  > & {
    readonly version: number;
    readonly marketId: string;
  };
  /** The code that first ran it, if that is not this code. Everything but `recorded` may then be otherwise. */
  readonly recomputedFrom: string | null;
  /** What the log holds of it: the car proposed, and then the runners-up. Empty unless it proposed one. */
  readonly recorded: readonly Candidate[];
  /** Nearest first. */
  readonly cars: readonly WeighedCar[];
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

export interface RideStory {
  readonly ride: RideJson;
  /** The answer in a few sentences. */
  readonly summary: readonly string[];
  /** From the request, or a booking's time, to the pickup or an end without one. Null while it lasts. */
  readonly waitMs: number | null;
  readonly phases: readonly Phase[];
  readonly timeline: readonly StoryEntry[];
  readonly rounds: readonly Round[];
  readonly surge: readonly SurgeReading[];
  /** Of the last driver, from the match to the end. */
  readonly track: readonly JudgedFix[];
  /** What could not be replayed, and where replay and record disagree. */
  readonly notes: readonly string[];
}
