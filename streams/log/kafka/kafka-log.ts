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
import { Appender } from './appender.js';
import { byTopic } from './broker.js';
import { Cluster } from './cluster.js';
import { Coordinator } from './coordinator.js';
import { errorCode, explainDenial, retrying } from './failures.js';
import type { Links } from './links.js';
import { GroupMember } from './member.js';
import { Offsets } from './offsets.js';
import { checkOptions, type KafkaLogOptions } from './options.js';
import { KafkaReader } from './reader.js';
import { SegmentRoller } from './segment-roller.js';
import { ensureTopics } from './topics.js';
import { KafkaWriter } from './writer.js';

export type { KafkaLogOptions };

/** Resolves once a broker has answered, so a wrong address or password is found at the start. */
export async function openKafkaLog(options: KafkaLogOptions): Promise<Log> {
  checkOptions(options);
  const cluster = new Cluster(options);
  try {
    await retrying(() => cluster.survey());
  } catch (error) {
    cluster.close();
    throw error;
  }
  return new KafkaLog(cluster);
}

class KafkaLog implements Log {
  private readonly links: Links;
  private readonly offsets: Offsets;
  private readonly roller: SegmentRoller;
  private readonly durable: Appender;
  private readonly bestEffort: Appender;
  private readonly opened = new Set<Reader | Writer>();
  private readonly members = new Set<GroupMember>();
  private readonly groups = new Map<string, Coordinator>();

  constructor(private readonly cluster: Cluster) {
    this.links = cluster.newLinks();
    this.offsets = new Offsets(cluster, cluster.newLinks());
    this.roller = new SegmentRoller(cluster);
    this.durable = new Appender(cluster, 'durable');
    this.bestEffort = new Appender(cluster, 'bestEffort');
  }

  get problem(): string | null {
    const broker = this.cluster.unreachableBroker;
    return broker === undefined ? null : `the Kafka broker at ${broker} does not answer this process`;
  }

  async ensureTopics(specs: readonly TopicSpec[]): Promise<void> {
    await ensureTopics(this.cluster, this.links, specs);
    this.roller.include(specs);
  }

  async partitionCount(topic: string): Promise<number> {
    return (await retrying(() => this.cluster.lookUpRoutes(topic))).length;
  }

  append(records: readonly NewRecord[], options?: { readonly bestEffort?: boolean }): Promise<void> {
    return (options?.bestEffort ? this.bestEffort : this.durable).append(records);
  }

  async openWriter(id: string): Promise<Writer> {
    const writer: KafkaWriter = new KafkaWriter(this.cluster, id, {
      // Kafka also fences a writer whose transaction timed out. Then nobody has taken over its work,
      // and only a rebalance can tell its task that it may start again.
      onFenced: () => this.members.forEach((member) => member.rejoin()),
      onClosed: () => this.opened.delete(writer),
    });
    this.opened.add(writer);
    await undoIfFails(writer.open(), () => writer.close());
    return writer;
  }

  openReader(from: readonly Position[]): Reader {
    const reader: Reader = new KafkaReader(this.cluster, from, {
      bounds: (of) => this.offsets.bounds(of),
      onClosed: () => this.opened.delete(reader),
    });
    this.opened.add(reader);
    return reader;
  }

  bounds(topic: string, partition: number): Promise<OffsetRange> {
    return this.offsets.bounds({ topic, partition });
  }

  offsetAt(topic: string, partition: number, timeMs: number): Promise<number> {
    return this.offsets.at({ topic, partition }, timeMs);
  }

  async join(
    group: string,
    topics: readonly string[],
    onAssigned: (share: readonly TopicPartition[]) => void,
  ): Promise<Membership> {
    const member: GroupMember = new GroupMember(this.cluster, group, topics, {
      onAssigned,
      onLeft: () => this.members.delete(member),
    });
    this.members.add(member);
    await undoIfFails(member.start(), () => member.leave());
    return member;
  }

  async savePositions(group: string, positions: readonly Position[]): Promise<void> {
    if (positions.length === 0) return;
    const coordinator = this.coordinatorOf(group);
    const topics = byTopic(positions, ({ partition, offset }) => ({ partition, offset: String(offset) }));
    for (const entry of topics) entry.topic = this.cluster.qualify(entry.topic);
    const request = { groupId: coordinator.id, groupGenerationId: -1, memberId: '', topics };
    await retrying(() => coordinator.ask((broker) => broker.offsetCommit(request))).catch(
      explainDenial(
        errorCode.topicDenied,
        `save the positions of ${coordinator.id}`,
        `Read on the topics ${topics.map(({ topic }) => topic).join(', ')}`,
      ),
    );
  }

  async loadPositions(group: string, topics: readonly string[]): Promise<Position[]> {
    const coordinator = this.coordinatorOf(group);
    // Naming no topic asks for all that the group has saved.
    const { responses } = await retrying(() =>
      coordinator.ask((broker) => broker.offsetFetch({ groupId: coordinator.id, topics: [] })),
    );
    return topics.flatMap((topic) =>
      (responses.find((saved) => saved.topic === this.cluster.qualify(topic))?.partitions ?? [])
        .map(({ partition, offset }) => ({ topic, partition, offset: Number(offset) }))
        .sort((a, b) => a.partition - b.partition),
    );
  }

  async close(): Promise<void> {
    this.roller.close();
    await Promise.all([
      ...[...this.opened, this.durable, this.bestEffort].map((part) => part.close()),
      ...[...this.members].map((member) => member.leave()),
    ]);
    this.cluster.close();
  }

  private coordinatorOf(group: string): Coordinator {
    const coordinator =
      this.groups.get(group) ??
      new Coordinator(this.cluster, this.links, 'group', this.cluster.qualify(group));
    this.groups.set(group, coordinator);
    return coordinator;
  }
}

async function undoIfFails(work: Promise<void>, undo: () => Promise<void>): Promise<void> {
  try {
    await work;
  } catch (error) {
    await undo();
    throw error;
  }
}
