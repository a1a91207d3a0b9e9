import { cellCenter, cellOf, parentCell, spreadMeters, surgeResolution } from '../../geo/cells.js';
import { multiplierFor, type SurgeRules } from '../../schemas/matching-settings.js';
import { topics } from '../../schemas/topics.js';
import type { Demand, SurgeSample } from '../../schemas/types.generated.js';
import type { MemoryStore } from '../../streams/types.js';
import type { CellsContext, SamplesBySurgeCell } from './stores.js';

/** The weight of the newest ratio in an EWMA that spans three windows: 2 / (3 + 1). */
const smoothing = 0.5;
const idleWindows = 5;
const freshSlides = 3;

/**
 * A ride counts from when it began to search, so no later attempt can count it again. Only the owner of
 * a cell hears of its requests, so only the owner keeps its surge, whatever halo copies others hold.
 */
export function countRequest({ rideId, marketId, pickup, waitingSince }: Demand, ctx: CellsContext): void {
  const { surge: rules, zones } = ctx.settings.index.market(marketId);
  const isOff = rules.maxMultiplier === 1 && zones.every(({ surge }) => (surge?.maxMultiplier ?? 1) === 1);
  if (isOff || waitingSince < windowStart(rules, ctx) || ctx.requests.get(rideId)) return;
  const cell = cellOf(pickup);
  const surgeCell = parentCell(cell, surgeResolution);
  ctx.requests.put(rideId, { cell, seenAt: waitingSince });
  if (ctx.surge.get(surgeCell)) return;
  ctx.surge.put(surgeCell, { marketId, smoothedRatio: 1, demand: 0, lastRequestAt: ctx.now });
  scheduleSlide(surgeCell, rules, ctx);
}

export function slideWindow(cell: string, ctx: CellsContext): void {
  const before = ctx.surge.get(cell);
  if (!before) return;
  const { marketId } = before;
  const rules = ctx.settings.index.market(marketId).surge;
  const since = windowStart(rules, ctx);
  let { lastRequestAt } = before;
  for (const rideId of ctx.requests.index.keysIn(cell).sort()) {
    const seenAt = ctx.requests.get(rideId)?.seenAt ?? 0;
    lastRequestAt = Math.max(lastRequestAt, seenAt);
    if (seenAt < since) ctx.requests.delete(rideId);
  }

  const demand = countSince(ctx.requests, cell, since);
  // An idle cell says once that it is calm, and then keeps quiet.
  if (demand > 0 || before.demand > 0) {
    const supply = countCarsSince(cell, since, ctx) + countSince(ctx.departed, cell, since);
    const ratio = demand / Math.max(supply, 1);
    const smoothedRatio = demand === 0 ? 1 : smoothing * ratio + (1 - smoothing) * before.smoothedRatio;
    const shortage = ratio > 1 ? Math.max(1, smoothedRatio) : 1;
    const multiplier = multiplierFor(shortage, rules);
    ctx.surge.put(cell, { marketId, smoothedRatio, demand, lastRequestAt });
    // The clock outlives a cell's state, as a counter would not, and no two slides share an instant.
    const version = ctx.now;
    const expiresAt = ctx.now + freshSlides * rules.slideSeconds * 1000;
    const reading = { cell, version, marketId, multiplier, supply, demand, shortage, expiresAt };
    ctx.send(topics.surgeOutputs, { type: 'SurgeEvent', id: `${cell}-${version}`, at: ctx.now, ...reading });
  }

  if (ctx.now - lastRequestAt >= idleWindows * rules.windowSeconds * 1000) ctx.surge.delete(cell);
  else scheduleSlide(cell, rules, ctx);
}

function countSince(
  store: Pick<MemoryStore<SurgeSample, SamplesBySurgeCell>, 'get' | 'index'>,
  cell: string,
  since: number,
): number {
  return store.index.keysIn(cell).filter((key) => (store.get(key)?.seenAt ?? 0) >= since).length;
}

function countCarsSince(cell: string, since: number, ctx: CellsContext): number {
  const counts = (car: SurgeSample): boolean =>
    car.seenAt >= since && parentCell(car.cell, surgeResolution) === cell;
  return ctx.cars.index.places.nearest(cellCenter(cell), Infinity, spreadMeters(surgeResolution), counts)
    .length;
}

function windowStart(rules: SurgeRules, ctx: CellsContext): number {
  return ctx.now - rules.windowSeconds * 1000;
}

/** On whole multiples of the slide, so that one tick serves every cell. */
function scheduleSlide(cell: string, rules: SurgeRules, ctx: CellsContext): void {
  const slideMs = rules.slideSeconds * 1000;
  ctx.schedule('slide', cell, (Math.floor(ctx.now / slideMs) + 1) * slideMs);
}
