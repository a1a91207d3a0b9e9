// A market's repositioning round. It runs in short steps, so that the task's matching never waits long for it.
import { cellCenter } from '../../../geo/cells.js';
import { distanceMeters, type Point } from '../../../geo/distance.js';
import type { NearestIndex } from '../../../geo/nearest-index.js';
import { snap } from '../../../geo/streets/snapping.js';
import { mapCovering, StreetTravel } from '../../../geo/streets/street-travel.js';
import { StraightTravel } from '../../../geo/travel.js';
import { unlabelled } from '../../../schemas/entities.js';
import type { Market } from '../../../schemas/settings.js';
import { topics } from '../../../schemas/topics.js';
import type * as Avro from '../../../schemas/types.generated.js';
import type { DistrictPlan } from '../../../schemas/types.generated.js';
import { mapsInForce, travelToPickup } from '../../maps.js';
import { solveAssignment } from '../assignment.js';
import type { CellsContext } from '../stores.js';
import { planDistricts } from './balances.js';
import { keyIn } from './indexes.js';
import { roundEveryMs } from './summaries.js';

/** For every task's summary to arrive. */
const gatheringMs = 2000;
/** Work on streets is counted in edges, so that every machine ends a step at the same car. */
const step = { everyMs: 50, maxCars: 100, maxWork: 50_000 };
const destinationsListed = 16;
/** A nearer target is not worth starting the engine for. */
const minMoveMeters = 400;

export function gatherSummaries({ marketId, at, districts }: Avro.DistrictsSummed, ctx: CellsContext): void {
  if (ctx.now - at > roundEveryMs / 2) return;
  for (const summary of districts) {
    // Another task tells of the cars that are on their way here.
    const key = keyIn(marketId, summary.district);
    const other = ctx.summaries.get(key);
    const own = other && other.demand.length + other.idleCars.length > 0 ? other : summary;
    ctx.summaries.put(key, { ...own, cars: summary.cars + (other?.cars ?? 0) });
  }
  if (ctx.deadline('plan', marketId) === undefined) ctx.schedule('plan', marketId, ctx.now + gatheringMs);
}

function dropRound(marketId: string, ctx: CellsContext): void {
  for (const key of ctx.plans.index.keysOf(marketId)) ctx.plans.delete(key);
  ctx.origins.delete(marketId);
}

export function planRound(marketId: string, ctx: CellsContext): void {
  const keys = ctx.summaries.index.keysOf(marketId);
  const plans = planDistricts(
    marketId,
    keys.map((key) => ctx.summaries.get(key) as Avro.DistrictSummary),
  );
  for (const key of keys) ctx.summaries.delete(key);
  dropRound(marketId, ctx);
  for (const plan of plans) ctx.plans.put(keyIn(marketId, plan.balance.district), plan);
  const vacant = ctx.plans.index.vacant.get(marketId);
  // Those nearest a vacancy go first, so that the steps add up to little more than the least driving.
  const origins = plans
    .flatMap(({ balance, spareCars: [car] }) => {
      const [nearest] = car && vacant ? vacant.nearest(car, 1, Infinity) : [];
      return nearest ? { id: balance.district, meters: nearest.meters } : [];
    })
    .sort((a, b) => a.meters - b.meters);
  ctx.origins.put(marketId, { ids: origins.map(({ id }) => id) });
  ctx.schedule('place', marketId, ctx.now + step.everyMs);
}

/** A vacancy as the cars of one district see it. */
interface Opening {
  readonly destination: DistrictPlan;
  readonly vacancy: Avro.Vacancy;
  readonly target: Point;
  /** The drive's time for each metre of straight distance. */
  readonly secondsPerMeter: number;
}

/** The middle of the cell and never a rider's own pickup, on a street if there is a map. */
function targetOf({ cell }: Avro.Vacancy, ctx: CellsContext): Point {
  const centre = cellCenter(cell);
  const map = mapCovering(mapsInForce(ctx), centre);
  const spot = map && snap(map, centre);
  return spot ? map.pointAt(spot.link, spot.decimeters) : centre;
}

