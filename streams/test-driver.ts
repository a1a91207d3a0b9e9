import { MemoryLocalStore } from '../state/stores/memory-store.js';
import type { LogRecord, NewRecord } from './log/log.js';
import { Processor, tick } from './processor.js';
import type { Codec, Message, Observation, Topic, Topology } from './types.js';

export interface TestDriverOptions {
  readonly topologies: readonly Topology[];
  readonly codec: Codec;
  /** More than one by default, because a single partition hides a wrong key. */
  readonly partitions?: number;
  readonly startMs?: number;
  readonly explaining?: boolean;
}

interface DrivenTask {
  readonly topology: Topology;
  readonly partition: number;
  readonly disk: MemoryLocalStore;
  readonly inbox: LogRecord[];
  processor: Processor;
  position: number;
  paused: boolean;
}

const deadLetterTopic = 'dead-letters';
const maxStepsToSettle = 1_000_000;

/** Runs topologies synchronously on a virtual clock, through the real processor and codec. */
export class TestDriver {
  readonly partitions: number;
  readonly observations: Observation[] = [];
  /** By digest: what every task is given, in place of fetching it from a log. */
  readonly attachments = new Map<string, object>();
  now: number;
  private readonly tasks: DrivenTask[];
  private readonly written: LogRecord[] = [];
  private readonly losses: ((message: Message) => boolean)[] = [];

  constructor(private readonly options: TestDriverOptions) {
    this.partitions = options.partitions ?? 4;
    this.now = options.startMs ?? Date.UTC(2026, 0, 5, 8);
    this.tasks = options.topologies.flatMap((topology) =>
      Array.from({ length: this.partitions }, (_, partition) => {
        const task = { topology, partition, disk: new MemoryLocalStore() };
        return { ...task, processor: this.newProcessor(task, 0), inbox: [], position: 0, paused: false };
      }),
    );
  }

  /** Appends the message, and runs every task that is not paused until all are idle. */
  send<M extends Message>(topic: Topic<M>, message: NoInfer<M>, partition?: number): void {
    this.sendRaw({
      topic: topic.name,
      partition: partition ?? topic.partitionOf(message, this.partitions),
      key: topic.keyOf(message),
      value: this.options.codec.encode(message),
    });
  }

  broadcast<M extends Message>(topic: Topic<M>, message: NoInfer<M>): void {
    for (let partition = 0; partition < this.partitions; partition++) this.send(topic, message, partition);
  }

  sendRaw(record: NewRecord): void {
    this.append(record);
    this.settle();
  }

  /** Moves the clock, stopping at each deadline on the way as idle tasks would. */
  advance(ms: number): void {
    const until = this.now + ms;
    this.settle();
    while (this.now < until) {
      const running = this.tasks.filter((task) => !task.paused);
      this.now = Math.min(until, ...running.map((task) => task.processor.nextDeadlineMs));
      this.settle();
    }
  }

  /** Records wait in the inboxes of the topology's tasks, or of one of them. */
  pause(topology: string, partition?: number): void {
    for (const task of this.tasksOf(topology, partition)) task.paused = true;
  }

  resume(topology: string, partition?: number): void {
    for (const task of this.tasksOf(topology, partition)) task.paused = false;
    this.settle();
  }

  /** The next inbox message of this type never arrives. */
  loseNext(type: string): void {
    this.losses.push((message) => message.type === type);
  }

  /** Drops what the topology's tasks hold in memory, and starts them again as after a crash. */
  async restart(topology: string): Promise<void> {
    for (const task of this.tasksOf(topology)) {
      const clockMs = task.processor.context.now;
      task.processor = this.newProcessor(task, clockMs);
      await task.processor.state.loadResident();
      const since = clockMs - task.topology.refillMs(task.processor.context as never);
      task.processor.refill(task.inbox.slice(0, task.position).filter((record) => record.timeMs >= since));
    }
  }

  /** Everything ever written to the topic, in order of writing. */
  read<M extends Message>(topic: Topic<M>): M[] {
    return this.records(topic.name).map((record) => this.options.codec.decode(topic, record.value) as M);
  }

  records(topic: string): LogRecord[] {
    return this.written.filter((record) => record.topic === topic);
  }

  deadLetters(): LogRecord[] {
    return this.records(deadLetterTopic);
  }

  /** Each entry of the topology's state, as `store/key` and its JSON. */
  async state(topology: string, partition?: number): Promise<[string, string][]> {
    const entries: [string, string][] = [];
    for (const task of this.tasksOf(topology, partition)) {
      for await (const entry of task.processor.state.capture()) entries.push(entry);
    }
    return entries;
  }

  private newProcessor(
    task: Pick<DrivenTask, 'topology' | 'partition' | 'disk'>,
    clockMs: number,
  ): Processor {
    const { topology, partition, disk } = task;
    const { codec, explaining = false } = this.options;
    const options = { topology, partition, partitions: this.partitions, codec, deadLetterTopic };
    const processor = new Processor(options, disk, clockMs);
    processor.context.explaining = explaining;
    processor.context.attachments = this.attachments;
    return processor;
  }

  private tasksOf(topology: string, partition?: number): DrivenTask[] {
    const tasks = this.tasks.filter(
      (task) => task.topology.name === topology && (partition ?? task.partition) === task.partition,
    );
    if (tasks.length === 0) throw new Error(`There is no such task of ${topology}.`);
    return tasks;
  }

  private append(record: NewRecord): void {
    const task = this.tasks.find(
      ({ topology, partition }) => topology.inbox.name === record.topic && partition === record.partition,
    );
    if (task && this.losses.length > 0) {
      const message = this.options.codec.decode(task.topology.inbox, record.value);
      const loss = this.losses.findIndex((loses) => loses(message));
      if (loss >= 0) return void this.losses.splice(loss, 1);
    }
    const offset = (task?.inbox ?? this.written).length;
    const stored = { ...record, headers: record.headers ?? {}, offset, timeMs: this.now };
    this.written.push(stored);
    task?.inbox.push(stored);
  }

  private settle(): void {
    for (let steps = 0; this.tasks.filter((task) => this.step(task)).length > 0; steps++) {
      if (steps > maxStepsToSettle) throw new Error('The topologies keep sending while no time passes.');
    }
  }

  private step(task: DrivenTask): boolean {
    if (task.paused) return false;
    const { topology, partition, processor } = task;
    if (task.position === task.inbox.length && processor.nextDeadlineMs <= this.now) {
      this.append({
        topic: topology.inbox.name,
        partition,
        key: null,
        value: this.options.codec.encode(tick),
      });
    }
    const record = task.inbox[task.position];
    if (!record) return false;
    processor.process(record);
    task.position++;
    // The memory store applies a write before its promise settles.
    void task.disk.write(processor.state.buffer.drain());
    const { records, observations } = processor.outbox.drain();
    this.observations.push(...observations);
    for (const output of records) this.append(output);
    return true;
  }
}
