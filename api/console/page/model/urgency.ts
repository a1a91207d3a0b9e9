import type { Ride } from '../../../client/index.js';

/** A rider who stands waiting comes first, then one who soon will, and last one who is already aboard. */
function tierOf({ alerts, startedAt }: Ride): number {
  if (startedAt !== null) return 4;
  const tiers = { late: 0, 'driver-silent': 1, 'driver-stopped': 2, uncovered: 3 };
  return Math.min(...alerts.map((alert) => tiers[alert] ?? 3));
}

const wantedAtMs = ({ pickupAt, requestedAt }: Ride): number => Date.parse(pickupAt ?? requestedAt);

/** The rides with an alert, most urgent first. Among equals, priority leads, and then the earliest pickup. */
export function needingAttention(rides: readonly Ride[]): Ride[] {
  return rides
    .filter(({ alerts }) => alerts.length > 0)
    .sort(
      (a, b) =>
        tierOf(a) - tierOf(b) ||
        Number(b.priority) - Number(a.priority) ||
        wantedAtMs(a) - wantedAtMs(b) ||
        (a.id < b.id ? -1 : 1),
    );
}
