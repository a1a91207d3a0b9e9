import { steadyMs } from '../../streams/clock/machine.js';

interface Waiter {
  readonly sinceMs: number;
  readonly resume: (isAdmitted: boolean) => void;
}

/** Lets a bounded number in at a time. The rest wait in order, and give up when they have waited too long. */
export class Turnstile {
  private inside = 0;
  /** Entries that the turns of the event loop have not yet made up for. */
  private owed = 0;
  private isResting = false;
  private movedAtMs = 0;
  private turnedAwayAtMs = -Infinity;
  private readonly waiting: Waiter[] = [];

  constructor(
    private readonly capacity: number,
    private readonly patienceMs: number,
    /** How many may enter in one turn of the event loop. A quarter means one in four turns. */
    private readonly entriesPerTurn: () => number,
    /** Asked before each entry. Gives 0 to allow it, or else the milliseconds after which to ask again. */
    private readonly restMs: () => number = () => 0,
  ) {}

  get length(): number {
    return this.waiting.length;
  }

  /** How long the first in line has waited. */
  delayMs(nowMs: number): number {
    return nowMs - (this.waiting[0]?.sinceMs ?? nowMs);
  }

  /** How long the line has stood still. */
  standstillMs(nowMs: number): number {
    return Math.min(this.delayMs(nowMs), nowMs - this.movedAtMs);
  }

  /**
   * A long line absorbs a burst, but under lasting overload it only makes everyone wait, each holding a
   * connection. So while people are being turned away, the line is kept as short as one fill of the inside.
   */
  hasRoom(maxLength: number, nowMs: number): boolean {
    const isOverloaded = nowMs - this.turnedAwayAtMs < this.patienceMs;
    if (this.length < (isOverloaded ? Math.min(maxLength, this.capacity) : maxLength)) return true;
    this.turnedAwayAtMs = nowMs;
    return false;
  }

  /** After true, the caller must `leave`. */
  enter(): Promise<boolean> {
    return new Promise((resume) => {
      this.waiting.push({ sinceMs: steadyMs(), resume });
      this.advance();
    });
  }

  leave(): void {
    this.inside--;
    this.advance();
  }

  private advance(): void {
    const nowMs = steadyMs();
    const mayOwe = Math.max(1, this.entriesPerTurn());
    while (this.delayMs(nowMs) > this.patienceMs) {
      this.turnedAwayAtMs = nowMs;
      this.waiting.shift()?.resume(false);
    }
    while (this.waiting.length > 0 && this.inside < this.capacity && this.owed + 1 <= mayOwe) {
      if (this.mustRest()) return;
      if (this.owed++ === 0) setImmediate(() => this.nextTurn());
      this.inside++;
      this.movedAtMs = nowMs;
      this.waiting.shift()?.resume(true);
    }
  }

  private mustRest(): boolean {
    if (this.isResting) return true;
    const restMs = this.restMs();
    if (restMs === 0) return false;
    this.isResting = true;
    setTimeout(() => {
      this.isResting = false;
      this.advance();
    }, restMs);
    return true;
  }

  private nextTurn(): void {
    this.owed = Math.max(0, this.owed - this.entriesPerTurn());
    if (this.owed > 0) setImmediate(() => this.nextTurn());
    this.advance();
  }
}
