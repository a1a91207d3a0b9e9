import { straightLineRoute } from '../../../api/quotes/routing/router.js';
import type { Point } from '../../../geo/distance.js';
import { Random } from '../random.js';
import { type PlannedRequest, shiftsAt } from '../world/scenario.js';
import { type City, placeNear } from './cities.js';
import { type ZonedScenario, zoneNamed } from './recorded.js';

export interface DemandOptions {
  readonly city: City;
  readonly seed: string;
  readonly drivers: number;
  readonly requestsPerHour: number;
  readonly startMs: number;
  /** May be Infinity. */
  readonly endMs: number;
  /** Riders who all ask at the very start. One by default. */
  readonly openingRequests?: number;
  /** Crowds that leave one place together, on top of the steady demand. The first comes at the start. */
  readonly crowds?: { readonly everyMs: number; readonly lastMs: number; readonly size: number };
}

const hubSpreadMeters = 900;
const crowdSpreadMeters = 200;
const tripSpreadMeters = 1500;
const minTripSeconds = 60;

/** Requests that arrive at random around a city's hubs, and a fleet that starts in the same places. */
export function generatedScenario(options: DemandOptions): ZonedScenario {
  const { city, seed, drivers, startMs } = options;
  const random = new Random(seed, 'places');
  const places = Array.from({ length: drivers }, () =>
    placeNear(anyHub(city, random), hubSpreadMeters, city, random),
  );
  const requests = { [Symbol.iterator]: () => generateRequests(options) };
  return { zone: zoneNamed(city.timeZone), startMs, requests, shifts: shiftsAt(places, startMs) };
}

function anyHub({ hubs }: City, random: Random): Point {
  return hubs[random.below(hubs.length)] ?? hubs[0];
}

function* generateRequests(options: DemandOptions): Generator<PlannedRequest> {
  const { city, seed, requestsPerHour, startMs, endMs, crowds, openingRequests = 1 } = options;
  const random = new Random(seed, 'demand');
  const steadyPerMs = requestsPerHour / 3_600_000;
  const peakPerMs = steadyPerMs + (crowds ? crowds.size / crowds.lastMs : 0);
  let count = 0;
  // Arrivals are drawn at the peak rate, and those meant for a crowd are dropped while there is none.
  for (
    let atMs = startMs;
    atMs < endMs;
    atMs += count < openingRequests ? 0 : random.exponential(1 / peakPerMs)
  ) {
    let pickup: Point;
    if (!crowds || count < openingRequests || random.chance(steadyPerMs / peakPerMs)) {
      pickup = placeNear(anyHub(city, random), hubSpreadMeters, city, random);
    } else if ((atMs - startMs) % crowds.everyMs < crowds.lastMs) {
      const venue = city.hubs[Math.floor((atMs - startMs) / crowds.everyMs) % city.hubs.length];
      pickup = placeNear(venue ?? city.hubs[0], crowdSpreadMeters, city, random);
    } else continue;
    const dropoff = placeNear(pickup, tripSpreadMeters, city, random);
    const seconds = Math.round(straightLineRoute(pickup, dropoff).seconds * (0.7 + 0.6 * random.next()));
    const durationSeconds = Math.max(minTripSeconds, seconds);
    yield { id: `rider-${++count}`, atMs: Math.round(atMs), pickup, dropoff, durationSeconds };
  }
}
