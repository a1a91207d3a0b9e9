import type { StreetMap } from '../../../geo/streets/street-map.js';
import { cityFor } from '../../../replay/simulator/demand/cities.js';
import { generatedScenario } from '../../../replay/simulator/demand/generated.js';
import {
  instantIn,
  recordedScenario,
  type ZonedScenario,
  zoneNamed,
} from '../../../replay/simulator/demand/recorded.js';
import { openSortedTrips } from '../../../replay/simulator/trips/sorted-trips.js';
import { type FileTime, instantMs } from '../../../replay/simulator/trips/times.js';
import type { RowCounts } from '../../../replay/simulator/trips/trip.js';
import type { Settings } from '../../../schemas/settings.js';
import { tripFileOptions } from '../../trip-options.js';
import type { SimulateFlags } from './flags.js';

export interface LoadedScenario {
  readonly scenario: ZonedScenario;
  /** For generated demand, `trips` is only the number to be expected. */
  readonly counts: Pick<RowCounts, 'trips' | 'skipped'>;
  close(): void;
}

/** A fixed Monday morning, since the same seed must give the same output on any day. */
const defaultStart: FileTime = { clockMs: Date.UTC(2025, 0, 6, 8), utcOffsetMinutes: null };
const requestsPerDriverHour = 4;
const hourMs = 3_600_000;

export async function openDemand(
  flags: SimulateFlags,
  settings: Settings,
  maps: readonly StreetMap[],
): Promise<LoadedScenario> {
  const { drivers, seed } = flags;
  const fileOptions = tripFileOptions(flags);
  if (flags.trips !== undefined) {
    const trips = await openSortedTrips(flags.trips, fileOptions);
    const scenario = recordedScenario(trips, { drivers, seed, settings });
    return { scenario, counts: trips.counts, close: () => trips.close() };
  }
  const city = cityFor(settings, maps);
  const instantOf = (time: FileTime): number =>
    time.utcOffsetMinutes === null ? instantIn(zoneNamed(city.timeZone), time.clockMs) : instantMs(time);
  const startMs = instantOf(flags.from ?? defaultStart);
  const endMs = flags.to ? instantOf(flags.to) : startMs + (flags.hours ?? 1) * hourMs;
  const requestsPerHour = flags.requestsPerHour ?? requestsPerDriverHour * Math.max(1, drivers);
  return {
    scenario: generatedScenario({ city, seed, drivers, requestsPerHour, startMs, endMs }),
    counts: { trips: (requestsPerHour * (endMs - startMs)) / hourMs, skipped: {} },
    close: () => undefined,
  };
}