/** One search from one of the district's cars times them all. */
function openingsFor(
  car: Point,
  vacant: NearestIndex<DistrictPlan>,
  market: Market,
  ctx: CellsContext,
): { openings: Opening[]; work: number } {
  const places = vacant
    .nearest(car, destinationsListed, Infinity)
    .flatMap(({ value: destination }) =>
      destination.vacancies.map((vacancy) => ({ destination, vacancy, target: targetOf(vacancy, ctx) })),
    )
    .filter(({ target }) => ctx.settings.index.marketAt(target).id === market.id);
  const travel = travelToPickup(car, market.id, ctx);
  const timings =
    travel instanceof StreetTravel
      ? travel.timesFrom(
          car,
          places.map(({ target }) => target),
        )
      : [];
  const straightPace = new StraightTravel(market.matching).over(1).seconds;
  const openings = places.map((place, at): Opening => {
    const seconds = timings[at]?.seconds;
    const meters = Math.max(minMoveMeters, distanceMeters(car, place.target));
    return { ...place, secondsPerMeter: seconds === undefined ? straightPace : seconds / meters };
  });
  return { openings, work: travel instanceof StreetTravel ? travel.work : 0 };
}

interface SpareCar {
  readonly car: Avro.IdleCar;
  readonly origin: Avro.Balance;
  readonly openings: readonly Opening[];
}

/** Each car takes a vacancy or stays, so that what the vacancies are worth exceeds the driving by the most. */
function sendCars(spareCars: readonly SpareCar[], marketId: string, ctx: CellsContext): void {
  const columns = new Map<Avro.Vacancy, number>();
  const optionsByCar = spareCars.map(({ car, openings }) =>
    openings.flatMap((opening) => {
      const { vacancy, target, secondsPerMeter } = opening;
      const meters = distanceMeters(car, target);
      const seconds = meters * secondsPerMeter;
      if (meters < minMoveMeters || seconds >= vacancy.worthSeconds) return [];
      if (!columns.has(vacancy)) columns.set(vacancy, spareCars.length + columns.size);
      return {
        column: columns.get(vacancy) as number,
        cost: seconds - vacancy.worthSeconds,
        seconds,
        opening,
      };
    }),
  );
  const solution = solveAssignment(
    optionsByCar.map((options, row) => [...options, { column: row, cost: 0 }]),
  );
  spareCars.forEach(({ car, origin }, row) => {
    const chosen = optionsByCar[row]?.find(({ column }) => column === solution[row]);
    if (!chosen) return;
    const {
      destination: { balance },
      vacancy,
      target,
    } = chosen.opening;
    const plan = ctx.plans.get(keyIn(marketId, balance.district)) as DistrictPlan;
    ctx.plans.put(keyIn(marketId, balance.district), {
      ...plan,
      vacancies: plan.vacancies.filter((each) => each !== vacancy),
    });
    const grounds = {
      from: unlabelled(car),
      seconds: chosen.seconds,
      worthSeconds: vacancy.worthSeconds,
      origin,
      destination: balance,
    };
    const about = { driverId: car.driverId, marketId, target: unlabelled(target) };
    ctx.send(topics.driversInbox, { type: 'SuggestMove', ...about, grounds, plannedAt: ctx.now });
  });
}

export function placeSpareCars(marketId: string, ctx: CellsContext): void {
  const vacant = ctx.plans.index.vacant.get(marketId);
  const ids = ctx.origins.get(marketId)?.ids ?? [];
  if (!vacant || ids.length === 0) return dropRound(marketId, ctx);
  const market = ctx.settings.index.market(marketId);
  const spareCars: SpareCar[] = [];
  let taken = 0;
  for (let work = 0; taken < ids.length && spareCars.length < step.maxCars && work < step.maxWork; taken++) {
    const { balance: origin, spareCars: cars } = ctx.plans.get(
      keyIn(marketId, ids[taken] ?? ''),
    ) as DistrictPlan;
    const found = openingsFor(cars[0] as Avro.IdleCar, vacant, market, ctx);
    spareCars.push(...cars.map((car) => ({ car, origin, openings: found.openings })));
    work += found.work;
  }
  sendCars(spareCars, marketId, ctx);
  ctx.origins.put(marketId, { ids: ids.slice(taken) });
  ctx.schedule('place', marketId, ctx.now + step.everyMs);
}
