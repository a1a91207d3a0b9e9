import { topics } from '../../schemas/topics.js';
import type { EraseDriver, ForgetOffer, Refusal } from '../../schemas/types.generated.js';
import { Ledger } from '../ledger.js';
import { actOnce } from '../once.js';
import { forgetOfferOrHail } from './offers-and-hails.js';
import { failOffer } from './offers.js';
import { type DriverContext, driverRecord } from './state.js';
import { advance } from './transitions.js';

export function eraseDriver(command: EraseDriver, ctx: DriverContext): void {
  actOnce(
    command,
    () => erase(command, ctx),
    (isRepeat) => ({ erasedAt: isRepeat ? null : ctx.now }),
    ctx,
  );
}

function erase(command: EraseDriver, ctx: DriverContext): Refusal | null {
  const { driverId } = command;
  let driver = driverRecord(driverId, ctx);
  if (driver.lock)
    return { code: 'ride-in-progress', detail: `The driver has the ride ${driver.lock.rideId}.` };
  const why = { actor: command.actor, reason: 'driver-erased' };
  if (driver.status !== 'offline')
    driver = advance(failOffer(driver, 'declined', why, ctx), { status: 'offline' }, why, ctx);

  ctx.versionFloor.put('', Math.max(driver.version, ctx.versionFloor.get('') ?? 0));
  for (const [, key] of new Ledger(ctx.offersAndHailsByDriver, driverId).entries())
    forgetOfferOrHail(key, ctx);
  for (const store of [ctx.drivers, ctx.positions, ctx.latestConnection]) store.delete(driverId);

  for (let partition = 0; partition < ctx.partitions; partition++) {
    ctx.sendTo(topics.ridesInbox, partition, { type: 'DriverErased', driverId });
  }
  ctx.send(topics.deviceTokens, { type: 'DeviceToken', driverId, platform: null, token: null });
  ctx.send(topics.erasures, { type: 'Erasure', role: 'driver', id: driverId, erasedAt: ctx.now });
  return null;
}

/** An offer that is still held, because its release was lost, is left to close and age out. */
export function forgetErasedRidersOffer({ offerId }: ForgetOffer, ctx: DriverContext): void {
  if (ctx.offersAndHails.get(offerId)?.offer?.status !== 'offered') forgetOfferOrHail(offerId, ctx);
}
