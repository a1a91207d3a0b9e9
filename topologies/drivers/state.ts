import { defaultVehicle } from '../../schemas/entities.js';
import type { Driver, Offer, RideHailed } from '../../schemas/types.generated.js';
import { durableStore, residentStore, tabledStore } from '../../streams/builder.js';
import type { Context, Table } from '../../streams/types.js';
import { ledgerStore } from '../ledger.js';
import { retiredStore } from '../retirement.js';
import { settingsStore } from '../settings.js';
import { type TrackedPosition, positionTable } from './position-table.js';

/** From the accept or the hail onwards. Only the ride can lift it. */
export interface Lock {
  readonly rideId: string;
  readonly attempt: number;
  readonly confirmed: boolean;
  /** For a street hail, what the ride is to be made from. */
  readonly hail: Pick<RideHailed, 'marketId' | 'pickup' | 'vehicleClass' | 'hailedAt'> | null;
}

export interface DriverRecord extends Pick<
  Driver,
  'id' | 'version' | 'status' | 'vehicle' | 'offlineAfterRide'
> {
  /** The offer that is open or, until the ride answers, claimed. */
  readonly offerId: string | null;
  readonly lock: Lock | null;
  readonly acceptanceRate: number;
  readonly idleSince: number;
}

/** An offer or a street hail, kept for a day so that a repeated command gets its first answer. */
export interface OfferOrHail {
  readonly driverId: string;
  readonly offer: Offer | null;
  readonly hailedRideId: string | null;
  /** Where it stands in `offersAndHailsByDriver`. */
  readonly entry: number;
}

export const stores = {
  settings: settingsStore,
  /** Resident because every heartbeat reads it. */
  drivers: residentStore<DriverRecord>(),
  positions: tabledStore<TrackedPosition, Table<TrackedPosition>>(positionTable),
  /** By offer id, or by a hail's idempotency key. */
  offersAndHails: { ...durableStore<OfferOrHail>(), storedAs: 'jobs' },
  offersAndHailsByDriver: { ...ledgerStore<string>(), storedAs: 'jobsByDriver' },
  latestConnection: durableStore<string>(),
  /** The highest version of any erased driver, so that versions still rise if an id comes back. */
  versionFloor: durableStore<number>(),
  retired: retiredStore,
};

export type DriverContext = Context<typeof stores, 'offerExpiry' | 'repeatClaim' | 'sweep' | 'forget'>;

/** High, so that a new driver is not passed over before having had an offer. */
const firstAcceptanceRate = 0.9;

export function driverRecord(id: string, ctx: DriverContext): DriverRecord {
  return (
    ctx.drivers.get(id) ?? {
      id,
      version: ctx.versionFloor.get('') ?? 0,
      status: 'offline',
      vehicle: defaultVehicle,
      offlineAfterRide: false,
      offerId: null,
      lock: null,
      acceptanceRate: firstAcceptanceRate,
      idleSince: ctx.now,
    }
  );
}
