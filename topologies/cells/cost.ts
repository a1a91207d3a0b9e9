import type { Neighbour } from '../../geo/nearest-index.js';
import { pickupSeconds, type MatchingRules } from '../../schemas/matching-settings.js';
import type { Candidate, Car } from '../../schemas/types.generated.js';

/** The cost is `pickupEtaSeconds + declineRiskSeconds - fairnessCreditSeconds`. */
export interface CostedCandidate extends Candidate {
  readonly declineRiskSeconds: number;
  readonly fairnessCreditSeconds: number;
}

const fullCreditIdleMs = 10 * 60_000;

export function costOf(
  { id, value: car, meters }: Neighbour<Car>,
  rules: MatchingRules,
  now: number,
): CostedCandidate {
  const pickupEtaSeconds = pickupSeconds(meters, rules);
  const adjusts = rules.policy === 'batch';
  const declineRiskSeconds = adjusts ? rules.declineCostSeconds * share(1 - car.acceptanceRate) : 0;
  const idleShare = share((now - car.idleSince) / fullCreditIdleMs);
  const fairnessCreditSeconds = adjusts ? rules.fairnessSeconds * idleShare : 0;
  const cost = pickupEtaSeconds + declineRiskSeconds - fairnessCreditSeconds;
  return {
    driverId: id,
    pickupMeters: meters,
    pickupEtaSeconds,
    declineRiskSeconds,
    fairnessCreditSeconds,
    cost,
  };
}

/** Within 0..1, and 0 for NaN, so that a broken statistic never costs a rider a car. */
function share(value: number): number {
  return value > 0 ? Math.min(value, 1) : 0;
}
