// What rides tell repositioning: where a booking will want a car, and where a drop-off will free one.
import { cellOf, parentCell } from '../../geo/cells.js';
import { StraightTravel } from '../../geo/travel.js';
import { wayToDropoff } from '../../geo/way-ahead.js';
import { hasEnded } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type { Prospect, Ride } from '../../schemas/types.generated.js';
import { dueAt, foreseenAt } from './bookings.js';
import type { RideContext } from './state.js';

/** A rough time will do, since it only decides whether a drop-off falls within the horizon. */
function prospectOf(ride: Ride, ctx: RideContext): Prospect | null {
  const { marketId, pickup, stops, dropoff, startedAt, matchedAt } = ride;
  if (!pickup || hasEnded(ride)) return null;
  if (ride.status === 'scheduled') {
    const wantsAnyCar = ride.reservedDriverId === null && foreseenAt(ride, ctx) <= ctx.now;
    return wantsAnyCar ? { kind: 'booking', marketId, cell: cellOf(pickup), at: dueAt(ride, ctx) } : null;
  }
  if (!dropoff || matchedAt === null) return null;
  const { meters } = wayToDropoff({ ...pickup, heading: null }, [pickup, ...stops, dropoff]);
  const { seconds } = new StraightTravel(ctx.settings.index.market(marketId).matching).over(meters);
  const leavesAt = startedAt ?? Math.max(matchedAt, ride.pickupAt ?? 0);
  return { kind: 'dropoff', marketId, cell: cellOf(dropoff), at: Math.round(leavesAt + 1000 * seconds) };
}

/** `before` is null when only time has passed. */
export function tellProspect(before: Ride | null, ride: Ride, ctx: RideContext): void {
  const { shardResolution } = ctx.settings.index;
  if (!ctx.settings.index.market(ride.marketId).repositioning.enabled) return;
  const [old, prospect] = [before?.version ? prospectOf(before, ctx) : null, prospectOf(ride, ctx)];
  if (old?.cell === prospect?.cell && old?.at === prospect?.at) return;
  const [from, to] = [old, prospect].map((each) => each && parentCell(each.cell, shardResolution));
  const about = { type: 'ProspectChanged', rideId: ride.id } as const;
  if (from && from !== to) ctx.send(topics.cellsInbox, { ...about, shard: from, prospect: null });
  if (to) ctx.send(topics.cellsInbox, { ...about, shard: to, prospect });
}
