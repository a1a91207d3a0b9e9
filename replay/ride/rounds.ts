import { shardOf } from '../../geo/cells.js';
import type { Point } from '../../geo/distance.js';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import type { Travel } from '../../geo/travel.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { Car, Demand, DemandOpened, DriverProposed } from '../../schemas/types.generated.js';
import type { LogRecord } from '../../streams/log/log.js';
import type { Observation } from '../../streams/types.js';
import {
  type ExplainedCar,
  type ExplainedRide,
  isMatchingRound,
  type MatchingRound,
} from '../../topologies/cells/explanation.js';
import { carIn, type CellsContext } from '../../topologies/cells/stores.js';
import { topologies } from '../../topologies/index.js';
import { travelToPickup } from '../../topologies/maps.js';
import { describeLosses, describeRecomputation } from '../engine/coverage.js';
import { type Decoded, decodeOrNull, type Recording } from '../engine/recording.js';
import { allOutputs, TaskReplay } from '../engine/task-replay.js';
import { resultOf } from './assignment.js';
import type { Evidence } from './evidence.js';
import type { Round, WeighedCar } from './story.js';

export interface RoundsOptions extends Recording {
  readonly shardResolution: number;
  readonly codeVersion: string;
}

export interface Matching {
  /** The first of each attempt. */
  readonly demands: Decoded<DemandOpened>[];
  readonly rounds: Round[];
  readonly notes: string[];
}

/** Bounds the report of a ride that loses four rounds a second for minutes. Rounds that it wins are always kept. */
const maxLostRounds = 500;
/** Covers one commit's records reaching their partitions at slightly different times. */
const marginMs = 1000;
const routesPerRound = 4;

/** A time for which a ride searched from one pickup. */
export interface SearchSpan {
  readonly pickup: Point;
  readonly fromMs: number;
  /** Infinity while it lasts. */
  readonly toMs: number;
}

interface RoundWatcher {
  readonly joinWithinMs?: number;
  /** `recomputedFrom` is the code that first ran the round, if that is not this code. */
  readonly onRound: (round: MatchingRound, ctx: CellsContext, recomputedFrom: string | null) => void;
  readonly onInput?: (record: LogRecord) => void;
}

/**
 * Runs the real matcher again: only the tasks that own the pickups, and only during the spans, which are in
 * order of time. Those of one task that touch are joined, so no round is met twice. Says what could not be replayed.
 */
export async function replayRounds(
  options: RoundsOptions,
  spans: readonly SearchSpan[],
  { joinWithinMs = 0, onRound, onInput }: RoundWatcher,
): Promise<string[]> {
  const runs: { partition: number; fromMs: number; toMs: number }[] = [];
  for (const span of spans) {
    const partition = partitionOfKey(shardOf(span.pickup, options.shardResolution), options.partitions);
    const [fromMs, toMs] = [span.fromMs - marginMs, span.toMs + marginMs];
    const previous = runs.findLast((run) => run.partition === partition);
    if (previous && previous.toMs + joinWithinMs >= fromMs) previous.toMs = Math.max(previous.toMs, toMs);
    else runs.push({ partition, fromMs, toMs });
  }
  const notes: string[] = [];
  for (const { partition, fromMs, toMs } of runs) {
    const onExplained = (observation: Observation, ctx: CellsContext): void => {
      if (!isMatchingRound(observation)) return;
      onRound(
        observation,
        ctx,
        replay.recordedCodeVersions.find((each) => each !== options.codeVersion) ?? null,
      );
    };
    const window = { fromMs, toMs: toMs === Infinity ? undefined : toMs };
    const task = { topology: topologies.cells, partition };
    const replay: TaskReplay = await TaskReplay.open(options, task, {
      ...window,
      onExplained,
      mutedTopics: allOutputs,
    });
    try {
      for (let step; (step = await replay.next());) onInput?.(step.record);
      notes.push(...(await describeLosses(options, replay)));
    } finally {
      await replay.close();
    }
  }
  return notes;
}

function searchesOf({ events }: Evidence): SearchSpan[] {
  return events.flatMap(({ message: { at, ride } }, index) =>
    ride.status === 'searching' && ride.pickup
      ? { pickup: ride.pickup, fromMs: at, toMs: events[index + 1]?.record.timeMs ?? Infinity }
      : [],
  );
}

function weighed(car: ExplainedCar, ctx: CellsContext): WeighedCar {
  const { driverId, outcome, otherRideId, pickupMeters, positionAgeMs } = car;
  const { lat, lng, freeAt } = carIn(ctx, driverId) as Car;
  const { cost: total, pickupEtaSeconds, declineRiskSeconds, fairnessCreditSeconds } = car;
  const cost = { total, pickupEtaSeconds, declineRiskSeconds, fairnessCreditSeconds };
  const finishing = freeAt !== null && { freeInSeconds: Math.max(0, freeAt - ctx.now) / 1000 };
  return { driverId, lat, lng, outcome, otherRideId, pickupMeters, positionAgeMs, ...finishing, cost };
}

