import { cellCenter, surgeCellOf, surgeCellsWithin } from '../../../geo/cells.js';
import { distanceMeters, type Point } from '../../../geo/distance.js';
import { storedValues } from '../../../schemas/stored.js';
import type { Driver, DriverPosition } from '../../../schemas/types.generated.js';
import { addTo, inSlices, mapBounded } from '../batches.js';
import type { LiveEvent, NearbyQuery } from '../views.js';
import { driverWith, idsAfter, liveForMs, positionOf, positionRank, positionSources } from './projection.js';
import { maxScriptPairs, type RedisClient } from './redis-connection.js';
import { numberWidth, revisionStamp, StampedHash, stampOf } from './redis-hash.js';

const shards = 16;
const firstSearchMeters = 150;
/** Beyond this it is cheaper to list the cells that hold a driver than the cells in reach. */
const maxWalkMeters = 12_000;
/** No ground of a resolution-7 cell is farther from its centre. */
const cellReachMeters = 2000;
const cellsAtOnce = 200;
const minDriversAtOnce = 100;

interface RankedPosition {
  readonly rank: number;
  readonly position: DriverPosition | null;
}

interface NearbyDriver {
  readonly id: string;
  readonly position: DriverPosition;
  readonly meters: number;
}

/*
 * drivers:<shard>     hash    driver -> revision, Driver as JSON
 * positions:<shard>   hash    driver -> rank, [lat, lng, at, heading if known]
 * cell:<cell>         zset    the drivers seen in a resolution-7 cell in the last hour, by time
 * cells               zset    those cells, by time
 * queued              set     the drivers whose state has a rank
 *
 * A cell only suggests drivers and their position decides, so a move needs no removal.
 * An erased driver leaves stamps with nothing after them.
 */
export class RedisDrivers {
  private readonly states: StampedHash;
  private readonly positions: StampedHash;

  constructor(private readonly client: RedisClient) {
    this.states = new StampedHash(client, 'drivers', 2 * numberWidth, shards);
    this.positions = new StampedHash(client, 'positions', numberWidth, shards);
  }

  async apply(events: readonly LiveEvent[]): Promise<void> {
    const states = new Map<string, string>();
    const queuedStates = new Set<string>();
    const moves = new Map<string, RankedPosition>();
    const move = (id: string, rank: number, position: DriverPosition | null): void => {
      if (rank >= (moves.get(id)?.rank ?? rank)) moves.set(id, { rank, position });
    };
    for (const event of events) {
      if (event.type === 'HeartbeatEvent') {
        const position = positionOf(event);
        if (position) move(event.driverId, positionRank(position.at, positionSources.heartbeat), position);
      } else if (event.type === 'DriverEvent') {
        const { id, version, position } = event.driver;
        const state =
          revisionStamp({ at: event.at, version }) + JSON.stringify({ ...event.driver, position: null });
        this.states.keepNewest(states, id, state);
        if (event.driver.rank) queuedStates.add(state);
        if (position) move(id, positionRank(position.at, positionSources.statusChange), position);
      } else if (event.type === 'Erasure' && event.role === 'driver') {
        this.states.keepNewest(
          states,
          event.id,
          revisionStamp({ at: event.erasedAt, version: Number.MAX_SAFE_INTEGER }),
        );
        move(event.id, positionRank(event.erasedAt, positionSources.erasure), null);
      }
    }
    await Promise.all([this.putStates(states, queuedStates), this.putMoves(moves)]);
  }

  async get(id: string): Promise<Driver | null> {
    return (await this.known([id]))[0] ?? null;
  }

  async page(afterId: string, limit: number): Promise<Driver[]> {
    const ids = new Set((await Promise.all([this.states.fields(), this.positions.fields()])).flat());
    const page: Driver[] = [];
    for (const slice of inSlices(idsAfter(ids, afterId), Math.max(limit, minDriversAtOnce))) {
      if (page.push(...(await this.known(slice))) >= limit) break;
    }
    return page.slice(0, limit);
  }

  async queued(): Promise<Driver[]> {
    return (await this.known(await this.client.smembers('queued'))).filter(({ rank }) => rank);
  }

