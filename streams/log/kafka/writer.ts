import { FencedError } from '../errors.js';
import type { NewRecord, Position, Writer } from '../log.js';
import { byTopic } from './broker.js';
import { Coordinator, type Cluster } from './cluster.js';
import { asError, errorCode, hasCode, KafkaError, retrying } from './failures.js';
import { Links } from './links.js';
import { Producer, writesOf } from './producer.js';
import { checkedBytes } from './record-size.js';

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

  constructor(
    private readonly cluster: Cluster,
    private readonly id: string,
    private readonly events: { onFenced(): void; onClosed(): void },
  ) {
    this.links = new Links(cluster.options);
    this.coordinator = new Coordinator(cluster, this.links, 'transaction', cluster.qualify(id));
  }

  /** The coordinator puts off its answer until the last writer's transaction is settled. */
  async open(): Promise<void> {
    const transactionalId = this.coordinator.id;
    const { producerId, producerEpoch } = await retrying(() =>
      this.coordinator.ask((broker) =>
        broker.initProducerId({ transactionalId, transactionTimeout: transactionTimeoutMs }),
      ),
    );
    const identity = { transactionalId, producerId: Number(producerId), producerEpoch };
    this.state = new Producer(this.cluster, this.links, identity, 'all');
  }

  async commit(records: readonly NewRecord[]): Promise<Position[]> {
    const producer = this.state;
    if (producer instanceof Error) throw producer;
    if (records.length === 0) return [];
    this.state = busy;
    try {
      const positions = await this.transact(producer, records);
      if (this.state === busy) this.state = producer;
      return positions;
    } catch (cause) {
      const fenced = hasCode(cause, errorCode.staleProducerEpoch, errorCode.unknownProducerId);
      this.state = fenced ? new FencedError(this.id, { cause }) : asError(cause);
      if (fenced) this.events.onFenced();
      throw this.state;
    }
  }

  async close(): Promise<void> {
    this.state = new Error(`Writer ${this.id} is closed.`);
    this.links.close();
    this.events.onClosed();
  }

  /** Three round trips, and one more for each further megabyte on the busiest partition. */
  private async transact(producer: Producer, records: readonly NewRecord[]): Promise<Position[]> {
    const { cluster, coordinator } = this;
    checkedBytes(records);
    const writes = writesOf(records);
    for (const write of writes) {
      if (cluster.knownLeader(write) === undefined) await retrying(() => cluster.findLeader(write));
    }
    const topics = byTopic(writes, ({ partition }) => partition);
    for (const entry of topics) entry.topic = cluster.qualify(entry.topic);

    await retrying(() =>
      coordinator.ask((broker) => broker.addPartitionsToTxn({ ...producer.identity, topics })),
    );
    await producer.send(writes);
    for (const { error } of writes) if (error) throw error;
    await retrying(() =>
      coordinator
        .ask((broker) => broker.endTxn({ ...producer.identity, transactionResult: true }))
        .catch(askAgainIfUnexpected),
    );
    return writes.map(({ topic, partition, nextOffset }) => ({ topic, partition, offset: nextOffset }));
  }
}
