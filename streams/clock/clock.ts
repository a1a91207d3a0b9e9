/** What a process knows of the log's time. */
export interface Clock {
  /** The time by which tasks decide, in epoch milliseconds. It never goes back and never stops. */
  readonly now: () => number;
  /** What a record appended now would be stamped. It differs from `now` only on brokers whose clocks stepped. */
  readonly stampNow: () => number;
}

/** Two clocks that are this close agree. */
export const clockToleranceMs = 2000;

/** For a part that runs by itself, on a log that the wall clock stamps. */
export const wallClock: Clock = { now: () => Date.now(), stampNow: () => Date.now() };
