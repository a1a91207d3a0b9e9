import { newDriver } from '../../schemas/entities.js';
import { storedDriverPart } from '../../schemas/fields.js';
import { storedNumber, storedRecord, storedText } from '../../schemas/stored.js';
import type { DriverRecord } from '../../schemas/types.generated.js';
import { durableStore, residentStore, tabledStore } from '../../streams/builder.js';
import type { Context } from '../../streams/types.js';
import { retirementStores } from '../retirement.js';
import { settingsStore } from '../settings.js';
import { positionTable } from './position-table.js';

export const stores = {
  settings: settingsStore,
  /** Resident because every heartbeat reads it. */
  drivers: residentStore(storedRecord('DriverRecord')),
  positions: tabledStore(storedRecord('TrackedPosition'), positionTable),
  /** By offer id, or by a hail's idempotency key. */
  offersAndHails: { ...durableStore(storedRecord('OfferOrHail')), storedAs: 'jobs' },
  offersAndHailsByDriver: { ...durableStore(storedRecord('IdSlot')), storedAs: 'jobsByDriver' },
  latestConnection: durableStore(storedText),
  /** The highest version of any erased driver, so that versions still rise if an id comes back. */
  versionFloor: durableStore(storedNumber),
  ...retirementStores,
};

export type DriverContext = Context<typeof stores, 'offerExpiry' | 'repeatClaim' | 'sweep' | 'forget'>;

/** High, so that a new driver is not passed over before having had an offer. */
const firstAcceptanceRate = 0.9;

export function driverRecord(id: string, ctx: DriverContext): DriverRecord {
  return (
    ctx.drivers.get(id) ?? {
      ...storedDriverPart(newDriver(id)),
      version: ctx.versionFloor.get('') ?? 0,
      offerId: null,
      lock: null,
      acceptanceRate: firstAcceptanceRate,
      idleSince: ctx.now,
      earmark: null,
      hasVagueFixes: false,
    }
  );
}
