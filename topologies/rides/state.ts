import { storedRecord, storedText } from '../../schemas/stored.js';
import type { RideRecord } from '../../schemas/types.generated.js';
import { durableStore } from '../../streams/builder.js';
import type { Context } from '../../streams/types.js';
import { retiredStore } from '../retirement.js';
import { settingsStore } from '../settings.js';

export const stores = {
  settings: settingsStore,
  rides: durableStore(storedRecord('RideRecord')),
  requestKeys: durableStore(storedRecord('RequestKey')),
  liveRideByRider: durableStore(storedText),
  ridesByPerson: durableStore(storedRecord('IdSlot')),
  retired: retiredStore,
};

export type RideContext = Context<
  typeof stores,
  'bookingDue' | 'searchDeadline' | 'offerDeadline' | 'repeat' | 'forget'
>;

export function save(record: RideRecord, ctx: RideContext): RideRecord {
  ctx.rides.put(record.ride.id, record);
  return record;
}
