import type { PacedTask } from './clock/pacer.js';
import type { Membership, TopicPartition } from './log/log.js';
import { TaskLoop, type TaskLoopOptions, type TaskStatus } from './task-loop.js';

export type RunnerOptions = Omit<TaskLoopOptions, 'partition'>;

/** Runs this process's share of one topology's tasks, as the topology's group hands it out. */
export class TopologyRunner {
  private readonly loops = new Map<number, TaskLoop>();
  private readonly lettingGo = new Map<number, Promise<void>>();
  private membership: Membership | null = null;
  private assigned = false;
  private stopped = false;

  private constructor(private readonly options: RunnerOptions) {}

  static async start(options: RunnerOptions): Promise<TopologyRunner> {
    const runner = new TopologyRunner(options);
    const { log, topology } = options;
    runner.membership = await log.join(topology.name, [topology.inbox.name], (share) => runner.assign(share));
    return runner;
  }

  get tasks(): TaskStatus[] {
    return [...this.loops.values()].map((loop) => loop.status);
  }

  get clocks(): PacedTask[] {
    const topic = this.options.topology.inbox.name;
    return this.tasks.flatMap(({ partition, clockMs }) =>
      clockMs === null ? [] : { inbox: { topic, partition }, clockMs },
    );
  }

  /** Why it is not ready, or null if every task of its share is running. */
  get problem(): string | null {
    if (!this.assigned) return `${this.options.topology.name} is waiting for its share of partitions`;
    const idle = this.tasks.filter((task) => task.state !== 'running');
    const worst = idle.find((task) => task.state === 'failed') ?? idle[0];
    if (!worst) return null;
    return `${worst.topology} partition ${worst.partition} is ${worst.state}${worst.problem ? `: ${worst.problem}` : ''}`;
  }

  /** Commits, and then leaves the group, so that the next owner starts at once. */
  async stop(): Promise<void> {
    this.assign([]);
    this.stopped = true;
    await Promise.all(this.lettingGo.values());
    await this.membership?.leave();
  }

  private assign(share: readonly TopicPartition[]): void {
    if (this.stopped) return;
    this.assigned = true;
    const owned = new Set(share.map(({ partition }) => partition));
    for (const [partition, loop] of this.loops) {
      if (owned.has(partition) && loop.status.state !== 'fenced') continue;
      this.loops.delete(partition);
      this.lettingGo.set(partition, loop.stop());
    }
    for (const partition of owned) {
      if (this.loops.has(partition)) continue;
      const previous = this.lettingGo.get(partition) ?? Promise.resolve();
      this.loops.set(partition, new TaskLoop({ ...this.options, partition }, previous));
    }
  }
}
