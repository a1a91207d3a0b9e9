import { randomBytes } from 'node:crypto';
import { Backoff, pause } from '../backoff.js';
import { errorText } from '../dead-letters.js';
import type { Log, LogRecord, Reader } from '../log/log.js';
import { partitionsOf } from '../reading.js';
import { carriedMs, carrying } from './carried-time.js';
import { clockToleranceMs } from './clock.js';
import { ClusterClock } from './cluster-clock.js';
import type { MachineClocks } from './machine.js';

export interface ProberOptions {
  readonly log: Log;
  readonly machine: MachineClocks;
  /** As many as the inboxes have, so that the same brokers lead them. */
  readonly partitions: number;
  /** Whether this process judges tokens, which it does by its own wall clock. */
  readonly servesCalls: boolean;
  readonly everyMs?: number;
}

export const probeTopic = 'clock.probes';
const probeRetentionMs = 3_600_000;
/** The wall clock of a process that serves calls. */
const replicaWallHeader = 'replica-wall-ms';
const hurriedProbeMs = 250;
const startPatienceMs = 60_000;
/** A start reads this far back in each partition, to learn at once of a time that others are carrying. */
const lookBackOffsets = 20;

/** Learns the brokers' clocks from how they stamp its probes, and the tasks' from other processes' probes. */
export class Prober {
  private readonly keyPrefix = `${randomBytes(9).toString('base64url')}/`;
  private readonly stopping = new AbortController();
  /** Partitions with an append under way. */
  private readonly busy = new Set<number>();
  private readonly everyMs: number;
  private reader: Reader | null = null;
  private known: ClusterClock | null = null;
  private othersMs = 0;
  /** Of the last probe from another replica whose wall clock agreed with it. */
  private soundStampMs = -Infinity;
  private problem = 'no probe came back';

  private constructor(private readonly options: ProberOptions) {
    this.everyMs = options.everyMs ?? 5000;
  }

  /** Resolves once a broker has told the time. */
  static async start(options: ProberOptions): Promise<Prober> {
    const { log, machine, partitions } = options;
    await log.ensureTopics([{ name: probeTopic, partitions, retention: { ms: probeRetentionMs } }]);
    const prober = new Prober(options);
    const { signal } = prober.stopping;
    void Promise.all([prober.listen(signal), prober.probe(signal)]);
    const giveUpAtMs = machine.steadyMs() + startPatienceMs;
    while (!prober.known && machine.steadyMs() < giveUpAtMs) await pause(5, signal);
    if (prober.known) return prober;
    await prober.stop();
    throw new Error(`The brokers' time cannot be read from the topic ${probeTopic}: ${prober.problem}`);
  }

  get clock(): ClusterClock {
    return this.known as ClusterClock;
  }

  /** Whether another process that serves calls has a wall clock that agrees with the brokers'. */
  get knowsSoundReplica(): boolean {
    // By the brokers' clock, so that agreement from before a step of theirs counts for nothing.
    return Math.abs(this.clock.stampNow() - this.soundStampMs) <= 3 * this.everyMs;
  }

  /** It waits for no call to a broker, which may be away. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.closeReader();
  }

  private async probe(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (this.reader)
        for (let partition = 0; partition < this.options.partitions; partition++) void this.send(partition);
      await pause(this.known?.isMeasured ? this.everyMs : this.reader ? hurriedProbeMs : 5, signal);
    }
  }

  private async send(partition: number): Promise<void> {
    if (this.busy.has(partition)) return;
    const { log, machine, servesCalls } = this.options;
    const { known } = this;
    const headers = {
      ...(known && carrying(known.now())),
      ...(servesCalls && { [replicaWallHeader]: String(machine.wallMs()) }),
    };
    const record = { topic: probeTopic, partition, key: this.keyPrefix + machine.steadyMs(), value: null };
    this.busy.add(partition);
    await log
      .append([{ ...record, headers }], { bestEffort: true })
      .catch((error: unknown) => (this.problem = errorText(error)));
    this.busy.delete(partition);
  }

  /** An outage is reported by the parts that need the log. The clock runs on meanwhile. */
  private async listen(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff();
    while (!signal.aborted) {
      try {
        this.reader ??= await this.openReader();
        const batches = signal.aborted ? [] : await this.reader.poll(this.everyMs);
        for (const { records } of batches) for (const record of records) this.take(record);
        // A closed log answers every poll at once, which must not starve the event loop.
        if (batches.length === 0) await pause(1, signal);
        backoff.reset();
      } catch (error) {
        this.problem = errorText(error);
        await this.closeReader();
        await backoff.wait(signal);
      }
    }
    await this.closeReader();
  }

  private async openReader(): Promise<Reader> {
    const { log } = this.options;
    const positions = (await partitionsOf(log, [probeTopic])).map(async ({ topic, partition }) => {
      const { start, end } = await log.bounds(topic, partition);
      return { topic, partition, offset: Math.max(start, end - lookBackOffsets) };
    });
    return log.openReader(await Promise.all(positions));
  }

  private async closeReader(): Promise<void> {
    await this.reader?.close().catch(() => undefined);
    this.reader = null;
  }

  private take(record: LogRecord): void {
    const { machine } = this.options;
    const { key, partition, timeMs: stampMs, headers } = record;
    if (key?.startsWith(this.keyPrefix)) {
      const echo = { partition, stampMs, sentAtMs: Number(key.slice(this.keyPrefix.length)) };
      (this.known ??= new ClusterClock(machine, echo)).hear(echo);
    } else {
      this.othersMs = Math.max(this.othersMs, carriedMs(record));
      if (Math.abs(Number(headers[replicaWallHeader]) - stampMs) <= clockToleranceMs)
        this.soundStampMs = stampMs;
    }
    this.known?.raiseTo(this.othersMs);
  }
}
