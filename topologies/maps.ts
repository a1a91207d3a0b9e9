import type { Point } from '../geo/distance.js';
import { decodeMap } from '../geo/streets/map-file.js';
import type { StreetMap } from '../geo/streets/street-map.js';
import { travelTo } from '../geo/streets/street-travel.js';
import type { Travel, Whereabouts } from '../geo/travel.js';
import { topics } from '../schemas/topics.js';
import type { SettingsChanged, StoredSettings } from '../schemas/types.generated.js';
import type { Attachments, MemoryStore, TaskContext } from '../streams/types.js';
import { isNewer, type Rulebook } from './settings.js';

export interface MapContext extends Pick<TaskContext, 'attachments'> {
  readonly settings: MemoryStore<StoredSettings, Rulebook>;
}

const none: readonly never[] = [];

export const streetMaps: Attachments<MapContext> = {
  topic: topics.maps.name,
  parse: decodeMap,
  inForce: (ctx) => ctx.settings.index.mapDigests,
  namedBy: (message, ctx) =>
    message.type === 'SettingsChanged' && isNewer(message as SettingsChanged, ctx)
      ? (message as SettingsChanged).maps
      : none,
};

export function mapsInForce({ settings, attachments }: MapContext): readonly StreetMap[] {
  const { mapDigests } = settings.index;
  return mapDigests.length === 0 ? none : mapDigests.map((digest) => attachments.get(digest) as StreetMap);
}

/** From the first of the places, through each of the others in turn. */
export function secondsThrough(places: readonly Whereabouts[], marketId: string, ctx: MapContext): number {
  return places
    .slice(1)
    .reduce(
      (sum, to, at) => sum + travelToPickup(to, marketId, ctx).time(places[at] as Whereabouts, to).seconds,
      0,
    );
}

export function travelToPickup(pickup: Point, marketId: string, ctx: MapContext): Travel {
  return travelTo(pickup, mapsInForce(ctx), ctx.settings.index.market(marketId).matching);
}
