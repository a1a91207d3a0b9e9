import { topics } from '../../schemas/topics.js';
import type { Limits } from '../options.js';

/** In the order in which they are shed. */
export type Traffic = 'heartbeat' | 'quote' | 'request' | 'command';

const trialEveryMs = 1000;
const readingHoldsMs = 5000;
const silenceHoldsMs = 30_000;

/** One partition of one inbox, and how far behind its task looks from this replica. */
export class InboxLag {
  private readingMs = 0;
  private readAtMs = 0;
  private silentSinceMs: number | null = null;
  private sentAtMs = 0;
  private readonly triedAtMs = { heartbeat: 0, quote: 0, request: 0, command: 0 };

  constructor(private readonly shedAtMs: Readonly<Record<Traffic, number>>) {}

  /** Something was appended that the task will answer. */
  sent(nowMs: number): void {
    if (this.silentSinceMs === null || nowMs - this.sentAtMs > silenceHoldsMs) this.silentSinceMs = nowMs;
    this.sentAtMs = nowMs;
  }

  /** The task has put out something, this long after its cause. */
  answered(lagMs: number, nowMs: number): void {
    this.readingMs = lagMs;
    this.readAtMs = nowMs;
    this.silentSinceMs = null;
  }

  /** The latest answer's delay, which fades, or the time for which the task has owed an answer. */
  lagMs(nowMs: number): number {
    const ageMs = nowMs - this.readAtMs;
    const readingMs = ageMs < readingHoldsMs ? this.readingMs - ageMs : 0;
    const isSilent = this.silentSinceMs !== null && nowMs - this.sentAtMs <= silenceHoldsMs;
    return Math.max(0, readingMs, isSilent ? nowMs - (this.silentSinceMs ?? nowMs) : 0);
  }

  /** A lagging lane still takes one of each kind a second, whose answer shows when it has recovered. */
  admits(traffic: Traffic, nowMs: number): boolean {
    if (this.lagMs(nowMs) < this.shedAtMs[traffic]) return true;
    if (nowMs - this.triedAtMs[traffic] < trialEveryMs) return false;
    this.triedAtMs[traffic] = nowMs;
    return true;
  }
}

export class InboxLags {
  private readonly byInbox: ReadonlyMap<string, readonly InboxLag[]>;

  constructor(partitions: number, limits: Limits) {
    const shedAtMs = {
      heartbeat: limits.shedHeartbeatsLagMs,
      quote: limits.shedRequestsLagMs,
      request: limits.shedRequestsLagMs,
      command: limits.shedCommandsLagMs,
    };
    const inboxes = [topics.ridesInbox, topics.driversInbox, topics.cellsInbox];
    this.byInbox = new Map(
      inboxes.map(({ name }) => [name, Array.from({ length: partitions }, () => new InboxLag(shedAtMs))]),
    );
  }

  of(inbox: string, partition: number): InboxLag {
    const lane = this.byInbox.get(inbox)?.[partition];
    if (!lane) throw new RangeError(`${inbox} has no partition ${partition}.`);
    return lane;
  }
}
