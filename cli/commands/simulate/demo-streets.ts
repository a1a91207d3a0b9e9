import { loadMaps, publishMaps } from '../../../api/settings/maps.js';
import { readSettings } from '../../../api/settings/publish.js';
import { areaContains } from '../../../geo/areas.js';
import { buildMap } from '../../../geo/streets/build/build-map.js';
import { MapError } from '../../../geo/streets/map-data.js';
import { encodeMap } from '../../../geo/streets/map-file.js';
import type { StreetMap } from '../../../geo/streets/street-map.js';
import type { City } from '../../../replay/simulator/demand/cities.js';
import { Town, townAttribution } from '../../../replay/simulator/demand/town-plan.js';
import type { Config } from '../../config/schema.js';
import type { Storage } from '../../storage/storage.js';

export interface DemoStreets {
  readonly maps: readonly StreetMap[];
  /** Takes a made-up plan out of force, so that a later `serve` on the same data never dispatches by it. */
  close(): Promise<void>;
}

/** About 11 by 14 km, turned as Manhattan's own streets are. */
const grid = { avenues: 60, streets: 110, headingDegrees: 29 };

/** The maps in force, or else a made-up plan, unless that would be drawn over a real base map. */
export async function openDemoStreets(storage: Storage, config: Config, city: City): Promise<DemoStreets> {
  const inForce = async (): Promise<StreetMap[]> =>
    loadMaps(storage.log, (await readSettings(storage))?.maps ?? []);
  const real = (await inForce()).filter(({ data }) => data.attribution !== townAttribution);
  const isMadeUp = real.length === 0 && !config.maps && !config.console?.baseMap;
  const plan = isMadeUp ? await planFor(city) : null;
  if (plan) await publishMaps(storage, [plan]);
  return { maps: await inForce(), close: async () => void (plan && (await publishMaps(storage, []))) };
}

/** Null for a market too small to hold a block. */
async function planFor({ area, hubs }: City): Promise<Buffer | null> {
  const town = new Town({ ...grid, center: hubs[0], isLand: (place) => areaContains(area, place) });
  try {
    return encodeMap(await buildMap(town.source, { attribution: townAttribution }));
  } catch (error) {
    if (error instanceof MapError) return null;
    throw error;
  }
}
