import type { NewRecord } from '../log.js';
import type { Cluster } from './cluster.js';
import { asError, errorCode, explainDenial, retrying } from './failures.js';
import { closedError, type Links } from './links.js';
import { Producer, writesOf } from './producer.js';
import { checkedBytes } from './record-size.js';

const appendTimeoutMs = 5000;
export const maxQueuedBytes = 32 << 20;
/** What a waiting record costs beyond its contents, so that empty ones are bounded too. */
const recordOverheadBytes = 100;

interface PendingAppend {
  readonly records: readonly NewRecord[];
  readonly settle: (error?: Error) => void;
}

/**
 * Appends outside transactions. One send is in flight, and the calls that arrive meanwhile share the
 * next. Durable appends wait for all replicas and are retried without duplicates; best-effort ones
 * wait for the leader and are tried once.
 */
export class Appender {
  private readonly links: Links;
  private readonly waiting = new Set<PendingAppend>();
  private queuedBytes = 0;
  private producer: Producer | undefined;
  private draining: Promise<void> | undefined;
  private closed = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly mode: 'durable' | 'bestEffort',
  ) {
    this.links = cluster.newLinks();
  }

  async append(records: readonly NewRecord[]): Promise<void> {
    if (this.closed) throw closedError();
    if (records.length === 0) return;
    const bytes = checkedBytes(records) + records.length * recordOverheadBytes;
    if (this.queuedBytes > 0 && this.queuedBytes + bytes > maxQueuedBytes) {
      throw new Error(
        `Kafka is not keeping up: ${this.queuedBytes} bytes are already waiting to be appended.`,
      );
    }
    this.queuedBytes += bytes;
    let settle: PendingAppend['settle'] = () => undefined;
    const outcome = new Promise<Error | undefined>((resolve) => (settle = resolve));
    const call = { records, settle };
    const timer = setTimeout(
      () => settle(new Error(`Kafka did not take an append in ${appendTimeoutMs} ms.`)),
      appendTimeoutMs,
    );
    this.waiting.add(call);
    this.draining ??= this.drain();

    const error = await outcome;
    clearTimeout(timer);
    this.waiting.delete(call);
    this.queuedBytes -= bytes;
    if (error) throw error;
  }

  /** Lets the appends already made finish. */
  async close(): Promise<void> {
    this.closed = true;
    const timer = setTimeout(() => this.links.close(), appendTimeoutMs);
    await this.draining;
    clearTimeout(timer);
    this.links.close();
  }

  private async drain(): Promise<void> {
    // Calls made in the same turn share the first send too.
    await Promise.resolve();
    while (this.waiting.size > 0) {
      const calls = [...this.waiting];
      this.waiting.clear();
      await this.send(calls).catch((error) => calls.forEach((call) => call.settle(asError(error))));
    }
    this.draining = undefined;
  }

  private async send(calls: readonly PendingAppend[]): Promise<void> {
    const retryForMs = this.mode === 'durable' ? appendTimeoutMs - 500 : 0;
    this.producer ??= await retrying(() => this.newProducer(), retryForMs);
    const writes = writesOf(calls.flatMap((call) => call.records));
    await this.producer.send(writes, retryForMs);

    const failed = writes.filter(({ error }) => error);
    if (failed.length > 0) this.producer = undefined;
    for (const { records, settle } of calls) {
      // A partition in trouble fails only the calls that wrote to it.
      const own = failed.find(({ topic, partition }) =>
        records.some((r) => r.topic === topic && r.partition === partition),
      );
      settle(own?.error);
    }
  }

  private async newProducer(): Promise<Producer> {
    const { cluster, links } = this;
    if (this.mode === 'bestEffort') {
      return new Producer(
        cluster,
        links,
        { transactionalId: null, producerId: -1, producerEpoch: -1 },
        'leader',
      );
    }
    const { producerId, producerEpoch } = await cluster
      .askAny((broker) =>
        broker.initProducerId({ transactionalId: null, transactionTimeout: appendTimeoutMs }),
      )
      .catch(
        explainDenial(
          errorCode.clusterDenied,
          'begin appending',
          `Write on the topics ${cluster.qualify('*')}`,
        ),
      );
    return new Producer(
      cluster,
      links,
      { transactionalId: null, producerId: Number(producerId), producerEpoch },
      'all',
    );
  }
}
