// Ranks' queues. A car's ticket travels with it, so a queue is only a sort and needs no owner.
import { zonesAt } from '../../geo/areas.js';
import { distanceMeters } from '../../geo/distance.js';
import type { Neighbour } from '../../geo/nearest-index.js';
import { noAttempt } from '../../schemas/entities.js';
import type { Market } from '../../schemas/settings.js';
import { byTurn, type InQueue } from '../../schemas/turns.js';
import type { Car, Demand } from '../../schemas/types.generated.js';
import { listCandidate, obstacleTo, type Seeker } from './candidates.js';
import type { RoundTimes } from './round-times.js';
import type { CellsContext } from './stores.js';

/** Long enough for every phone to have reported once. */
const gatheringMs = 5000;
const listedCars = 4;

interface QueuedCar extends InQueue {
  readonly car: Car;
}

/** The queues as they stand. It must not outlive a change of the cars. */
export class Queues {
  private readonly sorted = new Map<string, QueuedCar[]>();

  constructor(
    private readonly market: Market,
    private readonly ctx: CellsContext,
  ) {}

  /** Those of the ranks whose zones hold the pickup. */
  zonesOf({ pickup }: Demand): string[] {
    const ranks = this.market.zones.filter(({ rank }) => rank);
    return zonesAt(ranks, pickup);
  }

  /** Head first. Where zones overlap, their queues are served as one. */
  carsIn(zoneIds: readonly string[]): QueuedCar[] {
    const { cars } = this.ctx;
    let queue = this.sorted.get(zoneIds.join());
    if (!queue) {
      queue = zoneIds
        .flatMap((zoneId) => [...(cars.index.queues.get(zoneId) ?? [])])
        .map((id) => {
          const car = cars.get(id) as Car;
          return { id, car, turn: car.ticket?.turn ?? '' };
        });
      this.sorted.set(zoneIds.join(), queue.sort(byTurn));
    }
    return queue;
  }

  /** The first few of these that could be offered the ride. */
  ableAmong(
    queue: readonly QueuedCar[],
    ride: Demand,
    taken: ReadonlySet<string>,
    reachMeters = Infinity,
  ): Neighbour<Car>[] {
    const able: Neighbour<Car>[] = [];
    for (const { id, car } of queue) {
      if (taken.has(id) || !this.isAble(ride, id, car)) continue;
      const meters = distanceMeters(ride.pickup, car);
      if (meters <= reachMeters && able.push({ id, value: car, meters }) === listedCars) break;
    }
    return able;
  }

  isAble(ride: Demand, driverId: string, car: Car): boolean {
    return !obstacleTo(ride, driverId, car, this.market, this.ctx) && !ride.secondChances.includes(driverId);
  }
}

/** Gives each pickup in a rank's zone the first suitable car of its queue, however far away that is. */
export function serveFromQueues(seekers: readonly Seeker[], queues: Queues, times: RoundTimes): void {
  const taken = new Set<string>();
  for (const seeker of seekers) {
    const { ride } = seeker;
    const able = times.timeAll(ride, queues.ableAmong(queues.carsIn(queues.zonesOf(ride)), ride, taken));
    if (!able[0]) continue;
    seeker.candidates = able;
    seeker.choice = able[0];
    taken.add(able[0].id);
  }
}

/** Rides that no other car can serve draw on the nearest queue. Its last car goes, which has the least to lose. */
export function drawFromQueues(
  seekers: readonly Seeker[],
  queues: Queues,
  times: RoundTimes,
  market: Market,
  ctx: CellsContext,
): void {
  const { maxPickupMeters } = market.matching;
  const taken = new Set(seekers.flatMap(({ choice }) => choice?.id ?? []));
  for (const seeker of seekers.filter(({ choice }) => !choice)) {
    const { ride } = seeker;
    const nearest = (accepts: (car: Car, id: string) => boolean): Neighbour<Car> | undefined =>
      ctx.cars.index.places.nearest(ride.pickup, 1, maxPickupMeters, accepts)[0];
    const ticket = nearest((car, id) => car.ticket !== null && !taken.has(id) && queues.isAble(ride, id, car))
      ?.value.ticket;
    // A car that only waits for a rival task's rider will be free to go in a moment.
    const isAboutToBeFree = (car: Car, id: string): boolean =>
      ctx.holds.get(id)?.attempt === noAttempt && obstacleTo(ride, id, car, market, ctx) === 'held';
    if (!ticket || nearest(isAboutToBeFree)) continue;
    const able = queues.ableAmong(queues.carsIn([ticket.zoneId]).toReversed(), ride, taken, maxPickupMeters);
    const [last] = times.timeAll(ride, able.slice(0, 1));
    if (!last) continue;
    seeker.choice = listCandidate(last, seeker);
    taken.add(last.id);
  }
}

/** After an outage every position is stale, and the first phone to report would jump the queue. */
export function watchForOutage(ctx: CellsContext): void {
  const heardAt = ctx.queuesHeardAt.get('');
  if (heardAt !== undefined && ctx.now - heardAt > ctx.settings.index.longestPositionTtlMs)
    ctx.schedule('queuesGathered', '', ctx.now + gatheringMs);
  if (ctx.cars.index.queues.size === 0) ctx.queuesHeardAt.delete('');
  else if (heardAt !== ctx.now) ctx.queuesHeardAt.put('', ctx.now);
}

export function areQueuesGathering(ctx: CellsContext): boolean {
  return ctx.deadline('queuesGathered', '') !== undefined;
}
