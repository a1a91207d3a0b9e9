import type { Ride } from '../../../client/index.js';

export interface TrendPoint {
  readonly atMs: number;
  readonly value: number;
}

export const chartSpanMs = 15 * 60_000;
export const meanWindowMs = 5 * 60_000;
const stepMs = 5000;

/** A booking waits for its time and a street hail for nothing, so neither says how well dispatch is doing. */
function isOnDemand({ pickupAt, searchStartedAt }: Ride): boolean {
  return pickupAt === null && searchStartedAt !== null;
}

/** 1 when a ride got its driver, and 0 when it ended without one. */
export function servedOutcomes(rides: readonly Ride[]): TrendPoint[] {
  return rides.filter(isOnDemand).flatMap(({ matchedAt, endedAt }) => {
    const at = matchedAt ?? endedAt;
    return at === null ? [] : { atMs: Date.parse(at), value: matchedAt === null ? 0 : 1 };
  });
}

/** The seconds from the request until the car was there. */
export function waits(rides: readonly Ride[]): TrendPoint[] {
  return rides.filter(isOnDemand).flatMap(({ requestedAt, arrivedAt, startedAt }) => {
    const at = arrivedAt ?? startedAt;
    return at === null
      ? []
      : { atMs: Date.parse(at), value: (Date.parse(at) - Date.parse(requestedAt)) / 1000 };
  });
}

/** The mean of the window before each step of the chart. A step whose window is empty is left out. */
export function movingMean(events: readonly TrendPoint[], nowMs: number): TrendPoint[] {
  const sorted = events.toSorted((a, b) => a.atMs - b.atMs);
  const means: TrendPoint[] = [];
  let [first, next, sum] = [0, 0, 0];
  for (let atMs = nowMs - chartSpanMs; atMs <= nowMs; atMs += stepMs) {
    while ((sorted[next]?.atMs ?? Infinity) <= atMs) sum += sorted[next++]?.value ?? 0;
    while ((sorted[first]?.atMs ?? Infinity) <= atMs - meanWindowMs) sum -= sorted[first++]?.value ?? 0;
    if (next > first) means.push({ atMs, value: sum / (next - first) });
  }
  return means;
}
