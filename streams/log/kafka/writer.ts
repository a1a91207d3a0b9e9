import { FencedError } from '../errors.js';
import type { NewRecord, Position, TopicPartition, Writer } from '../log.js';
import { byTopic } from './broker.js';
import type { Cluster } from './cluster.js';
import { Coordinator } from './coordinator.js';
import type { ProducerIdentity } from './encode-batch.js';
import { asError, errorCode, hasCode, KafkaError, onTopic, refusal, retrying } from './failures.js';
import type { BrokerRequest, Links } from './links.js';
import { Producer, writesOf } from './producer.js';
import { checkedBytes } from './record-size.js';
import { nextProducerEpoch } from './requests.js';

/** An open transaction holds back every reader of its partitions, so a dead writer's must end soon. */
const transactionTimeoutMs = 5000;

const busy = new Error('A writer takes one commit at a time.');

/** Kafka 4.2 gives this answer to a commit that meets the fencing of its writer. Asked again, it says fenced. */
function askAgainIfUnexpected(cause: unknown): never {
  if (!hasCode(cause, errorCode.unexpected)) throw cause;
  throw new KafkaError(asError(cause).message, { cause, retriable: true, code: errorCode.unexpected });
}

export class KafkaWriter implements Writer {
  private readonly links: Links;
  private readonly coordinator: Coordinator;
  /** The producer while the writer is free to commit, and otherwise the reason why it is not. */
  private state: Producer | Error = new Error('The writer is not open yet.');
  /** The last commit was asked for more than once, so an earlier request may yet arrive. */
  private hasStrayCommit = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly id: string,
    private readonly events?: { onFenced(): void; onClosed(): void },
  ) {
    this.links = cluster.newLinks();
    this.coordinator = new Coordinator(cluster, this.links, 'transactional id', cluster.qualify(id));
  }

  /** The coordinator puts off its answer until the last writer's transaction is settled. */
  async open(): Promise<void> {
    const transactionalId = this.coordinator.id;
    const { producerId, producerEpoch } = await this.ask((broker) =>
      broker.initProducerId({ transactionalId, transactionTimeout: transactionTimeoutMs }),
    );
    const identity = { transactionalId, producerId: Number(producerId), producerEpoch };
    this.state = new Producer(this.cluster, this.links, identity, 'all');
  }

  /** Three round trips, and one more for each further megabyte on the busiest partition. */
  commit(records: readonly NewRecord[]): Promise<Position[]> {
    return this.alone(records.length, async (producer) => {
      checkedBytes(records);
      const writes = writesOf(records);
      await this.begin(producer.identity, writes);
      await producer.send(writes);
      for (const { error } of writes) if (error) throw error;
      await this.end(producer.identity);
      return writes.map(({ topic, partition, nextOffset }) => ({ topic, partition, offset: nextOffset }));
    });
  }

  /** Leaves only a transaction's marker in each partition. */
  async commitNothing(partitions: readonly TopicPartition[]): Promise<void> {
    await this.alone(partitions.length, async ({ identity }) => {
      await this.begin(identity, partitions);
      await this.end(identity);
      return [];
    });
  }

  async close(): Promise<void> {
    this.state = new Error(`Writer ${this.id} is closed.`);
    this.links.close();
    this.events?.onClosed();
  }

  private async alone(
    size: number,
    transact: (producer: Producer) => Promise<Position[]>,
  ): Promise<Position[]> {
    let producer = this.state;
    if (producer instanceof Error) throw producer;
    if (size === 0) return [];
    this.state = busy;
    try {
      if (this.hasStrayCommit) producer = await this.nextProducer(producer.identity);
      const positions = await transact(producer);
      if (this.state === busy) this.state = producer;
      return positions;
    } catch (cause) {
      const fenced = hasCode(cause, errorCode.staleProducerEpoch, errorCode.unknownProducerId);
      this.state = fenced ? new FencedError(this.id, { cause }) : asError(cause);
      if (fenced) this.events?.onFenced();
      throw this.state;
    }
  }

  private async begin(identity: ProducerIdentity, partitions: readonly TopicPartition[]): Promise<void> {
    const { cluster } = this;
    for (const each of partitions)
      if (!cluster.knownRoute(each)) await retrying(() => cluster.findRoute(each));
    const topics = byTopic(partitions, ({ partition }) => partition);
    for (const entry of topics) entry.topic = cluster.qualify(entry.topic);
    await this.ask(async (broker) => {
      const { errors } = await broker.addPartitionsToTxn({ ...identity, topics });
      for (const { topic, partitionErrors } of errors) {
        const failed = partitionErrors.find(
          (each) => each.errorCode !== 0 && each.errorCode !== errorCode.notAttempted,
        );
        if (failed) throw refusal(failed.errorCode, `add ${topic} to a transaction`, onTopic('Write', topic));
      }
    });
  }

  private async end(identity: ProducerIdentity): Promise<void> {
    let attempts = 0;
    await this.ask(async (broker) => {
      attempts++;
      await broker.endTxn({ ...identity, transactionResult: true }).catch(askAgainIfUnexpected);
    });
    this.hasStrayCommit = attempts > 1;
  }

  /** A commit names no transaction, only an epoch. Arriving late in the same one, it would commit half of the next. */
  private async nextProducer(identity: ProducerIdentity): Promise<Producer> {
    const { producerId, producerEpoch } = await this.ask(async (broker) => {
      const next = await broker.exchange(nextProducerEpoch(identity, transactionTimeoutMs));
      if (next.errorCode !== 0) throw refusal(next.errorCode, `give ${this.coordinator.id} a new epoch`);
      return next;
    });
    this.hasStrayCommit = false;
    return new Producer(this.cluster, this.links, { ...identity, producerId, producerEpoch }, 'all');
  }

  private ask<T>(request: BrokerRequest<T>): Promise<T> {
    return retrying(() => this.coordinator.ask(request));
  }
}
