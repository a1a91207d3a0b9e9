import { system } from '../../schemas/entities.js';
import { requestedPart } from '../../schemas/fields.js';
import type { RequestRide, RideRecord } from '../../schemas/types.generated.js';
import { answer, refuse, scopedKey } from '../replies.js';
import { beginSearch, openDemand } from './attempts.js';
import type { RideContext } from './state.js';
import { advance, listUnder, newRide, personKey } from './transitions.js';

export function requestRide(request: RequestRide, ctx: RideContext): void {
  const { riderId, fingerprint, pricing } = request;
  const requestKey = scopedKey(riderId, request.idempotencyKey);

  // The key comes before the quote's expiry, so that a late retry still gets its ride.
  const earlier = ctx.requestKeys.get(requestKey);
  if (earlier?.fingerprint === fingerprint)
    return answer(request, { ride: ctx.rides.get(earlier.rideId)?.ride }, ctx);
  if (earlier) {
    return refuse(request, 'idempotency-key-reused', 'This Idempotency-Key was used with another body.', ctx);
  }
  if (pricing.quoteExpiresAt !== null && pricing.quoteExpiresAt <= ctx.now) {
    return refuse(request, 'quote-expired', 'The quote has expired. Ask for a new one.', ctx);
  }

  const pickupAt = request.pickupAt !== null && request.pickupAt > ctx.now ? request.pickupAt : null;
  const isOwnLiveRide = pickupAt === null && request.actor.role === 'rider';
  const liveRideId = isOwnLiveRide ? ctx.liveRideByRider.get(riderId) : undefined;
  if (liveRideId !== undefined) {
    return refuse(request, 'ride-in-progress', `The rider already has the live ride ${liveRideId}.`, ctx);
  }

  const id = ctx.mintId(ctx.partition, request.reply?.commandId ?? '');
  const { quoteExpiresAt, ...priced } = pricing;
  const terms = { ...requestedPart(request), ...priced, pickupAt, marketId: request.marketId };
  const record = { ...newRide({ id, riderId, ...terms }, ctx), requestKey };
  ctx.requestKeys.put(requestKey, { rideId: id, fingerprint });
  if (isOwnLiveRide) ctx.liveRideByRider.put(riderId, id);
  const { ride } = bookOrSearch(listUnder(record, personKey('rider', riderId), ctx), request, ctx);
  answer(request, { ride }, ctx);
}

function bookOrSearch(record: RideRecord, { actor }: RequestRide, ctx: RideContext): RideRecord {
  const { id, pickupAt, marketId } = record.ride;
  const leadMs = ctx.settings.index.market(marketId).scheduleLeadSeconds * 1000;
  if (pickupAt !== null && pickupAt - leadMs > ctx.now) {
    ctx.schedule('bookingDue', id, pickupAt - leadMs);
    return advance(record, { status: 'scheduled' }, { cause: 'booked', actor }, ctx);
  }
  const searching = beginSearch(record, { cause: 'requested', actor }, ctx);
  openDemand(searching, ctx);
  return searching;
}

export function dispatchBooking(rideId: string, ctx: RideContext): void {
  const record = ctx.rides.get(rideId);
  if (record?.ride.status !== 'scheduled') return;
  openDemand(beginSearch(record, { cause: 'fell-due', actor: system }, ctx), ctx);
}
