import type { Clock } from './clock.js';
import type { BootReading, MachineClocks } from './machine.js';
import { leapHoldMs, plausibleLeapMs, TimeFollower } from './time-follower.js';

/** Kept in the log, so that the next start within the same boot knows how long it was away. */
export interface ClockNote {
  readonly timeMs: number;
  readonly boot: BootReading | null;
  /** A simulation stamped the log, so its times say nothing of the present. */
  readonly isSimulated?: boolean;
}

/** What a log holds about its time. */
export interface ClockPast {
  /** Null if it has never had a record. */
  readonly newestMs: number | null;
  readonly note: ClockNote | undefined;
}

/** Never before the newest record, and no later than the evidence allows. */
function startOf({ newestMs, note }: ClockPast, wallMs: number, boot: BootReading | null): number {
  if (newestMs === null) return wallMs;
  if (note?.isSimulated) return Math.max(newestMs, wallMs);
  const lastMs = Math.max(newestMs, note?.timeMs ?? newestMs);
  if (note?.boot && note.boot.id === boot?.id)
    return Math.max(lastMs, Math.min(wallMs, note.timeMs + boot.uptimeMs - note.boot.uptimeMs));
  return wallMs > lastMs && wallMs - lastMs <= plausibleLeapMs ? wallMs : lastMs;
}

/** Stamps the embedded log. It is the wall clock for as long as that behaves. */
export class EmbeddedClock implements Clock {
  private readonly time: TimeFollower;
  /** The downtime that the start took on trust. */
  private readonly assumed: { readonly ms: number; readonly untilMs: number };
  /** Uptime less the steady clock, which grows only while the machine sleeps. */
  private sleepMarkMs: number;

  constructor(
    private readonly machine: MachineClocks,
    past: ClockPast,
  ) {
    const [wallMs, boot, steadyMs] = [machine.wallMs(), machine.boot(), machine.steadyMs()];
    const startMs = startOf(past, wallMs, boot);
    this.time = new TimeFollower(startMs, steadyMs, () => this.sleptMs());
    this.assumed = { ms: startMs - (past.newestMs ?? startMs), untilMs: steadyMs + leapHoldMs };
    this.sleepMarkMs = (boot?.uptimeMs ?? Infinity) - steadyMs;
  }

  readonly now = (): number => this.time.read(this.machine.wallMs(), this.machine.steadyMs());
  readonly stampNow = this.now;

  /** How long until a wall clock that is ahead will be followed. Null if it is not ahead. */
  get followsInMs(): number | null {
    return this.time.followsInMs;
  }

  /** The time by which things may be deleted: the earliest that any clock or a doubtful start allows. */
  certainMs(): number {
    const isOnTrust = this.machine.steadyMs() < this.assumed.untilMs;
    return Math.min(this.machine.wallMs(), this.now() - (isOnTrust ? this.assumed.ms : 0));
  }

  /** On an operator's word that the wall clock is right. */
  followWall(): void {
    this.now();
    this.time.raiseTo(this.machine.wallMs());
  }

  note(): ClockNote {
    return { timeMs: this.now(), boot: this.machine.boot() };
  }

  private sleptMs(): number {
    const boot = this.machine.boot();
    if (!boot) return 0;
    const before = this.sleepMarkMs;
    this.sleepMarkMs = boot.uptimeMs - this.machine.steadyMs();
    return Math.max(0, this.sleepMarkMs - before);
  }
}
