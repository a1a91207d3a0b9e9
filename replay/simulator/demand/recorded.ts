import { DateTime, FixedOffsetZone, IANAZone, type Zone } from 'luxon';
import { findMarket } from '../../../geo/areas.js';
import type { Point } from '../../../geo/distance.js';
import { marketsOf, type Settings } from '../../../schemas/settings.js';
import { Random } from '../random.js';
import type { SortedTrips } from '../trips/sorted-trips.js';
import type { Trip } from '../trips/trip.js';
import { type PlannedRequest, type Scenario, shiftsAt } from '../world/scenario.js';

/** A scenario, with the zone in which its times are written and printed. */
export interface ZonedScenario extends Scenario {
  readonly zone: Zone;
}

export function zoneNamed(name: string): Zone {
  return name === 'UTC' ? FixedOffsetZone.utcInstance : IANAZone.create(name);
}

/** The instant at which a clock in the zone shows this time. */
export function instantIn(zone: Zone, clockMs: number): number {
  return DateTime.fromMillis(clockMs, { zone: 'utc' }).setZone(zone, { keepLocalTime: true }).toMillis();
}

/** Each trip becomes a request, and cars start at pickup points drawn by the seed. */
export function recordedScenario(
  trips: SortedTrips,
  {
    drivers,
    seed,
    settings,
  }: { readonly drivers: number; readonly seed: string; readonly settings: Settings },
): ZonedScenario {
  const zone = zoneOf(trips, settings);
  function* requests(): Generator<PlannedRequest> {
    let count = 0;
    for (const { startMs, utcOffsetMinutes, pickup, dropoff, durationSeconds } of trips) {
      const atMs = utcOffsetMinutes === null ? instantIn(zone, startMs) : startMs;
      yield { id: `rider-${++count}`, atMs, pickup, dropoff, durationSeconds };
    }
  }
  const [first] = requests();
  const startMs = first?.atMs ?? 0;
  const places = drawPickups(trips, drivers, new Random(seed, 'places'));
  return { zone, startMs, requests: { [Symbol.iterator]: requests }, shifts: shiftsAt(places, startMs) };
}

/** A file has one clock: the offset that it writes, or else that of the first market that it touches. */
function zoneOf(trips: Iterable<Trip>, settings: Settings): Zone {
  for (const { pickup, utcOffsetMinutes } of trips) {
    if (utcOffsetMinutes !== null) return FixedOffsetZone.instance(utcOffsetMinutes);
    const market = findMarket(marketsOf(settings), pickup);
    if (market) return zoneNamed(market.timeZone);
  }
  return zoneNamed(settings.timeZone);
}

function drawPickups(trips: SortedTrips, count: number, random: Random): Point[] {
  const drawn = Array.from({ length: count }, () => random.below(trips.counts.trips));
  const wanted = new Set(drawn);
  const pickups = new Map<number, Point>();
  let index = 0;
  for (const { pickup } of trips) {
    if (wanted.has(index)) pickups.set(index, pickup);
    index++;
  }
  return drawn.flatMap((at) => pickups.get(at) ?? []);
}
