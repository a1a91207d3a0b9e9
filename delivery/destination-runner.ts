import { errorText } from '../streams/dead-letters.js';
import type { Sink } from '../streams/sink.js';
import type { DestinationContext } from './destination.js';
import { Intake } from './intake.js';
import type { DeliveryMetrics } from './metrics.js';
import type { Health, DestinationReport } from './queue/queue.js';
import { RestartPoints } from './restart-points.js';
import { Workers } from './workers.js';

const advanceEveryMs = 10_000;

/** One destination at work: from the log, through its queue, to its workers. It shares nothing with another. */
export class DestinationRunner {
  private advancedAtMs = performance.now();
  private advancing: Promise<void> | null = null;

  private constructor(
    private readonly parts: DestinationContext,
    private readonly metrics: DeliveryMetrics,
    private readonly restartPoints: RestartPoints,
    private readonly intake: Intake,
    private readonly sink: Sink,
    private readonly workers: Workers,
  ) {}

  static async start(
    parts: DestinationContext,
    metrics: DeliveryMetrics,
    beginAt: number | 'end',
  ): Promise<DestinationRunner> {
    const { log, destination } = parts;
    const restartPoints = new RestartPoints(log, destination);
    await restartPoints.pin(beginAt);
    const workers = new Workers(parts, (verdict, job) => metrics.attempted(destination.name, verdict, job));
    const intake = new Intake(parts, restartPoints, () => workers.wake());
    try {
      return new DestinationRunner(parts, metrics, restartPoints, intake, await intake.start(), workers);
    } catch (error) {
      await workers.stop();
      throw error;
    }
  }

  /** Also brings the metrics up to date, and now and then the restart points. Rejects while the queue is away. */
  async report(): Promise<DestinationReport> {
    const { queue, destination } = this.parts;
    const [state, queueDepth] = await Promise.all([queue.state(), queue.depth()]).catch((error: unknown) => {
      this.metrics.show(destination.name, this.health(), null);
      throw error;
    });
    const report = { destination: destination.name, ...state, queueDepth, ...this.health() };
    this.metrics.show(destination.name, report, report);
    if (performance.now() - this.advancedAtMs >= advanceEveryMs) this.advance(report);
    return report;
  }

  async stop(): Promise<void> {
    await Promise.all([this.sink.stop(), this.workers.stop(), this.advancing]);
    this.parts.destination.close();
  }

  private health(): Health {
    return {
      breaker: this.workers.breaker.state,
      isPaused: this.intake.isPaused,
      problem: this.sink.status.problem ?? this.workers.lastFailure,
    };
  }

  /** In the background, so that a slow log does not freeze the metrics. */
  private advance(report: DestinationReport): void {
    const { logger, destination } = this.parts;
    this.advancedAtMs = performance.now();
    this.advancing ??= this.restartPoints
      .advance(report)
      .catch((error: unknown) =>
        logger.debug(
          { destination: destination.name, problem: errorText(error) },
          'restart points not saved',
        ),
      )
      .finally(() => (this.advancing = null));
  }
}
