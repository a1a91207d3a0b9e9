import assert from 'node:assert/strict';
import type { Random } from '../../replay/simulator/random.js';
import { ClusterClock } from '../../streams/clock/cluster-clock.js';
import { EmbeddedClock } from '../../streams/clock/embedded-clock.js';
import { type PacedTask, Pacer } from '../../streams/clock/pacer.js';
import type { Log } from '../../streams/log/log.js';
import { FakeMachine } from '../support/fake-machine.js';
import { pick } from './people.js';

const [hourMs, dayMs] = [3_600_000, 86_400_000];
const smallStepMs = 5000;
const errorsMs = [0, -1500, -smallStepMs, -600_000, smallStepMs, hourMs];
/** Brokers leap less far: past half a day, their own compaction may forget deletions that a task still needs. */
const brokerErrorsMs = [...errorsMs, -10 * hourMs];
const wallErrorsMs = [...errorsMs, -405 * dayMs, 405 * dayMs];

export interface TimeSabotage {
  /** The embedded log takes the wall clock's word. */
  readonly stampsByWall?: boolean;
  /** Nothing keeps tasks' clocks running behind brokers whose own went back. */
  readonly carriesNoTime?: boolean;
}

/** The clocks of one run, which is embedded or has brokers. A step stays until the next, also through the healing. */
export class SimulatedTime {
  private readonly machine: FakeMachine;
  private readonly clock: EmbeddedClock | ClusterClock;
  private brokerErrorMs = 0;

  constructor(
    startMs: number,
    private readonly random: Random,
    private readonly sabotage: TimeSabotage,
  ) {
    this.machine = new FakeMachine(startMs);
    this.clock = random.chance(0.5)
      ? new EmbeddedClock(this.machine, { newestMs: null, note: undefined })
      : new ClusterClock(this.machine, this.probe());
  }

  /** What no clock need show. */
  get trueMs() {
    return this.machine.trueMs;
  }

  readonly now = () => this.clock.now();

  readonly stamp = () => {
    if (this.clock instanceof ClusterClock) return this.trueMs + this.brokerErrorMs;
    const stampMs = this.sabotage.stampsByWall ? this.machine.wallMs() : this.now();
    assert(stampMs <= this.trueMs + smallStepMs + 2000, 'the log followed a brief leap of the wall clock');
    return stampMs;
  };

  pass(ms: number) {
    this.machine.trueMs += ms;
  }

  passUntil(timeMs: number) {
    while (this.now() < timeMs) this.pass(Math.ceil(timeMs - this.now()));
  }

  /** Gives the step's name. */
  step() {
    const { random } = this;
    const ofBrokers = this.clock instanceof ClusterClock && random.chance(0.8);
    const errorMs = pick(random, ofBrokers ? brokerErrorsMs : wallErrorsMs) ?? 0;
    const beforeMs = ofBrokers ? this.brokerErrorMs : this.machine.wallErrorMs;
    if (ofBrokers) this.brokerErrorMs = errorMs;
    else this.machine.wallErrorMs = errorMs;
    return `${ofBrokers ? 'brokers' : 'machine'} ${errorMs < beforeMs ? 'back' : 'forward'}`;
  }

  /** What a worker does now and then: it probes the brokers, and paces its tasks. */
  tend(log: Log, tick: Buffer, tasks: readonly PacedTask[]) {
    if (!(this.clock instanceof ClusterClock)) return;
    this.clock.hear(this.probe());
    if (!this.sabotage.carriesNoTime) new Pacer(log, this.clock, tick).pace(tasks);
  }

  private probe() {
    return { partition: 0, stampMs: this.trueMs + this.brokerErrorMs, sentAtMs: this.machine.steadyMs() };
  }
}
