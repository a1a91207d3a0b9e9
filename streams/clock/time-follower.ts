import { clockToleranceMs } from './clock.js';

const hourMs = 3_600_000;
/** More than this is likelier a wrong date than a correction or a time without power. */
export const plausibleLeapMs = 7 * 24 * hourMs;
export const leapHoldMs = 15 * 60_000;
export const implausibleLeapHoldMs = 6 * hourMs;
/** How much slower time runs while it waits for a reference that is behind. */
export const slowdownShare = 0.1;
/** Slowing down would take over ten days to make up more than this, so it keeps its pace instead. */
export const maxSlowdownLeadMs = 24 * hourMs;

/** How long a reference must stay this far ahead to be believed. */
export function holdMsOf(leapMs: number): number {
  return leapMs > plausibleLeapMs ? implausibleLeapHoldMs : Math.min(leapMs, leapHoldMs);
}

/**
 * A time that runs by a steady clock and is steered by a reference that may step. A leap forward is followed
 * only once it has lasted, since time cannot come back from it. A reference that is behind is waited for.
 */
export class TimeFollower {
  private leap: { readonly sizeMs: number; readonly followAtMs: number } | null = null;

  /** `witnessedMs` is asked at each new leap how much time has passed that the steady clock missed. */
  constructor(
    private timeMs: number,
    private steadyAtMs: number,
    private readonly witnessedMs: () => number = () => 0,
  ) {}

  /** How long the leap last seen has yet to last. Null if there is none. */
  get followsInMs(): number | null {
    return this.leap && this.leap.followAtMs - this.steadyAtMs;
  }

  /** Read the reference first: a pause between the two readings then cannot put the time ahead. */
  read(referenceMs: number, steadyMs: number): number {
    const elapsedMs = steadyMs - this.steadyAtMs;
    this.steadyAtMs = steadyMs;
    this.timeMs += elapsedMs;
    const leadMs = this.timeMs - referenceMs;
    if (leadMs > 0 && leadMs <= maxSlowdownLeadMs) this.timeMs -= Math.min(leadMs, elapsedMs * slowdownShare);
    if (-leadMs <= clockToleranceMs || this.hasLasted(referenceMs)) {
      this.leap = null;
      this.raiseTo(referenceMs);
    }
    return Math.floor(this.timeMs);
  }

  /** Call it just after `read`, or the time since then is counted twice. */
  raiseTo(timeMs: number): void {
    this.timeMs = Math.max(this.timeMs, timeMs);
  }

  private hasLasted(referenceMs: number): boolean {
    const { leap } = this;
    // Small steps during a long hold must not begin it anew, or a restless clock would never be followed.
    const slackMs = Math.max(clockToleranceMs, (leap?.sizeMs ?? 0) / 10);
    if (leap && Math.abs(referenceMs - this.timeMs - leap.sizeMs) <= slackMs)
      return this.steadyAtMs >= leap.followAtMs;
    this.raiseTo(Math.min(referenceMs, this.timeMs + this.witnessedMs()));
    const sizeMs = referenceMs - this.timeMs;
    this.leap = { sizeMs, followAtMs: this.steadyAtMs + holdMsOf(sizeMs) };
    return sizeMs <= clockToleranceMs;
  }
}