  /** Widens the circle until enough drivers pass, and reads the state only of those whose turn has come. */
  async near({ near, radiusMeters, seenSinceMs, limit, where }: NearbyQuery): Promise<Driver[]> {
    const found: Driver[] = [];
    const visited = { cells: new Set<string>(), drivers: new Set<string>() };
    let waiting: NearbyDriver[] = [];
    for (let reach = firstSearchMeters; found.length < limit; reach *= 4) {
      const meters = reach > maxWalkMeters ? radiusMeters : Math.min(reach, radiusMeters);
      const cells = firstTimers(await this.cellsWithin(near, meters, seenSinceMs), visited.cells);
      const members = await mapBounded(cells, cellsAtOnce, (cell) =>
        this.client.zrangebyscore(`cell:${cell}`, seenSinceMs, '+inf'),
      );
      for (const [id, text] of await this.positions.get(firstTimers(members.flat(), visited.drivers))) {
        const position = parsePosition(text);
        if (position.at >= seenSinceMs)
          waiting.push({ id, position, meters: distanceMeters(near, position) });
      }
      const due = waiting
        .filter((each) => each.meters <= meters)
        .sort((a, b) => a.meters - b.meters || (a.id < b.id ? -1 : 1));
      waiting = waiting.filter((each) => each.meters > meters);
      for (
        let from = 0, size = Math.max(limit, 8);
        from < due.length && found.length < limit;
        from += size, size *= 2
      ) {
        const slice = due.slice(from, from + size);
        const states = await this.states.get(slice.map(({ id }) => id));
        for (const { id, position } of slice) {
          const driver = driverWith(id, parseState(states.get(id)), position) as Driver;
          if (!where || where(driver)) found.push(driver);
        }
      }
      if (meters >= radiusMeters) break;
    }
    return found.slice(0, limit);
  }

  private async known(ids: readonly string[]): Promise<Driver[]> {
    const [states, positions] = await Promise.all([this.states.get(ids), this.positions.get(ids)]);
    return ids.flatMap((id) => {
      const position = positions.get(id);
      return driverWith(id, parseState(states.get(id)), position ? parsePosition(position) : null) ?? [];
    });
  }

  private async cellsWithin(point: Point, meters: number, seenSinceMs: number): Promise<string[]> {
    if (meters <= maxWalkMeters) return surgeCellsWithin(point, meters);
    const occupied = await this.client.zrangebyscore('cells', seenSinceMs, '+inf');
    return occupied.filter((cell) => distanceMeters(point, cellCenter(cell)) <= meters + cellReachMeters);
  }

  private async putStates(
    states: ReadonlyMap<string, string>,
    queuedStates: ReadonlySet<string>,
  ): Promise<void> {
    const stale = await this.states.put(states);
    const [joined, left]: [string[], string[]] = [[], []];
    for (const [id, state] of states) if (!stale.has(id)) (queuedStates.has(state) ? joined : left).push(id);
    await Promise.all([
      ...inSlices(joined, maxScriptPairs).map((ids) => this.client.sadd('queued', ids)),
      ...inSlices(left, maxScriptPairs).map((ids) => this.client.srem('queued', ids)),
    ]);
  }

  private async putMoves(moves: ReadonlyMap<string, RankedPosition>): Promise<void> {
    if (moves.size === 0) return;
    const values = new Map<string, string>();
    for (const [id, { rank, position }] of moves) {
      values.set(id, stampOf(rank) + (position ? positionText(position) : ''));
    }
    const stale = await this.positions.put(values);
    const byCell = new Map<string, string[]>();
    const erased: string[] = [];
    let [oldestMs, newestMs] = [Infinity, 0];
    for (const [id, { position }] of moves) {
      if (stale.has(id)) continue;
      if (position) {
        addTo(byCell, surgeCellOf(position), String(position.at), id);
        oldestMs = Math.min(oldestMs, position.at);
        newestMs = Math.max(newestMs, position.at);
      } else erased.push(id);
    }
    const put = (key: string, pairs: string[]): Promise<unknown>[] =>
      inSlices(pairs, 2 * maxScriptPairs).map((slice) =>
        this.client.putMembers(key, oldestMs - liveForMs, liveForMs, JSON.stringify(['GT', ...slice])),
      );
    await Promise.all([
      ...[...byCell].flatMap(([cell, pairs]) => put(`cell:${cell}`, pairs)),
      ...put(
        'cells',
        [...byCell.keys()].flatMap((cell) => [String(newestMs), cell]),
      ),
    ]);
    if (erased.length === 0) return;
    const cells = await this.client.zrangebyscore('cells', '-inf', '+inf');
    await mapBounded(cells, cellsAtOnce, (cell) => this.client.zrem(`cell:${cell}`, erased));
  }
}

function firstTimers(items: readonly string[], seen: Set<string>): string[] {
  return items.filter((item) => !seen.has(item) && seen.add(item));
}

function parseState(text: string | undefined): Driver | null {
  return text === undefined ? null : storedValues.live.driver.parse(text);
}

function positionText({ lat, lng, at, heading }: DriverPosition): string {
  return JSON.stringify(heading === null ? [lat, lng, at] : [lat, lng, at, heading]);
}

function parsePosition(text: string): DriverPosition {
  const [lat, lng, at, heading = null] = storedValues.live.position.parse(text);
  return { lat, lng, at, heading };
}
