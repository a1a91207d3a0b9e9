import { InputError } from '../../../schemas/input-error.js';
import { checkedUrl } from '../routing/chain.js';
import { osrmRouter } from '../routing/osrm.js';
import { isPlausible } from '../routing/router.js';
import type { PastDrive } from './train.js';

const callsAtOnce = 4;
const callTimeoutMs = 30_000;

/** Adds OSRM's time to each drive that is on its map. Unlike a quote, this stops if OSRM fails. */
export async function withOsrmSeconds(drives: readonly PastDrive[], osrmUrl: string): Promise<PastDrive[]> {
  const router = osrmRouter(checkedUrl(osrmUrl, '--osrm-url'));
  const withTime = async (drive: PastDrive): Promise<PastDrive> => {
    const route = await router
      .route(drive.pickup, drive.dropoff, AbortSignal.timeout(callTimeoutMs))
      .catch((cause: Error) => {
        throw new Error(`OSRM at ${osrmUrl} does not work: ${cause.message}`, { cause });
      });
    return route && isPlausible(route, drive.pickup, drive.dropoff)
      ? { ...drive, osrmSeconds: route.seconds }
      : drive;
  };
  const timed: PastDrive[] = [];
  for (let first = 0; first < drives.length; first += callsAtOnce) {
    timed.push(...(await Promise.all(drives.slice(first, first + callsAtOnce).map(withTime))));
  }
  if (timed.every(({ osrmSeconds }) => osrmSeconds === undefined)) {
    throw new InputError(`None of the trips is on the map of the OSRM server at ${osrmUrl}.`);
  }
  return timed;
}
