// The filters that look among unfinished rides, which the live view holds, and not in history.
import { InputError } from '../../schemas/input-error.js';
import { finderOf } from '../../schemas/ride-text.js';
import type { Ride } from '../../schemas/types.generated.js';
import { matches, timeOf } from '../../state/views/history/projection.js';
import type { RidePage, RideQuery } from '../../state/views/views.js';

export interface RideSearch extends RideQuery {
  readonly alertedOnly: boolean;
  readonly text?: string;
}

/** In the order of history's lists. A cursor is `<time>:<id>` of the last ride given. */
export function searchRides(open: readonly Ride[], search: RideSearch): RidePage {
  const { text, alertedOnly, limit, cursor, fromMs = -Infinity, toMs = Infinity } = search;
  const [, afterMs = Infinity, afterId = ''] = /^(\d{1,15}):(.+)$/.exec(cursor ?? '') ?? [];
  if (cursor !== undefined && afterId === '')
    throw new InputError('cursor must be the nextCursor of an earlier page with the same filters.');
  const hasText = text === undefined ? (): boolean => true : finderOf(text);
  const found = open
    .map((ride) => ({ ride, atMs: timeOf(ride, search) ?? NaN }))
    .filter(({ ride, atMs }) => atMs < Number(afterMs) || (atMs === Number(afterMs) && ride.id < afterId))
    .filter(({ ride, atMs }) => atMs >= fromMs && atMs < toMs && matches(ride, search))
    .filter(({ ride }) => (!alertedOnly || ride.alerts.length > 0) && hasText(ride))
    .sort((a, b) => b.atMs - a.atMs || (a.ride.id < b.ride.id ? 1 : -1));
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    items: found.slice(0, limit).map(({ ride }) => ride),
    nextCursor: last ? `${last.atMs}:${last.ride.id}` : null,
  };
}
