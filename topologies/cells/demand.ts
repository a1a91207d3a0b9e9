import type { DemandOpened, DemandWithdrawn } from '../../schemas/types.generated.js';
import { rememberPickup } from './repositioning/summaries.js';
import { callRoundForRide } from './round.js';
import type { CellsContext } from './stores.js';
import { countRequest } from './surge.js';

export function openDemand(message: DemandOpened, ctx: CellsContext): void {
  const { type, shard, ttlMs, ...terms } = message;
  const { rideId, attempt } = terms;
  const open = ctx.demand.get(rideId);
  const ride = { ...terms, heldSince: open?.heldSince ?? null };
  if (open && open.attempt > attempt) return;
  // A repeat that crossed our proposal. One that comes after the hold means that the proposal was lost.
  if (ctx.holds.index.has(message)) return;
  ctx.schedule('demandDeadline', rideId, ctx.now + ttlMs);
  const isNew = open?.attempt !== attempt;
  const isChanged =
    isNew || open.secondChances.length !== ride.secondChances.length || open.commitAt !== ride.commitAt;
  if (isChanged) ctx.demand.put(rideId, ride);
  if (isNew) countRequest(ride, ctx);
  if (isNew) rememberPickup(ride, ctx);
  callRoundForRide(ride, ctx);
}

export function withdrawDemand({ rideId, attempt }: DemandWithdrawn, ctx: CellsContext): void {
  if (ctx.demand.get(rideId)?.attempt !== attempt) return;
  ctx.demand.delete(rideId);
  ctx.unschedule('demandDeadline', rideId);
}

export function expireDemand(rideId: string, ctx: CellsContext): void {
  ctx.demand.delete(rideId);
}
