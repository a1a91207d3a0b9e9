import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { DeliveryJob } from '../schemas/types.generated.js';
import type { AttemptResult } from './destination.js';
import {
  type Health,
  oldestPendingSeconds,
  type DeliveryOutcome,
  type DestinationReport,
} from './queue/queue.js';

const prefix = 'hailstream_delivery_';

/** The accounts are the queue's, so in a cluster every process shows the same ones: take their `max`. */
export class DeliveryMetrics {
  private readonly totals: Record<'consumed' | DeliveryOutcome, Counter>;
  private readonly levels: Record<'pending' | 'depth' | 'oldest' | 'breaker' | 'paused' | 'queueUp', Gauge>;
  private readonly attempts: Counter;
  private readonly delay: Histogram;

  constructor(
    registry: Registry,
    private readonly stampNow: () => number,
  ) {
    const common = { registers: [registry], labelNames: ['destination'] };
    const counter = (name: string, help: string): Counter =>
      new Counter({ ...common, name: `${prefix}${name}_total`, help });
    const gauge = (name: string, help: string): Gauge => new Gauge({ ...common, name: prefix + name, help });
    this.totals = {
      consumed: counter('consumed', 'Records read: delivered + skipped + dead-lettered + pending.'),
      delivered: counter('delivered', 'Records that the destination accepted.'),
      skipped: counter('skipped', 'Records not wanted, expired, or for a device that has gone.'),
      deadLettered: counter('dead_lettered', 'Records refused for good, unreadable, or out of attempts.'),
    };
    this.levels = {
      pending: gauge('pending', 'Records read and not yet settled.'),
      depth: gauge('queue_depth', 'Jobs in the queue: due, waiting for a retry, or being sent.'),
      oldest: gauge('oldest_pending_seconds', 'The age of the oldest pending record.'),
      breaker: gauge('breaker_open', "1 while this process's breaker is open or probing."),
      paused: gauge('paused', '1 while this process reads nothing because the queue is full.'),
      queueUp: gauge(
        'queue_up',
        '0 while this process cannot reach the queue. The accounts are then the last seen.',
      ),
    };
    this.attempts = new Counter({
      ...common,
      labelNames: ['destination', 'result'],
      name: `${prefix}attempts_total`,
      help: "This process's attempts, by result.",
    });
    this.delay = new Histogram({
      ...common,
      name: `${prefix}delay_seconds`,
      help: 'From the append of a record to its acceptance by the destination.',
      buckets: [0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300, 1800, 7200],
    });
  }

  attempted(destination: string, { kind }: AttemptResult, job: DeliveryJob): void {
    this.attempts.inc({ destination, result: kind });
    if (kind === 'delivered')
      this.delay.observe({ destination }, Math.max(0, this.stampNow() - job.timeMs) / 1000);
  }

  /** In one step, so that every scrape balances. */
  show(destination: string, health: Health, report: DestinationReport | null): void {
    const labels = { destination };
    this.levels.breaker.set(labels, Number(health.breaker !== 'closed'));
    this.levels.paused.set(labels, Number(health.isPaused));
    this.levels.queueUp.set(labels, Number(report !== null));
    if (report === null) return;
    for (const account of ['consumed', 'delivered', 'skipped', 'deadLettered'] as const) {
      this.totals[account].remove(labels);
      this.totals[account].inc(labels, report.accounts[account]);
    }
    this.levels.pending.set(labels, report.accounts.pending);
    this.levels.depth.set(labels, report.queueDepth);
    this.levels.oldest.set(labels, oldestPendingSeconds(report, this.stampNow()) ?? 0);
  }
}
