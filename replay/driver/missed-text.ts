import { reasonLabels } from '../ride/wording.js';
import { columns, counted, distance, duration } from '../text.js';
import type { MissedRide, MissedRides } from './missed-rides.js';

const labels: Record<MissedRide['reason'], string> = {
  ...reasonLabels,
  chosen: 'proposed',
  awaited: 'held for this car, until a better one came',
  'no-position': 'no position',
  unknown: 'not seen by the matcher',
  desk: 'chosen by the desk',
  reservation: 'reserved',
  amendment: 'kept after a change',
  system: 'chosen without a round',
};

function rivalText({ rival, pickupMeters, cost }: MissedRide): string {
  if (!rival || pickupMeters === null || cost === null) return labels.costlier;
  if (rival.pickupMeters < pickupMeters)
    return `${rival.driverId} was nearer, at ${distance(rival.pickupMeters)}`;
  const how = rival.cost < cost ? 'was cheaper' : 'was preferred';
  const costs = `cost ${rival.cost.toFixed(1)} against ${cost.toFixed(1)}`;
  return `${rival.driverId} ${how}, at ${distance(rival.pickupMeters)} (${costs})`;
}

function whyText(ride: MissedRide): string {
  const { reason, wentTo, otherRideId, positionAgeMs, reachMeters } = ride;
  const other = otherRideId === null ? '' : ` (${otherRideId})`;
  const texts: Partial<Record<MissedRide['reason'], string>> = {
    costlier: rivalText(ride),
    chosen: 'proposed for it: see the offers',
    stale: `stale (last heard ${duration(positionAgeMs ?? 0)} before)`,
    'too-far': `too far (the reach is ${distance(reachMeters)})`,
    barred: 'barred (had already had an offer of this ride)',
    unsuitable: 'unsuitable (lacks the class, seats or a feature)',
    desk: `the desk chose ${wentTo}`,
    reservation: `the booking was reserved for ${wentTo}`,
    amendment: `${wentTo} had it, and was asked again after a change`,
    system: `${wentTo} was chosen without a round`,
  };
  const others = (Object.keys(ride.rounds) as (keyof MissedRide['rounds'])[]).filter(
    (each) => each !== reason,
  );
  const earlier = others.length > 0 ? `; earlier: ${others.map((each) => labels[each]).join(', ')}` : '';
  return (texts[reason] ?? labels[reason] + other) + earlier;
}

function rideRow(ride: MissedRide): string[] {
  const { searchedAt, rideId, pickupMeters, wentTo, status } = ride;
  const fate = status === 'searching' ? 'still searching' : status.replace('_', ' ');
  return [
    searchedAt,
    rideId,
    pickupMeters === null ? '' : distance(pickupMeters),
    wentTo ?? `(${fate})`,
    whyText(ride),
  ];
}

export function missedLines({ to, total, limit, rides }: MissedRides, windowTo: string): string[] {
  const title = `Rides near it that it did not get${to === windowTo ? '' : `, up to ${to}`}`;
  if (total === 0) return ['', `${title}: none.`];
  const counts = new Map<MissedRide['reason'], number>();
  for (const { reason } of rides) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const tally = [...counts]
    .sort((a, b) => b[1] - a[1])
    .map(([reason, count]) => `${count} ${labels[reason]}`)
    .join(', ');
  const heading =
    total === rides.length
      ? [`${title}: ${total} (${tally}).`]
      : [
          `${title}: ${total.toLocaleString('en-US')}.`,
          `  The list stops at ${counted(limit, 'ride')} (${tally}).`,
          '  It prefers those for which the car was free and in reach, then the latest. For others, use --from and --to.',
        ];
  const header = ['time', 'ride', 'distance', 'went to', 'why not this car'];
  return ['', ...heading, ...columns([header, ...rides.map(rideRow)], 'llr', '  ')];
}
