import type { DriverConnected, DriverDisconnected, Offer } from '../../schemas/types.generated.js';
import { unansweredOffer } from './offers-and-hails.js';
import type { DriverContext } from './state.js';

const reconnectGraceMs = 2000;

function offerOf(driverId: string, ctx: DriverContext): Offer | null {
  const driver = ctx.drivers.get(driverId);
  return driver ? unansweredOffer(driver, ctx) : null;
}

export function noteConnection({ driverId, connectionId }: DriverConnected, ctx: DriverContext): void {
  ctx.latestConnection.put(driverId, connectionId);
  const offer = offerOf(driverId, ctx);
  if (offer) ctx.schedule('offerExpiry', offer.id, offer.expiresAt);
}

/** Only an offer that is open now is cut short. A later one gets its whole time, for a push to wake the app. */
export function noteDisconnection({ driverId, connectionId }: DriverDisconnected, ctx: DriverContext): void {
  if (ctx.latestConnection.get(driverId) !== connectionId) return;
  ctx.latestConnection.delete(driverId);
  const offer = offerOf(driverId, ctx);
  if (offer) ctx.schedule('offerExpiry', offer.id, Math.min(offer.expiresAt, ctx.now + reconnectGraceMs));
}
