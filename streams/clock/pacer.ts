import type { Log, TopicPartition } from '../log/log.js';
import { carrying } from './carried-time.js';
import type { ClusterClock } from './cluster-clock.js';

export interface PacedTask {
  readonly inbox: TopicPartition;
  readonly clockMs: number;
}

/** Keeps the process's clock up with its tasks', and theirs running when the stamps cannot. */
export class Pacer {
  /** Inboxes with an append under way. A broker that hangs must hold up no other's. */
  private readonly busy = new Set<string>();

  constructor(
    private readonly log: Log,
    private readonly clock: ClusterClock,
    private readonly tick: Buffer,
  ) {}

  /** Says whether it is carrying the time, and so must be called again soon. */
  pace(tasks: readonly PacedTask[]): boolean {
    const { clock } = this;
    for (const { clockMs } of tasks) clock.raiseTo(clockMs);
    if (!clock.isAheadOfStamps) return false;
    const nowMs = clock.now();
    for (const { inbox, clockMs } of tasks) if (clockMs < nowMs) void this.send(inbox, nowMs);
    return true;
  }

  private async send(inbox: TopicPartition, nowMs: number): Promise<void> {
    const name = `${inbox.topic}/${inbox.partition}`;
    if (this.busy.has(name)) return;
    this.busy.add(name);
    // A log that is away is reported by the task's reads and commits.
    await this.log
      .append([{ ...inbox, key: null, value: this.tick, headers: carrying(nowMs) }])
      .catch(() => undefined);
    this.busy.delete(name);
  }
}
