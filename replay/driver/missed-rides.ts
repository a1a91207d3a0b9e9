// Why the rides near a car went elsewhere, or nowhere.
import { isoTime } from '../../schemas/presentation.js';
import { defaultSettings, marketById, marketsOf } from '../../schemas/settings.js';
import { topics } from '../../schemas/topics.js';
import type { Ride } from '../../schemas/types.generated.js';
import { extentOf } from '../engine/coverage.js';
import { clockSlackMs, collect, readKey, type Recording, type TimeWindow } from '../engine/recording.js';
import { chooserOf, winningOffers } from '../ride/assignment.js';
import type { RoundsOptions } from '../ride/rounds.js';
import { settingsAt } from '../ride/settings-at.js';
import type { Chooser } from '../ride/story.js';
import { nearbySearches, pickupsOf, type Search } from './nearby-searches.js';
import { type Verdict, verdictFromState, type Verdicts, verdictsOn } from './verdicts.js';
import { Whereabouts } from './whereabouts.js';

/** The car's figures are those of the round that found the ride its driver, or else of the last. */
export interface MissedRide extends Omit<Verdict, 'atMs' | 'reason'> {
  readonly rideId: string;
  readonly searchedAt: string;
  readonly judgedAt: string;
  /** What the search left the ride as. */
  readonly status: Ride['status'];
  readonly wentTo: string | null;
  readonly reason: Verdict['reason'] | Exclude<Chooser, 'matcher'>;
  /** How many of the search's rounds gave each reason. */
  readonly rounds: Verdicts['counts'];
}

export interface MissedRides {
  /** The end of the time looked at. */
  readonly to: string;
  /** All the searches near the car that did not end with it, of which at most `limit` are listed. */
  readonly total: number;
  readonly limit: number;
  readonly rides: readonly MissedRide[];
}

export interface MissedWindow extends Required<TimeWindow> {
  /** The window ends only because the driver's records do. */
  readonly isOpenEnded: boolean;
}

const maxListed = 50;
/** A driver whose phone died is still on shift, and misses the rides that come after their last record. */
const afterLastRecordMs = 3_600_000;

async function missedRide(
  recording: Recording,
  search: Search,
  verdicts: Verdicts | undefined,
  verdictAt: (atMs: number) => Verdict,
): Promise<MissedRide> {
  const { ride } = search.ending ?? search.events[0];
  const window = { fromMs: search.fromMs - clockSlackMs, toMs: search.toMs + clockSlackMs };
  const events = await collect(readKey(recording, topics.dispatchEvents, ride.id, window));
  const offers = events.map(({ message }) => message);
  const offer = winningOffers(offers, ride.driverId)?.last;
  const chooser = offer ? chooserOf(offer) : 'matcher';
  const ofRound = offer
    ? verdicts?.byAttempt.get(offer.offer.attempt)
    : [...(verdicts?.byAttempt.values() ?? [])].at(-1);
  const { atMs, ...verdict } = ofRound ?? verdictAt(offer?.at ?? search.fromMs);
  return {
    rideId: ride.id,
    searchedAt: isoTime(search.fromMs),
    judgedAt: isoTime(atMs),
    status: ride.status,
    wentTo: ride.driverId,
    ...verdict,
    reason: chooser === 'matcher' ? verdict.reason : chooser,
    rounds: verdicts?.counts ?? {},
  };
}

export async function missedRidesOf(
  options: RoundsOptions,
  driverId: string,
  window: MissedWindow,
): Promise<{ missed: MissedRides; notes: string[] }> {
  const { fromMs } = window;
  const known = [await settingsAt(options, window.toMs), await settingsAt(options, fromMs)].flatMap(
    (each) => each ?? [],
  );
  const [settings = defaultSettings] = known;
  const all = [settings, ...known];
  const longestSeconds = all
    .flatMap(marketsOf)
    .map((each) => each.searchTimeoutSeconds + each.offerTtlSeconds);
  const marginMs = 1000 * Math.max(...longestSeconds) + 2 * clockSlackMs;
  const newestMs = window.isOpenEnded ? ((await extentOf(options))?.newestMs ?? 0) : 0;
  const latestMs = Math.max(window.toMs, Math.min(newestMs + 1, window.toMs + afterLastRecordMs));
  const whereabouts = await Whereabouts.read(options, driverId, {
    fromMs: fromMs - marginMs,
    toMs: latestMs + marginMs,
  });
  const toMs = whereabouts.at(window.toMs).status === 'offline' ? window.toMs : latestMs;
  const reachMetersIn = (marketId: string): number =>
    Math.max(...all.map((each) => marketById(each, marketId).matching.maxPickupMeters));
  const query = { driverId, whereabouts, reachMetersIn, fromMs, toMs, marginMs, limit: maxListed };
  const { total, searches } = await nearbySearches(options, query);
  const { verdicts, notes } = await verdictsOn(options, driverId, whereabouts, searches);
  const rides: MissedRide[] = [];
  for (const search of searches) {
    const market = marketById(settings, search.events[0].ride.marketId);
    const verdictAt = (atMs: number): Verdict =>
      verdictFromState(whereabouts.at(atMs), pickupsOf(search).at(-1) ?? null, market, atMs);
    rides.push(await missedRide(options, search, verdicts.get(search), verdictAt));
  }
  if (known.length === 0)
    notes.push('No snapshot gives the settings, so the default reach decides which rides were near.');
  return { missed: { to: isoTime(toMs), total, limit: maxListed, rides }, notes };
}
