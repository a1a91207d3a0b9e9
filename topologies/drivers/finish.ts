// When a busy car will be free, from its position, its itinerary and its pace so far.
import { distanceMeters } from '../../geo/distance.js';
import { wayToDropoff } from '../../geo/way-ahead.js';
import { worldMarketId } from '../../schemas/settings.js';
import type { DriverRecord, Finish, Handover, Headway, Lock } from '../../schemas/types.generated.js';
import { secondsThrough } from '../maps.js';
import type { DriverContext } from './state.js';

/** The usual pace weighs as much as this much of the car's own. */
const usualPaceSeconds = 120;
const paceLimits = { least: 0.5, most: 3 };
/** A smaller gain could be a parked car's GPS wandering. */
const minGainSeconds = 5;
/** A red light. A car that has got no nearer for longer is expected to lose as much time again. */
const usualHaltMs = 60_000;
/** A car this near has arrived, and GPS noise must not send it round the block. */
const arrivedMeters = 30;

function headwayAfter(before: Headway | null, seconds: number, now: number): Headway {
  if (!before) return { firstSeconds: seconds, firstAt: now, leastSeconds: seconds, leastAt: now };
  return seconds < before.leastSeconds - minGainSeconds
    ? { ...before, leastSeconds: seconds, leastAt: now }
    : before;
}

/** The seconds that it has been taking for each second of travel time. */
function paceOf({ firstSeconds, firstAt, leastSeconds, leastAt }: Headway): number {
  const pace =
    ((leastAt - firstAt) / 1000 + usualPaceSeconds) / (firstSeconds - leastSeconds + usualPaceSeconds);
  return Math.min(Math.max(pace, paceLimits.least), paceLimits.most);
}

export function estimatedFinish(
  driverId: string,
  { finish, marketId }: Lock,
  ctx: DriverContext,
): Finish | null {
  const position = ctx.positions.get(driverId);
  const dropoff = finish?.itinerary.places.at(-1);
  if (!finish || !position || !dropoff) return finish && { ...finish, freeAt: null };
  const car = { ...position.track, spot: position.spot, otherSpot: position.otherSpot };
  const { places } = wayToDropoff(car, finish.itinerary.places);
  const isThere = places.length === 1 && distanceMeters(car, dropoff) <= arrivedMeters;
  const seconds = isThere ? 0 : secondsThrough([car, ...places], marketId ?? worldMarketId, ctx);
  const headway = headwayAfter(finish.headway, seconds, ctx.now);
  const heldUpMs = Math.max(0, ctx.now - headway.leastAt - usualHaltMs);
  return { ...finish, headway, freeAt: Math.round(ctx.now + 1000 * seconds * paceOf(headway) + heldUpMs) };
}

export function handoverOf({ lock }: DriverRecord): Handover | null {
  const [at = null, place] = [lock?.finish?.freeAt, lock?.finish?.itinerary.places.at(-1)];
  return at !== null && place ? { place, at } : null;
}

/** Null unless the driver could take a next ride now. */
export function openHandover(driver: DriverRecord, ctx: DriverContext): Handover | null {
  const { longestNextRideMs } = ctx.settings.index;
  if (longestNextRideMs === 0 || !driver.acceptsNextRide || driver.offlineAfterRide) return null;
  const handover = driver.offerId === null && !driver.nextLock ? handoverOf(driver) : null;
  return handover && handover.at - ctx.now <= longestNextRideMs ? handover : null;
}
