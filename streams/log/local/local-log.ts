import { FencedError, LayoutMismatchError } from '../errors.js';
import type {
  OffsetRange,
  Log,
  Membership,
  NewRecord,
  Position,
  Reader,
  TopicPartition,
  TopicSpec,
  Writer,
} from '../log.js';
import { LocalGroups } from './groups.js';
import { LocalReader } from './local-reader.js';
import { payloadBytes, type LocalPartition } from './partition.js';

/** What a Kafka broker takes by default. Refusing more keeps the two ways to run alike. */
const refusedAboveBytes = 1 << 20;

/** Everything about a log in one process but where its records are kept. */
export abstract class LocalLog<P extends LocalPartition> implements Log {
  protected readonly topics = new Map<string, P[]>();
  protected readonly readers = new Set<LocalReader>();
  /** Each group's saved offsets. */
  private readonly saved = new Map<string, Map<P, number>>();
  private readonly currentWriters = new Map<string, Writer>();
  private readonly groups = new LocalGroups((topic) => this.topics.get(topic)?.length ?? 0);
  protected closed = false;

  abstract offsetAt(topic: string, partition: number, timeMs: number): Promise<number>;

  protected abstract newPartition(spec: TopicSpec, index: number): P;

  /** Appends everything or nothing, after all earlier calls, and gives each partition's new position. */
  protected abstract write(records: ReadonlyMap<P, NewRecord[]>, isCommit: boolean): Promise<Position[]>;

  async ensureTopics(specs: readonly TopicSpec[]): Promise<void> {
    this.checkOpen();
    this.checkLayout(specs);
    for (const spec of specs) this.defineTopic(spec);
  }

  async partitionCount(topic: string): Promise<number> {
    return this.topics.get(topic)?.length ?? 0;
  }

  async append(records: readonly NewRecord[], _options?: { readonly bestEffort?: boolean }): Promise<void> {
    await this.write(this.byPartition(records), false);
  }

  async openWriter(id: string): Promise<Writer> {
    let spent = false;
    const writer: Writer = {
      commit: async (records) => {
        if (this.currentWriters.get(id) !== writer) throw new FencedError(id);
        if (spent) throw new Error(`Writer ${id} is closed or has failed. Open a new one.`);
        try {
          return await this.write(this.byPartition(records), true);
        } catch (error) {
          spent = true;
          throw error;
        }
      },
      close: async () => {
        spent = true;
      },
    };
    this.currentWriters.set(id, writer);
    // Writes are ordered, so an empty one settles whatever the fenced writer had under way.
    await this.write(this.byPartition([]), false);
    return writer;
  }

  openReader(from: readonly Position[]): Reader {
    const reader: LocalReader = new LocalReader(
      from,
      ({ topic, partition }) => this.partition(topic, partition),
      () => this.readers.delete(reader),
    );
    this.readers.add(reader);
    if (this.closed) void reader.close();
    return reader;
  }

  async bounds(topic: string, partition: number): Promise<OffsetRange> {
    const { start, end } = this.partition(topic, partition);
    return { start, end };
  }

  /** `Bounds.end` without a promise, for a caller that asks after every step. */
  endOffset(topic: string, partition: number): number {
    return this.partition(topic, partition).end;
  }

  async join(
    group: string,
    topics: readonly string[],
    onAssigned: (share: readonly TopicPartition[]) => void,
  ): Promise<Membership> {
    this.checkOpen();
    return this.groups.join(group, { topics, onAssigned });
  }

  async savePositions(group: string, positions: readonly Position[]): Promise<void> {
    this.rememberPositions(group, positions);
  }

  async loadPositions(group: string, topics: readonly string[]): Promise<Position[]> {
    return [...(this.saved.get(group) ?? [])]
      .filter(([{ spec }]) => topics.includes(spec.name))
      .map(([{ spec, index }, offset]) => ({ topic: spec.name, partition: index, offset }));
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.readers].map((reader) => reader.close()));
  }

  protected checkOpen(): void {
    if (this.closed) throw new Error('The log is closed.');
  }

  protected checkLayout(specs: readonly TopicSpec[]): void {
    for (const { name, partitions } of specs) {
      if (!Number.isInteger(partitions) || partitions < 1) {
        throw new RangeError(`Topic ${name} needs a whole number of partitions, not ${partitions}.`);
      }
      const existing = this.topics.get(name)?.length ?? partitions;
      if (existing === partitions) continue;
      throw new LayoutMismatchError(
        `Topic ${name} has ${existing} partitions, not ${partitions}. ` +
          `The count is fixed when the data is created: ask for ${existing}, or start with new data.`,
      );
    }
  }

  /** Creates the topic, or gives it a new retention. */
  protected defineTopic(spec: TopicSpec): void {
    const existing = this.topics.get(spec.name);
    if (existing) {
      for (const partition of existing) partition.spec = spec;
      return;
    }
    const partitions = Array.from({ length: spec.partitions }, (_, index) => this.newPartition(spec, index));
    this.topics.set(spec.name, partitions);
    this.groups.topicCreated(spec.name);
  }

  protected rememberPositions(group: string, positions: readonly Position[]): void {
    const offsets = this.saved.get(group) ?? new Map<P, number>();
    for (const at of positions) offsets.set(this.partition(at.topic, at.partition), at.offset);
    this.saved.set(group, offsets);
  }

  protected partition(topic: string, index: number): P {
    const partitions = this.topics.get(topic);
    const found = partitions?.[index];
    if (found) return found;
    throw new Error(partitions ? `Topic ${topic} has no partition ${index}.` : `There is no topic ${topic}.`);
  }

  protected allPartitions(): P[] {
    return [...this.topics.values()].flat();
  }

  /** The first offset that retention must spare. */
  protected heldFrom(partition: P): number {
    const { heldFor } = partition.spec;
    return heldFor === undefined ? partition.end : (this.saved.get(heldFor)?.get(partition) ?? 0);
  }

  private byPartition(records: readonly NewRecord[]): Map<P, NewRecord[]> {
    this.checkOpen();
    const sorted = new Map<P, NewRecord[]>();
    for (const record of records) {
      const partition = this.partition(record.topic, record.partition);
      if (payloadBytes(record) > refusedAboveBytes) {
        throw new RangeError(`A record of ${payloadBytes(record)} bytes is too large for ${record.topic}.`);
      }
      if (record.key === null && partition.spec.retention === 'compact') {
        throw new Error(`Topic ${record.topic} is compacted, so its records need keys.`);
      }
      const others = sorted.get(partition);
      if (others) others.push(record);
      else sorted.set(partition, [record]);
    }
    return sorted;
  }
}
