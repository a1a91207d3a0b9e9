// What each round of some searches made of one car, from running the matcher again.
import { distanceMeters, type Point } from '../../geo/distance.js';
import type { Rules } from '../../schemas/settings.js';
import { costOf, obstacleTo } from '../../topologies/cells/candidates.js';
import type { ExplainedRide, MatchingRound } from '../../topologies/cells/explanation.js';
import { carIn, type CellsContext } from '../../topologies/cells/stores.js';
import { travelToPickup } from '../../topologies/maps.js';
import { describeRecomputation } from '../engine/coverage.js';
import type { LastKnownState } from '../ride/bystanders.js';
import { replayRounds, type RoundsOptions } from '../ride/rounds.js';
import type { Reason } from '../ride/story.js';
import { pickupsOf, type Search } from './nearby-searches.js';
import type { Whereabouts } from './whereabouts.js';

export interface Verdict {
  readonly atMs: number;
  /** `unknown`: it seems to have been free and in reach, and no replayed round had it. */
  readonly reason: Reason | 'no-position' | 'unknown';
  readonly pickupMeters: number | null;
  readonly positionAgeMs: number | null;
  readonly reachMeters: number;
  /** In seconds. Null if the matcher did not have the car. */
  readonly cost: number | null;
  /** The ride that it had, was offered, or was used or held for. */
  readonly otherRideId: string | null;
  /** The other car that the round chose. */
  readonly rival: { readonly driverId: string; readonly pickupMeters: number; readonly cost: number } | null;
}

export interface Verdicts {
  /** The last of each attempt, in order. */
  readonly byAttempt: Map<number, Verdict>;
  /** How many rounds gave each reason. */
  readonly counts: Partial<Record<Verdict['reason'], number>>;
}

/** Replaying through a shorter gap costs less than starting again from a snapshot. */
const joinWithinMs = 300_000;

/** For a car that the matcher did not have, from the driver's own events. */
export function verdictFromState(
  { status, rideId, position }: LastKnownState,
  pickup: Point | null,
  { matching, positionTtlSeconds }: Rules,
  atMs: number,
): Verdict {
  const pickupMeters = position && pickup && distanceMeters(position, pickup);
  const positionAgeMs = position && atMs - position.at;
  const reachMeters = matching.maxPickupMeters;
  function reason(): Verdict['reason'] {
    if (status !== 'available') return status;
    if (positionAgeMs === null) return 'no-position';
    if (positionAgeMs > positionTtlSeconds * 1000) return 'stale';
    return (pickupMeters ?? 0) > reachMeters ? 'too-far' : 'unknown';
  }
  const unweighed = { cost: null, otherRideId: rideId, rival: null };
  return { atMs, reason: reason(), pickupMeters, positionAgeMs, reachMeters, ...unweighed };
}

const isChosen = ({ outcome }: { readonly outcome: Reason }): boolean => outcome === 'chosen';

function verdictIn(
  { at, marketId, rides }: MatchingRound,
  own: ExplainedRide,
  ctx: CellsContext,
  driverId: string,
  state: LastKnownState,
): Verdict {
  const market = ctx.settings.index.market(marketId);
  const [demand, car] = [ctx.demand.get(own.rideId), carIn(ctx, driverId)];
  const chosen = own.cars.find((each) => each.outcome === 'chosen' && each.driverId !== driverId);
  const rival = chosen
    ? { driverId: chosen.driverId, pickupMeters: chosen.pickupMeters, cost: chosen.cost }
    : null;
  if (!demand || !car) {
    const verdict = verdictFromState(state, demand?.pickup ?? null, market, at);
    if (!demand?.barred.includes(driverId)) return { ...verdict, rival };
    // The news that it is free again can reach the cell after the next attempt does.
    const isBarOnly = verdict.reason === 'unknown' || verdict.otherRideId === own.rideId;
    return isBarOnly ? { ...verdict, reason: 'barred', otherRideId: null, rival } : { ...verdict, rival };
  }
  // A round's explanation lists only the nearest cars, and this one may be further down.
  const meters = distanceMeters(car, demand.pickup);
  const reachMeters = market.matching.maxPickupMeters;
  const usedFor = rides.find((ride) => ride !== own && ride.driverId === driverId)?.rideId;
  const passedOver = car.ticket
    ? 'kept-at-rank'
    : own.queue?.cars.some(isChosen)
      ? 'not-in-queue'
      : 'costlier';
  const reason =
    [...own.cars, ...(own.queue?.cars ?? [])].find((each) => each.driverId === driverId)?.outcome ??
    (meters > reachMeters ? 'too-far' : obstacleTo(demand, driverId, car, market, ctx)) ??
    (usedFor ? 'used-for-another-ride' : passedOver);
  const timing = travelToPickup(demand.pickup, market.id, ctx).time(car, demand.pickup);
  return {
    atMs: at,
    reason,
    pickupMeters: meters,
    positionAgeMs: at - car.seenAt,
    reachMeters,
    cost: costOf({ id: driverId, value: car, meters, ...timing }, market.matching, at).cost,
    otherRideId: usedFor ?? ctx.holds.get(driverId)?.rideId ?? null,
    rival,
  };
}

/** The searches must be in order of time. */
export async function verdictsOn(
  options: RoundsOptions,
  driverId: string,
  whereabouts: Whereabouts,
  searches: readonly Search[],
): Promise<{ verdicts: Map<Search, Verdicts>; notes: string[] }> {
  const verdicts = new Map<Search, Verdicts>();
  const searchesByRide = new Map<string, Search[]>();
  for (const search of searches) {
    const { id } = search.events[0].ride;
    searchesByRide.set(id, [...(searchesByRide.get(id) ?? []), search]);
  }
  const otherVersions = new Set<string>();
  const spans = searches.flatMap((search) =>
    pickupsOf(search).map((pickup) => ({ pickup, fromMs: search.fromMs, toMs: search.toMs })),
  );
  const losses = await replayRounds(options, spans, {
    joinWithinMs,
    onRound(round, ctx, recomputedFrom) {
      for (const own of round.rides) {
        const search = searchesByRide.get(own.rideId)?.findLast(({ fromMs }) => fromMs <= round.at);
        if (!search || round.at > search.toMs) continue;
        const verdict = verdictIn(round, own, ctx, driverId, whereabouts.at(round.at));
        const found: Verdicts = verdicts.get(search) ?? { byAttempt: new Map(), counts: {} };
        found.byAttempt.set(own.attempt, verdict);
        found.counts[verdict.reason] = (found.counts[verdict.reason] ?? 0) + 1;
        verdicts.set(search, found);
        if (recomputedFrom !== null) otherVersions.add(recomputedFrom);
      }
    },
  });
  const recomputed = describeRecomputation('The rounds', otherVersions, options.codeVersion);
  return { verdicts, notes: [...losses, ...recomputed] };
}
