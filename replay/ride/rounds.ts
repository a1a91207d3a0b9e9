import { shardOf } from '../../geo/cells.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { Car, DemandOpened, DriverProposed } from '../../schemas/types.generated.js';
import type { Observation } from '../../streams/types.js';
import {
  type ExplainedCar,
  type ExplainedRide,
  isMatchingRound,
  type MatchingRound,
} from '../../topologies/cells/explanation.js';
import type { CellsContext } from '../../topologies/cells/stores.js';
import { topologies } from '../../topologies/index.js';
import { describeLosses, describeRecomputation } from '../engine/coverage.js';
import { type Decoded, decodeOrNull, type Recording, type TimeWindow } from '../engine/recording.js';
import { allOutputs, TaskReplay } from '../engine/task-replay.js';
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

/** The stretches in which the ride was searching. Those that touch are joined, so no round is met twice. */
function searchesOf({ events }: Evidence): TimeWindow[] {
  const searches: { fromMs: number; toMs?: number }[] = [];
  events.forEach(({ message }, index) => {
    if (message.ride.status !== 'searching') return;
    const endedAtMs = events[index + 1]?.record.timeMs;
    const search = {
      fromMs: message.at - marginMs,
      toMs: endedAtMs === undefined ? undefined : endedAtMs + marginMs,
    };
    const previous = searches.at(-1);
    if (previous && (previous.toMs ?? Infinity) >= search.fromMs) previous.toMs = search.toMs;
    else searches.push(search);
  });
  return searches;
}

function weighed(car: ExplainedCar, ctx: CellsContext): WeighedCar {
  const { driverId, outcome, otherRideId, pickupMeters, positionAgeMs } = car;
  const { lat, lng } = ctx.cars.get(driverId) as Car;
  const { cost: total, pickupEtaSeconds, declineRiskSeconds, fairnessCreditSeconds } = car;
  const cost = { total, pickupEtaSeconds, declineRiskSeconds, fairnessCreditSeconds };
  return { driverId, lat, lng, outcome, otherRideId, pickupMeters, positionAgeMs, cost };
}

function roundFor(
  own: ExplainedRide,
  { at, marketId, rides }: MatchingRound,
  ctx: CellsContext,
): Omit<Round, 'number' | 'recomputedFrom' | 'recorded'> {
  const { matching, positionTtlSeconds, offerTtlSeconds, searchTimeoutSeconds } =
    ctx.settings.index.market(marketId);
  const version = ctx.settings.get('current')?.version ?? 0;
  return {
    at: isoTime(at),
    source: `${topologies.cells.name}/${ctx.partition}@${ctx.offset}`,
    attempt: own.attempt,
    rides: rides.length,
    driverId: own.driverId,
    settings: { version, marketId, matching, positionTtlSeconds, offerTtlSeconds, searchTimeoutSeconds },
    cars: own.cars.map((car) => weighed(car, ctx)),
    unavailableNearer: {},
  };
}

/** Runs the real matcher again: only the task that owns the pickup, and only while the ride searched. */
export async function replayMatching(options: RoundsOptions, evidence: Evidence): Promise<Matching> {
  const { id, pickup } = evidence.ride;
  const matching: Matching = { demands: [], rounds: [], notes: [] };
  if (!pickup) return matching;
  const { demands, rounds, notes } = matching;
  const shard = shardOf(pickup, options.shardResolution);
  const task = { topology: topologies.cells, partition: partitionOfKey(shard, options.partitions) };
  let replay: TaskReplay;
  let number = 0;
  function onExplained(observation: Observation, ctx: CellsContext): void {
    if (!isMatchingRound(observation)) return;
    const own = observation.rides.find(({ rideId }) => rideId === id);
    if (!own || (++number > maxLostRounds && own.driverId === null)) return;
    const recomputedFrom = replay.recordedCodeVersions.find((each) => each !== options.codeVersion) ?? null;
    const proposal =
      own.driverId === null
        ? undefined
        : proposalsIn(evidence).find(({ attempt }) => attempt === own.attempt);
    const recorded = proposal ? [proposal.choice, ...proposal.runnersUp] : [];
    rounds.push({ number, recomputedFrom, recorded, ...roundFor(own, observation, ctx) });
  }
  for (const search of searchesOf(evidence)) {
    replay = await TaskReplay.open(options, task, { ...search, onExplained, mutedTopics: allOutputs });
    try {
      for (let step; (step = await replay.next());) {
        const { record } = step;
        const message = record.key === shard ? decodeOrNull(options.codec, topics.cellsInbox, record) : null;
        const isOwnDemand = message?.type === 'DemandOpened' && message.rideId === id;
        if (isOwnDemand && message.attempt !== demands.at(-1)?.message.attempt)
          demands.push({ record, message });
      }
      notes.push(...(await describeLosses(options, replay)));
    } finally {
      await replay.close();
    }
  }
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
