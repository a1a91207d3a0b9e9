// An available car is shown to every partition of `cells` that owns ground within the pickup radius,
// so that a shard's border never changes who is nearest.
import { cellOf, shardsWithin } from '../../geo/cells.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { topics } from '../../schemas/topics.js';
import type { Car, DriverRecord, Ticket, TrackedPosition } from '../../schemas/types.generated.js';
import { openHandover } from './finish.js';
import { courseOf } from './moves.js';
import type { DriverContext } from './state.js';

type CellTrack = Omit<TrackedPosition, 'halo' | 'haloMeters'>;

const nowhere: readonly number[] = [];

/** `shardsWithin` repeats its arrays, which spares hashing each shard for each heartbeat. */
const ownersByShards = new WeakMap<readonly string[], { partitions: number; owners: readonly number[] }>();

function haloOf(cell: string, ctx: DriverContext): readonly number[] {
  const { widestPickupMeters, shardResolution } = ctx.settings.index;
  const { partitions } = ctx;
  const shards = shardsWithin(cell, widestPickupMeters, shardResolution);
  const known = ownersByShards.get(shards);
  if (known?.partitions === partitions) return known.owners;
  const owners = [...new Set(shards.map((shard) => partitionOfKey(shard, partitions)))].sort((a, b) => a - b);
  ownersByShards.set(shards, { partitions, owners });
  return owners;
}

/** A queued car is also shown wherever a pickup at its rank could go, however far its waiting area is. */
function withRank(halo: readonly number[], { zoneId }: Ticket, ctx: DriverContext): readonly number[] {
  const { ranks } = ctx.settings.index;
  const rank = ranks.get(zoneId);
  const owners = rank ? ranks.ownersOf(rank, ctx.partitions) : nowhere;
  if (owners.every((partition) => halo.includes(partition))) return halo;
  return [...new Set([...halo, ...owners])].sort((a, b) => a - b);
}

/** A car that is finishing a ride is shown at its drop-off. */
function carOf(
  driver: DriverRecord | undefined,
  { track, cell, spot, otherSpot }: CellTrack,
  ctx: DriverContext,
): Car | null {
  const handover = driver?.lock ? openHandover(driver, ctx) : null;
  if (!driver || (driver.status !== 'available' && !handover)) return null;
  if (ctx.now - track.seenAtMs > ctx.settings.index.longestPositionTtlMs) return null;
  const { vehicle, acceptanceRate, idleSince, ticket } = driver;
  const car = {
    lat: track.lat,
    lng: track.lng,
    cell,
    seenAt: track.seenAtMs,
    vehicle,
    acceptanceRate,
    idleSince,
    ticket,
    spot,
    otherSpot,
    freeAt: null,
    course: courseOf(driver, track, ctx),
  };
  if (!handover) return car;
  const { place, at } = handover;
  const atDropoff = { lat: place.lat, lng: place.lng, cell: cellOf(place), spot: null, otherSpot: null };
  return { ...car, ...atDropoff, idleSince: at, ticket: null, freeAt: at };
}

export function sendSupply(partition: number, driverId: string, car: Car | null, ctx: DriverContext): void {
  ctx.sendFramed(topics.cellsInbox, partition, 'SupplyFrame', { driverId, car });
}

/** Stores the car's place, shows the car where it belongs, and takes it back from everywhere else. */
export function advertise(
  driverId: string,
  driver: DriverRecord | undefined,
  place: CellTrack,
  before: TrackedPosition | undefined,
  ctx: DriverContext,
): void {
  const { track, cell, spot, otherSpot, doubt } = place;
  const car = carOf(driver, place, ctx);
  // Only a halo around the car's own cell can serve again.
  const haloMeters = car?.freeAt === null ? ctx.settings.index.widestPickupMeters : 0;
  const isSameHalo = haloMeters > 0 && before?.cell === cell && before.haloMeters === haloMeters;
  const around = isSameHalo ? before.halo : car ? haloOf(car.cell, ctx) : nowhere;
  const halo = car?.ticket ? withRank(around, car.ticket, ctx) : around;
  if (before && before.halo !== halo) {
    for (const partition of before.halo)
      if (!halo.includes(partition)) sendSupply(partition, driverId, null, ctx);
  }
  for (const partition of halo) sendSupply(partition, driverId, car, ctx);
  ctx.positions.put(driverId, { track, cell, halo, haloMeters, spot, otherSpot, doubt });
}
