// Rides that are held for cars about to finish. Nobody is told, and every few seconds a round decides them all afresh.
// The rounds in between leave these rides and cars out, or each would be as large as a crowd's.
import type { Demand } from '../../schemas/types.generated.js';
import type { Seeker } from './candidates.js';
import type { CellsContext } from './stores.js';

const reviewMs = 5000;
/** How many of the rides that have been weighed already are weighed again between reviews. */
const maxReweighed = 20;

/** Whether its choice is a busy car that need not be asked before the next review. */
export function isHeld({ ride, choice }: Seeker, now: number): boolean {
  return choice !== undefined && choice.value.freeAt !== null && now + reviewMs < (ride.commitAt ?? 0);
}

export function isHeldForAnother(ride: Demand, driverId: string, ctx: CellsContext): boolean {
  return (
    ctx.awaited.size > 0 && ctx.awaited.index.has(ride) && ctx.awaited.get(driverId)?.rideId !== ride.rideId
  );
}

export function hold({ ride, choice }: Seeker, ctx: CellsContext): void {
  const { rideId, attempt, marketId, heldSince } = ride;
  if (choice) ctx.awaited.put(choice.id, { rideId, attempt });
  if (heldSince === null) ctx.demand.put(rideId, { ...ride, heldSince: ctx.now });
  callReview(marketId, ctx);
}

function callReview(marketId: string, ctx: CellsContext): void {
  if (isReviewDue(marketId, ctx)) ctx.schedule('reviewHeld', marketId, ctx.now + reviewMs);
}

export function isReviewDue(marketId: string, ctx: CellsContext): boolean {
  return ctx.deadline('reviewHeld', marketId) === undefined;
}

/** Lets go of what has ended, and at a review of all the rest of the market's. Gives the rides that stay held. */
export function heldRides(marketId: string, isReview: boolean, ctx: CellsContext): Set<string> {
  const held = new Set<string>();
  for (const [driverId, { rideId, attempt }] of ctx.awaited.entries()) {
    const ride = ctx.demand.get(rideId);
    // A car that has just come free may have to wait a moment for a rival task's rider.
    const lasts = ctx.finishing.index.places.has(driverId)
      ? !isReview || ride?.marketId !== marketId
      : ctx.holds.get(driverId) !== undefined;
    if (ride?.attempt !== attempt || !lasts) ctx.awaited.delete(driverId);
    else if (ride.marketId === marketId) held.add(rideId);
  }
  if (held.size > 0) callReview(marketId, ctx);
  return held;
}

/** Between reviews a long queue is cut to the rides that are new, and those most likely to get a free car now. */
export function worthWeighing(
  seekers: readonly Seeker[],
  marketId: string,
  isReview: boolean,
  ctx: CellsContext,
): readonly Seeker[] {
  if (seekers.length <= maxReweighed) return seekers;
  callReview(marketId, ctx);
  if (isReview) return seekers;
  const secondsOf = ({ candidates }: Seeker): number => candidates[0]?.seconds ?? Infinity;
  const hopeful = seekers
    .filter(({ candidates }) => candidates.length > 0)
    .sort((a, b) => secondsOf(a) - secondsOf(b));
  const likeliest = new Set(hopeful.slice(0, maxReweighed));
  return seekers.filter((seeker) => likeliest.has(seeker) || ctx.now - seeker.ride.waitingSince < reviewMs);
}
