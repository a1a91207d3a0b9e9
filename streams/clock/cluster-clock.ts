import { type Clock, clockToleranceMs } from './clock.js';
import type { MachineClocks } from './machine.js';
import { TimeFollower } from './time-follower.js';

/** A record that this process appended and has just read back. */
export interface ProbeEcho {
  readonly partition: number;
  readonly stampMs: number;
  /** On the steady clock. */
  readonly sentAtMs: number;
}

/** A slower probe says too little about when it was stamped, so lag cannot pass for a wrong clock. */
const maxRoundTripMs = clockToleranceMs / 2;
/** A partition that has been silent for this long, while others answer, has lost its broker. */
const forgetAfterMs = 30_000;

/**
 * A cluster's time as one process knows it. It follows the brokers' stamps, and is never behind a task's clock.
 * The machine's wall clock has no say, unless the brokers' agree with it.
 */
export class ClusterClock implements Clock {
  private readonly time: TimeFollower;
  /** For each partition, its broker's clock less the steady one. */
  private readonly leaders = new Map<number, { readonly offsetMs: number; readonly heardAtMs: number }>();
  private offsets: { readonly earliestMs: number; readonly latestMs: number };

  constructor(
    private readonly machine: Pick<MachineClocks, 'wallMs' | 'steadyMs'>,
    first: ProbeEcho,
  ) {
    const steadyMs = machine.steadyMs();
    this.time = new TimeFollower(first.stampMs, steadyMs);
    this.offsets = { earliestMs: first.stampMs - steadyMs, latestMs: first.stampMs - steadyMs };
    this.hear(first);
  }

  readonly now = (): number => {
    const steadyMs = this.machine.steadyMs();
    return this.time.read(steadyMs + this.offsets.latestMs, steadyMs);
  };

  /** By the broker that is furthest behind, so that no record looks older than it is. */
  readonly stampNow = (): number => this.machine.steadyMs() + this.offsets.earliestMs;

  /** Whether any probe has been quick enough to tell the brokers' time by. */
  get isMeasured(): boolean {
    return this.leaders.size > 0;
  }

  /** Whether some broker's stamps are too far behind to move a task's clock. */
  get isAheadOfStamps(): boolean {
    return this.isMeasured && this.now() - this.stampNow() > clockToleranceMs;
  }

  /** How far ahead of `now` the broker is that differs most. Negative if it is behind. */
  brokersAheadMs(): number {
    const baseMs = this.now() - this.machine.steadyMs();
    const [least, most] = [this.offsets.earliestMs - baseMs, this.offsets.latestMs - baseMs];
    return most > -least ? most : least;
  }

  hear({ partition, stampMs, sentAtMs }: ProbeEcho): void {
    const [wallMs, heardAtMs] = [this.machine.wallMs(), this.machine.steadyMs()];
    if (heardAtMs - sentAtMs > maxRoundTripMs) return;
    const isFirst = !this.isMeasured;
    // It was stamped somewhere between its sending and now, so a guess that fits is kept.
    const guessMs = this.leaders.get(partition)?.offsetMs ?? wallMs - heardAtMs;
    const offsetMs = Math.min(Math.max(guessMs, stampMs - heardAtMs), stampMs - sentAtMs);
    this.leaders.set(partition, { offsetMs, heardAtMs });
    for (const [other, leader] of this.leaders)
      if (heardAtMs - leader.heardAtMs > forgetAfterMs) this.leaders.delete(other);
    const all = [...this.leaders.values()].map((leader) => leader.offsetMs);
    this.offsets = { earliestMs: Math.min(...all), latestMs: Math.max(...all) };
    if (isFirst) this.raiseTo(heardAtMs + offsetMs);
  }

  /** A task, here or elsewhere, has reached this time. */
  raiseTo(timeMs: number): void {
    this.now();
    this.time.raiseTo(timeMs);
  }
}
