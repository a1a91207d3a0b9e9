import type { Log, LogRecord, TopicPartition } from './log/log.js';

const retryMs = 1000;

/** Moves an idle task's clock past its next deadline, with at most one tick unread. */
export class Ticker {
  private unread: { readonly key: string; readonly sentAtMs: number } | null = null;
  /** How far this machine's clock runs ahead of the log's, judged by the last tick. */
  private aheadMs = 0;
  private judgedAtMs = 0;
  private notBeforeMs = 0;

  constructor(
    private readonly log: Log,
    private readonly inbox: TopicPartition,
    private readonly value: Buffer,
    private readonly now: () => number,
  ) {}

  /** When, on this machine's clock, a tick is due for this deadline on the log's. */
  dueAtMs(deadlineMs: number): number {
    if (this.unread) return Infinity;
    // Either clock may have been set since, so a long wait is not taken on the word of an old tick.
    const lookAgainAtMs = Math.max(deadlineMs, this.judgedAtMs) + retryMs;
    return Math.max(Math.min(deadlineMs + this.aheadMs, lookAgainAtMs), this.notBeforeMs);
  }

  async send(): Promise<void> {
    const sentAtMs = this.now();
    this.unread = { key: `tick ${sentAtMs}`, sentAtMs };
    try {
      await this.log.append([{ ...this.inbox, key: this.unread.key, value: this.value }]);
    } catch {
      // The log is away, which the task's reads and commits report. A second tick does no harm.
      this.unread = null;
      this.notBeforeMs = this.now() + retryMs;
    }
  }

  notice(record: LogRecord): void {
    if (!this.unread || record.key !== this.unread.key) return;
    // A slow append looks like a log whose clock is ahead. That costs one early tick, which corrects it.
    this.aheadMs = this.unread.sentAtMs - record.timeMs;
    this.judgedAtMs = this.unread.sentAtMs;
    this.unread = null;
  }
}
