import { distanceMeters, type Point } from '../../../geo/distance.js';

export type RouterName = 'google' | 'osrm' | 'straight-line';
export type OutsideRouterName = Exclude<RouterName, 'straight-line'>;

export interface Route {
  readonly routing: RouterName;
  readonly seconds: number;
  readonly meters: number;
}

export interface OutsideRouter {
  readonly name: OutsideRouterName;
  /** How long one of its answers stays true. */
  readonly cacheMs: number;
  /** Undefined when it works but knows no way between the points. Throws when it does not work. */
  route(from: Point, to: Point, signal: AbortSignal): Promise<Route | undefined>;
}

/** How far a router may move a point to put it on a road. */
export const maxSnapMeters = 300;

const detourFactor = 1.3;
const cityMetersPerSecond = 18 / 3.6;
const maxMetersPerSecond = 200 / 3.6;
const minMetersPerSecond = 1 / 3.6;
const maxAnswerBytes = 1 << 20;

/** The last resort, which always answers. ETA models are residuals of it: changing it changes their format. */
export function straightLineRoute(from: Point, to: Point): Route {
  const meters = distanceMeters(from, to) * detourFactor;
  return { routing: 'straight-line', meters, seconds: meters / cityMetersPerSecond };
}

/** Whether a car could have driven this. A point off the map can give a successful answer of 0 s. */
export function isPlausible({ seconds, meters }: Route, from: Point, to: Point): boolean {
  const straightMeters = distanceMeters(from, to);
  const shortestMeters = Math.max(straightMeters - 2 * maxSnapMeters, straightMeters / 2 - 25, 0);
  return (
    meters >= shortestMeters &&
    meters <= 20 * straightMeters + 100_000 &&
    seconds >= Math.max(0, meters / maxMetersPerSecond - 1) &&
    seconds <= meters / minMetersPerSecond + 600
  );
}

/** Errors name the status alone, because a router's own words may quote the coordinates. */
export async function fetchJson(url: string, init: RequestInit): Promise<{ status: number; body: unknown }> {
  // A redirect would carry the API key to another host.
  const response = await fetch(url, { ...init, redirect: 'error' });
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > maxAnswerBytes) throw new Error('answered with over 1 MiB');
    chunks.push(chunk);
  }
  try {
    return { status: response.status, body: JSON.parse(Buffer.concat(chunks).toString()) };
  } catch {
    throw new Error(`answered ${response.status} without JSON`);
  }
}