function weighedOnStreets(
  cars: readonly ExplainedCar[],
  pickup: Point,
  travel: Travel,
  ctx: CellsContext,
): WeighedCar[] {
  const inReach = cars.filter(({ outcome, timedBy }) => outcome !== 'too-far' && timedBy !== 'straight');
  const quickest = inReach
    .toSorted((a, b) => a.pickupEtaSeconds - b.pickupEtaSeconds)
    .slice(0, routesPerRound);
  return cars.map((car) => {
    const isDrawn =
      ['chosen', 'awaited'].includes(car.outcome) || car === inReach[0] || quickest.includes(car);
    const course = isDrawn ? travel.course(carIn(ctx, car.driverId) as Car, pickup) : null;
    return {
      ...weighed(car, ctx),
      timedBy: car.timedBy,
      ...(course?.timedBy === 'roads' && { route: course.points }),
    };
  });
}

function roundFor(
  own: ExplainedRide,
  { at, marketId, rides }: MatchingRound,
  ctx: CellsContext,
): Omit<Round, 'number' | 'recomputedFrom' | 'recorded' | 'result'> {
  const { matching, positionTtlSeconds, offerTtlSeconds, searchTimeoutSeconds } =
    ctx.settings.index.market(marketId);
  const version = ctx.settings.get('current')?.version ?? 0;
  const { pickup } = ctx.demand.get(own.rideId) as Demand;
  const travel = travelToPickup(pickup, marketId, ctx);
  const map = travel instanceof StreetTravel ? travel.map : null;
  return {
    at: isoTime(at),
    source: `${topologies.cells.name}/${ctx.partition}@${ctx.offset}`,
    attempt: own.attempt,
    rides: rides.length,
    driverId: own.driverId,
    pickup,
    map: map && { digest: map.digest, attribution: map.data.attribution },
    settings: { version, marketId, matching, positionTtlSeconds, offerTtlSeconds, searchTimeoutSeconds },
    cars: map ? weighedOnStreets(own.cars, pickup, travel, ctx) : own.cars.map((car) => weighed(car, ctx)),
    queue: own.queue && {
      zoneIds: own.queue.zoneIds,
      cars: own.queue.cars.map((car, ahead) => ({ place: ahead + 1, ...car, since: isoTime(car.since) })),
    },
    unavailableNearer: {},
  };
}

export async function replayMatching(options: RoundsOptions, evidence: Evidence): Promise<Matching> {
  const { id } = evidence.ride;
  const matching: Matching = { demands: [], rounds: [], notes: [] };
  const { demands, rounds, notes } = matching;
  const searches = searchesOf(evidence);
  const shards = new Set<string | null>(
    searches.map(({ pickup }) => shardOf(pickup, options.shardResolution)),
  );
  let number = 0;
  const losses = await replayRounds(options, searches, {
    onRound(round, ctx, recomputedFrom) {
      const own = round.rides.find(({ rideId }) => rideId === id);
      if (!own || (++number > maxLostRounds && own.driverId === null)) return;
      const proposal =
        own.driverId === null
          ? undefined
          : proposalsIn(evidence).find(({ attempt }) => attempt === own.attempt);
      const recorded = proposal ? [proposal.choice, ...proposal.runnersUp] : [];
      const result = own.driverId === null ? null : resultOf(evidence, own.attempt, own.driverId);
      rounds.push({ number, recomputedFrom, recorded, result, ...roundFor(own, round, ctx) });
    },
    onInput(record) {
      const message = shards.has(record.key) ? decodeOrNull(options.codec, topics.cellsInbox, record) : null;
      const isOwnDemand = message?.type === 'DemandOpened' && message.rideId === id;
      if (isOwnDemand && message.attempt !== demands.at(-1)?.message.attempt)
        demands.push({ record, message });
    },
  });
  notes.push(...losses);
  if (number > rounds.length)
    notes.push(`${number - rounds.length} later rounds that found it no car are left out.`);
  const otherVersions = rounds.flatMap(({ recomputedFrom }) => recomputedFrom ?? []);
  notes.push(...describeRecomputation('The rounds', otherVersions, options.codeVersion));
  notes.push(...disagreements(matching, evidence));
  return matching;
}

function proposalsIn({ inputs }: Evidence): DriverProposed[] {
  return inputs.flatMap(({ message }) => (message.type === 'DriverProposed' ? message : []));
}

/** An explanation is only worth having if replay chose what was really chosen, and for the same figures. */
function disagreements({ demands, rounds }: Matching, evidence: Evidence): string[] {
  return proposalsIn(evidence).flatMap(({ attempt, choice: { driverId, cost } }) => {
    if (!demands.some(({ message }) => message.attempt === attempt)) return [];
    const same = rounds.filter((round) => round.attempt === attempt && round.driverId === driverId);
    const chose = `In attempt ${attempt} the matcher chose ${driverId}`;
    if (same.length === 0) return `${chose}, and replay does not. Run replay verify.`;
    const costs = same.map(({ cars }) => cars.find((car) => car.driverId === driverId)?.cost?.total ?? NaN);
    if (costs.includes(cost)) return [];
    return `${chose} at a cost of ${cost.toFixed(1)}, and replay makes it ${costs[0]?.toFixed(1)}. Run replay verify.`;
  });
}
