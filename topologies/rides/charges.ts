// What a ride is charged as it ends.
import { zonesAt } from '../../geo/areas.js';
import {
  type ClassedOccasion,
  lineFor,
  linesOf,
  merged,
  priceOf,
  tariffInForce,
  totalOf,
  waitingLines,
} from '../../schemas/fare.js';
import type { Market } from '../../schemas/settings.js';
import { defaultTariff, type Tariff } from '../../schemas/tariffs.js';
import type { CompleteRide, Line, Ride, RideRecord } from '../../schemas/types.generated.js';
import { alertsOf } from './alerts.js';
import type { RideContext } from './state.js';

type Charge = Pick<Ride, 'fare' | 'fareLines'>;

/** How far past its estimate a car may be before it is late for a ride that was wanted at once. */
const lateAfterMs = 5 * 60_000;

function occasionOf(ride: Ride, ctx: RideContext): ClassedOccasion {
  return { ...ride, pickupTimeMs: ride.startedAt ?? ride.pickupAt ?? ctx.now };
}

/** Null if the market has changed its currency since, so that its amounts mean something else. */
function marketOf(ride: Ride, ctx: RideContext): Market | null {
  const market = ctx.settings.index.market(ride.marketId);
  return market.currency === ride.currency ? market : null;
}

function tariffOf(ride: Ride, ctx: RideContext): Tariff {
  const market = marketOf(ride, ctx);
  return market ? tariffInForce(market, occasionOf(ride, ctx)) : defaultTariff;
}

function charged(fareLines: readonly Line[] | null): Charge {
  return { fare: fareLines && totalOf(fareLines), fareLines: merged(fareLines ?? []) };
}

function fee(name: string, amount: number): Charge {
  return charged(amount > 0 ? lineFor(name, amount) : null);
}

export function zonesOf(
  { marketId, pickup, dropoff }: Pick<Ride, 'marketId' | 'pickup' | 'dropoff'>,
  ctx: RideContext,
): Pick<Ride, 'pickupZones' | 'dropoffZones'> {
  const { zones } = ctx.settings.index.market(marketId);
  return { pickupZones: zonesAt(zones, pickup), dropoffZones: zonesAt(zones, dropoff) };
}

/** For a ride that starts now. */
export function waitingSecondsOf({ arrivedAt, pickupAt }: Ride, ctx: RideContext): number {
  return Math.max(0, Math.round((ctx.now - Math.max(arrivedAt ?? ctx.now, pickupAt ?? 0)) / 1000));
}

export function noShowCharge(ride: Ride, ctx: RideContext): Charge {
  return fee('no-show', tariffOf(ride, ctx).noShowFee);
}

function isLateOrSilent(record: RideRecord, ctx: RideContext): boolean {
  const { ride, watch } = record;
  const isOverdue =
    ride.arrivedAt === null &&
    ride.pickupAt === null &&
    ctx.now > (watch?.expectedAt ?? Infinity) + lateAfterMs;
  // Every alert of a ride that has a car is that car's fault.
  return isOverdue || alertsOf(record, ctx).length > 0;
}

/** For a cancellation by the rider. */
export function cancellationCharge(record: RideRecord, ctx: RideContext): Charge {
  const { matchedAt } = record.ride;
  const { cancellationFee, freeCancellationSeconds } = tariffOf(record.ride, ctx);
  const isFree =
    matchedAt === null ||
    record.wait?.isCarBusy === true ||
    ctx.now - matchedAt < freeCancellationSeconds * 1000 ||
    isLateOrSilent(record, ctx);
  return fee('cancellation', isFree ? 0 : cancellationFee);
}

function meteredLines(ride: Ride, ctx: RideContext): readonly Line[] | null {
  const market = marketOf(ride, ctx);
  if (!market || ride.drivenMeters === null) return null;
  const seconds = (ctx.now - (ride.startedAt ?? ctx.now)) / 1000;
  const journey = { ...occasionOf(ride, ctx), meters: ride.drivenMeters, seconds, stops: ride.stops.length };
  return priceOf(market, journey, ride.surgeMultiplier).priceLines;
}

export function completionCharge(record: RideRecord, command: CompleteRide, ctx: RideContext): Partial<Ride> {
  const { ride, meteredFrom } = record;
  const { meters = null, position = null, heardAt = Infinity } = command.progress ?? {};
  const startedAt = ride.startedAt ?? ctx.now;
  const { positionTtlSeconds } = ctx.settings.index.market(ride.marketId);
  const wasUnheard = heardAt <= startedAt && ctx.now - startedAt > positionTtlSeconds * 1000;
  const isMetered = meters !== null && meteredFrom !== null && !wasUnheard;
  const measured = {
    drivenMeters: isMetered ? Math.max(0, Math.round(meters - meteredFrom)) : null,
    dropoffZones: ride.dropoff
      ? ride.dropoffZones
      : zonesOf({ ...ride, dropoff: position && { ...position, label: null } }, ctx).dropoffZones,
  };
  const tariff = tariffOf(ride, ctx);
  const withWaiting = (lines: readonly Line[] | null): Line[] | null =>
    lines && [...lines, ...waitingLines(tariff, ride.waitingSeconds ?? 0)];
  const metered = withWaiting(meteredLines({ ...ride, ...measured }, ctx));
  const unpriced = tariff.useMeter ? metered : null;
  const due = charged(ride.price === null ? unpriced : withWaiting(linesOf(ride.price, ride.priceLines)));
  const isAsDue = command.fare === null || command.fare === due.fare;
  return {
    ...measured,
    meteredFare: metered && totalOf(metered),
    ...(isAsDue ? due : charged(lineFor('given', command.fare))),
  };
}

/** The old lines stay, so that the receipt shows what was put right. */
export function correctedCharge({ fare, fareLines }: Ride, corrected: number): Charge {
  const change = lineFor(fare === null ? 'given' : 'correction', corrected - (fare ?? 0));
  return charged([...linesOf(fare, fareLines), ...change]);
}
