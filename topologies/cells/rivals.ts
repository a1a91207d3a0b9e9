// Tasks match on their own, so a car that comes free near a border would go to whichever proposed first,
// however far its rider. Instead each waits in proportion to its nearest rider's distance, and the nearest wins.
import { shardsWithin } from '../../geo/cells.js';
import { noAttempt } from '../../schemas/entities.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import type { Car, Demand } from '../../schemas/types.generated.js';
import { obstacleTo } from './candidates.js';
import type { CellsContext } from './stores.js';

/** The wait for a rider at the edge of `maxPickupMeters`. */
const longestYieldMs = 3000;
/** Distances are rounded up to so many steps of the reach, since `shardsWithin` remembers only a few radii. */
const radiusSteps = 6;

/** Holds a car that has just appeared, if another task could have a nearer rider for it. */
export function yieldToRivals(driverId: string, car: Car, ctx: CellsContext): void {
  let soonest: { readonly waitMs: number; readonly rideId: string } | undefined;
  for (const [marketId, pickups] of ctx.demand.index.pickupsByMarket) {
    const market = ctx.settings.index.market(marketId);
    const { policy, maxPickupMeters } = market.matching;
    const canServe = (ride: Demand): boolean => !obstacleTo(ride, driverId, car, market, ctx);
    const [nearest] = pickups.nearest(car, 1, maxPickupMeters, canServe);
    if (!nearest) continue;
    // A booking or a priority ride waits for nobody.
    const isWaitingHere = (ride: Demand): boolean => ride.marketId === marketId && canServe(ride);
    if (ctx.demand.index.preferredPickups.nearest(car, 1, maxPickupMeters, isWaitingHere).length > 0) return;
    const share = nearest.meters / maxPickupMeters;
    const radiusMeters = (Math.ceil(share * radiusSteps) * maxPickupMeters) / radiusSteps;
    if (policy !== 'batch' || !hasRivalWithin(car, radiusMeters, ctx)) return;
    const waitMs = Math.ceil(share * longestYieldMs);
    const isSooner = !soonest || (waitMs - soonest.waitMs || (nearest.id < soonest.rideId ? -1 : 1)) < 0;
    if (isSooner) soonest = { waitMs, rideId: nearest.id };
  }
  if (!soonest?.waitMs) return;
  ctx.holds.put(driverId, { rideId: soonest.rideId, attempt: noAttempt });
  ctx.schedule('holdEnd', driverId, ctx.now + soonest.waitMs);
}

/** A refill keeps such a hold and drops its timer. And a queued car goes by its turn, not to the nearest rider. */
export function endNeedlessYield(driverId: string, { ticket }: Car, ctx: CellsContext): void {
  if (ctx.holds.get(driverId)?.attempt !== noAttempt) return;
  if (!ticket && ctx.deadline('holdEnd', driverId) !== undefined) return;
  ctx.holds.delete(driverId);
  ctx.unschedule('holdEnd', driverId);
}

function hasRivalWithin({ cell }: Car, radiusMeters: number, ctx: CellsContext): boolean {
  const shards = shardsWithin(cell, radiusMeters, ctx.settings.index.shardResolution);
  return shards.some((shard) => partitionOfKey(shard, ctx.partitions) !== ctx.partition);
}
