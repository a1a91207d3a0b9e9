// What each task knows of the districts on its own ground, and sends to their markets' rounds each minute.
import { cellOf, districtResolution, parentCell } from '../../../geo/cells.js';
import { horizonMs } from '../../../schemas/matching-settings.js';
import { partitionOfKey } from '../../../schemas/partitioning.js';
import { topics } from '../../../schemas/topics.js';
import type * as Avro from '../../../schemas/types.generated.js';
import { type CellsContext, ownsGround } from '../stores.js';
import { keyIn } from './indexes.js';

export const roundEveryMs = 60_000;
/** A car that has only just come free may have a rider on the way to it. */
const minIdleMs = 30_000;
/** Fading as fast as the horizon is long makes the recent count the number to expect within it. */
const fadeMs = { recent: horizonMs, usual: 6 * 3_600_000 };
/** One request is forgotten after 18 hours. */
const forgottenBelow = 0.05;
/** So many can leave a district in one round. */
const maxIdleCars = 12;
const districtsPerRecord = 200;

/** On the whole minute, so that every task's summary shows one moment. */
export function callSummary(ctx: CellsContext): void {
  if (ctx.deadline('summarise', '') === undefined)
    ctx.schedule('summarise', '', (Math.floor(ctx.now / roundEveryMs) + 1) * roundEveryMs);
}

function faded(
  { recent, usual, at }: Avro.PickupHistory,
  now: number,
): Pick<Avro.PickupHistory, 'recent' | 'usual'> {
  return {
    recent: recent * Math.exp((at - now) / fadeMs.recent),
    usual: usual * Math.exp((at - now) / fadeMs.usual),
  };
}

const isBooked = ({ precedence }: Avro.Demand): boolean => precedence % 2 === 1;

/** A booking is known beforehand, and says nothing of who else will ask. */
export function rememberPickup(ride: Avro.Demand, ctx: CellsContext): void {
  const { marketId, pickup, attempt } = ride;
  if (attempt > 1 || isBooked(ride) || !ctx.settings.index.market(marketId).repositioning.enabled) return;
  const cell = cellOf(pickup);
  const before = ctx.pickups.get(keyIn(marketId, cell));
  const { recent, usual } = before ? faded(before, ctx.now) : { recent: 0, usual: 0 };
  ctx.pickups.put(keyIn(marketId, cell), {
    marketId,
    cell,
    recent: recent + 1,
    usual: usual + 1,
    at: ctx.now,
  });
  callSummary(ctx);
}

export function changeProspect({ rideId, prospect }: Avro.ProspectChanged, ctx: CellsContext): void {
  if (!prospect) return ctx.prospects.delete(rideId);
  ctx.prospects.put(rideId, prospect);
  callSummary(ctx);
}

interface Tally {
  cars: number;
  readonly idleCars: (Avro.IdleCar & Pick<Avro.Car, 'idleSince'>)[];
  readonly demand: Map<string, Avro.CellDemand>;
}

class Tallies {
  readonly byMarket = new Map<string, Map<string, Tally>>();

  at(marketId: string, cell: string): Tally {
    const districts = this.byMarket.get(marketId) ?? new Map<string, Tally>();
    const district = parentCell(cell, districtResolution);
    const tally = districts.get(district) ?? { cars: 0, idleCars: [], demand: new Map() };
    this.byMarket.set(marketId, districts.set(district, tally));
    return tally;
  }

  addDemand(
    marketId: string,
    cell: string,
    { recent = 0, usual = 0, known = 0 }: Partial<Avro.CellDemand>,
  ): void {
    const { demand } = this.at(marketId, cell);
    const sum = demand.get(cell) ?? { recent: 0, usual: 0, known: 0 };
    demand.set(cell, {
      cell,
      recent: sum.recent + recent,
      usual: sum.usual + usual,
      known: sum.known + known,
    });
  }
}

/** Each car is counted by the task that owns the ground where it stands, though it may be bound for another's. */
function countCars(tallies: Tallies, ctx: CellsContext): void {
  const rulebook = ctx.settings.index;
  for (const driverId of ctx.cars.index.keys()) {
    const car = ctx.cars.get(driverId) as Avro.Car;
    const { lat, lng, cell, idleSince, course } = car;
    if (!ownsGround(cell, ctx)) continue;
    const market = rulebook.marketAt(car);
    if (ctx.now - car.seenAt > market.positionTtlSeconds * 1000) continue;
    const tally = tallies.at(market.id, course?.boundFor ?? cell);
    tally.cars++;
    const isResting = (course?.restsUntil ?? 0) > ctx.now;
    if (!car.ticket && !isResting && ctx.now - idleSince >= minIdleMs)
      tally.idleCars.push({ driverId, lat, lng, idleSince });
  }
}

function countRides(tallies: Tallies, ctx: CellsContext): void {
  ctx.pickups.deleteWhere((history) => faded(history, ctx.now).usual < forgottenBelow);
  for (const [, history] of ctx.pickups.entries())
    tallies.addDemand(history.marketId, history.cell, faded(history, ctx.now));
  for (const [, ride] of ctx.demand.entries())
    if (isBooked(ride)) tallies.addDemand(ride.marketId, cellOf(ride.pickup), { known: 1 });
  // The word that it had ended may have been lost.
  ctx.prospects.deleteWhere(({ kind, at }) => at + (kind === 'booking' ? roundEveryMs : horizonMs) < ctx.now);
  for (const [, { kind, marketId, cell, at }] of ctx.prospects.entries()) {
    if (kind === 'booking') tallies.addDemand(marketId, cell, { known: 1 });
    else if (at <= ctx.now + horizonMs) tallies.at(marketId, cell).cars++;
  }
}

function summaryOf([district, { cars, idleCars, demand }]: [string, Tally]): Avro.DistrictSummary {
  const longestIdle = idleCars.sort(
    (a, b) => a.idleSince - b.idleSince || (a.driverId < b.driverId ? -1 : 1),
  );
  return {
    district,
    cars,
    idleCars: longestIdle.slice(0, maxIdleCars).map(({ driverId, lat, lng }) => ({ driverId, lat, lng })),
    demand: [...demand.values()],
  };
}

export function summarise(_key: string, ctx: CellsContext): void {
  const tallies = new Tallies();
  if (ctx.settings.index.isRepositioningAnywhere) countCars(tallies, ctx);
  countRides(tallies, ctx);
  for (const [marketId, districts] of [...tallies.byMarket].sort(byKey)) {
    if (!ctx.settings.index.market(marketId).repositioning.enabled) continue;
    const summaries = [...districts].sort(byKey).map(summaryOf);
    for (let first = 0; first < summaries.length; first += districtsPerRecord) {
      const part = summaries.slice(first, first + districtsPerRecord);
      ctx.sendTo(topics.cellsInbox, partitionOfKey(marketId, ctx.partitions), {
        type: 'DistrictsSummed',
        marketId,
        at: ctx.now,
        districts: part,
      });
    }
  }
  if (tallies.byMarket.size + ctx.prospects.size > 0) callSummary(ctx);
}

function byKey([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}
