import type { DriverRecord, Offer, OfferOrHail } from '../../schemas/types.generated.js';
import { Ledger } from '../ledger.js';
import type { DriverContext } from './state.js';

export function keepOfferOrHail(key: string, kept: Omit<OfferOrHail, 'entry'>, ctx: DriverContext): void {
  ctx.offersAndHails.put(key, {
    ...kept,
    entry: new Ledger(ctx.offersAndHailsByDriver, kept.driverId).append(key),
  });
}

export function forgetOfferOrHail(key: string, ctx: DriverContext): void {
  const kept = ctx.offersAndHails.get(key);
  if (!kept) return;
  new Ledger(ctx.offersAndHailsByDriver, kept.driverId).remove(kept.entry);
  ctx.offersAndHails.delete(key);
}

/** The offer that the driver holds, open or claimed. */
export function heldOffer({ offerId }: DriverRecord, ctx: DriverContext): Offer | null {
  return offerId === null ? null : (ctx.offersAndHails.get(offerId)?.offer ?? null);
}

/** The offer that the driver has yet to answer. A busy driver's is for a next ride. */
export function unansweredOffer(driver: DriverRecord, ctx: DriverContext): Offer | null {
  const isOpen = driver.status === 'offered' || (driver.lock?.confirmed && !driver.nextLock);
  return isOpen ? heldOffer(driver, ctx) : null;
}
