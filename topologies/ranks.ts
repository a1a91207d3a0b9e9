// Where the ranks lie. `drivers` says who is in a queue, and `cells` who is served from it.
import { type Area, areaContains, boxesOf, type Circle, circleAround } from '../geo/areas.js';
import { cellOf, shardsWithin } from '../geo/cells.js';
import type { Point } from '../geo/distance.js';
import { partitionOfKey } from '../schemas/partitioning.js';
import { rankZonesOf, type Settings } from '../schemas/settings.js';

const defaultGraceSeconds = 120;
/** Radii are rounded up to this, since `shardsWithin` remembers only a few. */
const radiusStepMeters = 2000;

export interface Rank {
  readonly zoneId: string;
  readonly area: Area;
  readonly waitingArea: Area;
  readonly graceMs: number;
  /** Holds every pickup that it serves. */
  readonly reach: Circle;
}

export class Ranks {
  private readonly byZone = new Map<string, Rank>();
  /** South, north, west and east of each polygon of the waiting areas, which most heartbeats get no further than. */
  private readonly boxes: Float64Array;
  private readonly rankByBox: readonly Rank[];
  private readonly owners = new Map<Rank, readonly number[]>();

  constructor(
    settings: Settings,
    private readonly shardResolution: number,
  ) {
    for (const { id, area, rank = {} } of rankZonesOf(settings)) {
      const { waitingArea = area, graceSeconds = defaultGraceSeconds } = rank;
      const graceMs = Math.round(graceSeconds * 1000);
      this.byZone.set(id, { zoneId: id, area, waitingArea, graceMs, reach: circleAround(area) });
    }
    const boxes = [...this.byZone.values()].flatMap((rank) =>
      boxesOf(rank.waitingArea).map((box) => ({ rank, box })),
    );
    this.boxes = Float64Array.from(boxes.flatMap(({ box }) => [box.south, box.north, box.west, box.east]));
    this.rankByBox = boxes.map(({ rank }) => rank);
  }

  get isEmpty(): boolean {
    return this.byZone.size === 0;
  }

  get(zoneId: string): Rank | undefined {
    return this.byZone.get(zoneId);
  }

  /** The first whose waiting area holds the point. */
  waitingAt(point: Point): Rank | undefined {
    const { boxes } = this;
    const { lat, lng } = point;
    for (let at = 0; at < boxes.length; at += 4) {
      if (lat < (boxes[at] as number) || lat > (boxes[at + 1] as number)) continue;
      const west = boxes[at + 2] as number;
      if (lng - 360 * Math.floor((lng - west) / 360) > (boxes[at + 3] as number)) continue;
      const rank = this.rankByBox[at / 4] as Rank;
      if (areaContains(rank.waitingArea, point)) return rank;
    }
    return undefined;
  }

  /** The partitions of `cells` that a pickup in its zone could go to. */
  ownersOf(rank: Rank, partitions: number): readonly number[] {
    let owners = this.owners.get(rank);
    if (!owners) {
      const { center, radiusMeters } = rank.reach;
      const radius = radiusStepMeters * Math.ceil(radiusMeters / radiusStepMeters);
      const shards = shardsWithin(cellOf(center), radius, this.shardResolution);
      this.owners.set(
        rank,
        (owners = [...new Set(shards.map((shard) => partitionOfKey(shard, partitions)))]),
      );
    }
    return owners;
  }
}
