import type { Registry } from 'prom-client';
import { pause } from '../../streams/backoff.js';
import { type Clock, clockToleranceMs } from '../../streams/clock/clock.js';
import { thisMachine } from '../../streams/clock/machine.js';
import { type PacedTask, Pacer } from '../../streams/clock/pacer.js';
import { Prober } from '../../streams/clock/prober.js';
import { EmbeddedLog } from '../../streams/log/embedded/embedded-log.js';
import type { Logger } from '../../streams/logger.js';
import { tick } from '../../streams/processor.js';
import type { Config } from '../config/schema.js';
import { Instruments } from '../metrics/instruments.js';
import type { Storage } from '../storage/storage.js';
import { type ClockOffset, describeOffset, spanText } from './clock-words.js';

/** A process's clock, with the watch that is kept on it. */
export interface NodeClock extends Clock {
  /** Disagreements that dispatch goes on through. */
  readonly warnings: () => string[];
  /** Those for which the process should be taken out of service. */
  readonly problems: () => string[];
  /** Only where this machine's clock stamps the log. */
  readonly followWall?: () => Promise<void>;
  /** Names the tasks whose clocks must be kept running. */
  keepRunning(tasks: () => readonly PacedTask[]): void;
  stop(): Promise<void>;
}

interface ClockSource extends Omit<NodeClock, 'warnings' | 'keepRunning'> {
  readonly offsets: () => ClockOffset[];
  readonly pacer?: Pacer;
}

const watchEveryMs = 1000;
const paceEveryMs = 100;
/** Beyond this a replica refuses good tokens, or takes expired ones, for long enough to matter. */
const maxReplicaErrorMs = 60_000;

function embeddedSource(log: EmbeddedLog): ClockSource {
  const { clock } = log;
  return {
    now: clock.now,
    stampNow: clock.stampNow,
    offsets: () => [{ clock: 'machine', aheadMs: Date.now() - clock.now(), followsInMs: clock.followsInMs }],
    problems: () => [],
    followWall: () => log.followWall(),
    stop: async () => undefined,
  };
}

async function clusterSource(
  { log, codec, partitions }: Storage,
  servesCalls: boolean,
): Promise<ClockSource> {
  const prober = await Prober.start({ log, partitions, servesCalls, machine: thisMachine });
  const { clock } = prober;
  return {
    now: clock.now,
    stampNow: clock.stampNow,
    offsets: () => [
      { clock: 'machine', aheadMs: clock.isMeasured ? Date.now() - clock.now() : 0 },
      { clock: 'brokers', aheadMs: clock.brokersAheadMs() },
    ],
    problems() {
      // Alone against the brokers it could be the one that is right, and there might be no replica left.
      const errorMs = Math.abs(Date.now() - clock.stampNow());
      if (!servesCalls || !clock.isMeasured || errorMs <= maxReplicaErrorMs || !prober.knowsSoundReplica)
        return [];
      return [`this machine's clock is ${spanText(errorMs)} off the brokers' and another replica's`];
    },
    pacer: new Pacer(log, clock, codec.encode(tick)),
    stop: () => prober.stop(),
  };
}

/** Gives a function that logs each clock as it leaves the log's time, changes sides, or comes back. */
function changeLogger(logger: Logger): (offsets: readonly ClockOffset[]) => void {
  const sides = new Map<string, number>();
  return (offsets) => {
    for (const offset of offsets) {
      const { clock, aheadMs } = offset;
      const side = disagrees(offset) ? Math.sign(aheadMs) : 0;
      if (side === (sides.get(clock) ?? 0)) continue;
      sides.set(clock, side);
      if (side === 0) logger.info({ clock }, 'clocks agree again');
      else logger.warn({ clock, aheadMs, problem: describeOffset(offset) }, 'clocks disagree');
    }
  };
}

const disagrees = ({ aheadMs }: ClockOffset): boolean => Math.abs(aheadMs) > clockToleranceMs;

export async function startClock(
  config: Config,
  storage: Storage,
  logger: Logger,
  metrics: Registry,
): Promise<NodeClock> {
  const { log } = storage;
  const { offsets, pacer, ...source } =
    log instanceof EmbeddedLog
      ? embeddedSource(log)
      : await clusterSource(storage, config.roles.includes('api'));
  new Instruments(metrics).gauge(
    'clock_offset_seconds',
    "How far a clock is ahead of the log's time. Negative if it is behind.",
    ['clock'],
    () => offsets().map(({ clock, aheadMs }) => [{ clock }, aheadMs / 1000]),
  );

  let tasks = (): readonly PacedTask[] => [];
  const logChanges = changeLogger(logger);
  const stopping = new AbortController();
  const watching = (async () => {
    while (!stopping.signal.aborted) {
      const isCarrying = pacer?.pace(tasks());
      logChanges(offsets());
      await pause(isCarrying ? paceEveryMs : watchEveryMs, stopping.signal);
    }
  })();

  return {
    ...source,
    warnings: () => offsets().filter(disagrees).map(describeOffset),
    keepRunning: (given) => void (tasks = given),
    async stop() {
      stopping.abort();
      await Promise.all([watching, source.stop()]);
    },
  };
}
