import { silentLogger, type Logger } from '../../logger.js';
import type { TopicPartition } from '../log.js';
import type { Broker, BrokerAddress } from './broker.js';
import { errorCode, hasCode, isRetriable, KafkaError, refusal } from './failures.js';
import { Links, type BrokerRequest } from './links.js';
import type { KafkaLogOptions } from './options.js';

/** The address of each partition's leader, if it has one. Empty if the topic does not exist. */
type Leaders = readonly (string | undefined)[];

const coordinatorTypes = { group: 0, transaction: 1 };
const lookupTimeoutMs = 5000;

const addressOf = ({ host, port }: BrokerAddress): string => `${host}:${port}`;

/** Knows the names that things have in Kafka, and which broker serves each. Its calls try once. */
export class Cluster {
  readonly logger: Logger;
  private readonly prefix: string;
  private readonly links: Links;
  private readonly leaders = new Map<string, Leaders>();
  private readonly lookups = new Map<string, Promise<Leaders>>();
  private discovered: readonly string[] = [];
  private contact: string | undefined;
  private contactsTried = 0;

  constructor(readonly options: KafkaLogOptions) {
    this.logger = options.logger ?? silentLogger;
    this.prefix = options.namespace ? `${options.namespace}.` : '';
    this.links = new Links(options);
  }

  get brokerCount(): number {
    return this.discovered.length;
  }

  qualify(name: string): string {
    return this.prefix + name;
  }

  unqualify(name: string): string {
    return name.slice(this.prefix.length);
  }

  /** Keeps to one broker for as long as it answers. */
  async askAny<T>(request: BrokerRequest<T>, timeoutMs = lookupTimeoutMs, links = this.links): Promise<T> {
    const known = [...this.options.brokers, ...this.discovered];
    const contact = (this.contact ??= known[this.contactsTried++ % known.length] as string);
    try {
      return await links.call(contact, request, timeoutMs);
    } catch (error) {
      if (this.contact === contact) this.contact = undefined;
      throw error;
    }
  }

  async describe(topics: readonly string[]): ReturnType<Broker['metadata']> {
    const metadata = await this.askAny((broker) =>
      broker.metadata(topics.map((topic) => this.qualify(topic))),
    );
    if (metadata.brokers.length === 0) throw new KafkaError('No Kafka broker is ready.', { retriable: true });
    this.discovered = metadata.brokers.map(addressOf);
    return metadata;
  }

  /** Asks afresh. Callers that overlap share one request. */
  lookUpLeaders(topic: string): Promise<Leaders> {
    let lookup = this.lookups.get(topic);
    if (!lookup) {
      lookup = this.requestLeaders(topic).finally(() => this.lookups.delete(topic));
      this.lookups.set(topic, lookup);
    }
    return lookup;
  }

  knownLeader({ topic, partition }: TopicPartition): string | undefined {
    return this.leaders.get(topic)?.[partition];
  }

  async findLeader({ topic, partition }: TopicPartition): Promise<string> {
    const leaders = await this.lookUpLeaders(topic);
    const leader = leaders[partition];
    if (leader !== undefined) return leader;
    const name = this.qualify(topic);
    if (partition in leaders)
      throw new KafkaError(`${name} partition ${partition} has no leader.`, { retriable: true });
    const message = leaders.length === 0 ? 'does not exist' : `has no partition ${partition}`;
    throw new KafkaError(`The topic ${name} ${message}.`, { retriable: false, code: errorCode.unknownTopic });
  }

  forgetLeaders(topic: string): void {
    this.leaders.delete(topic);
  }

  async askLeader<T>(links: Links, of: TopicPartition, request: BrokerRequest<T>): Promise<T> {
    try {
      return await links.call(this.knownLeader(of) ?? (await this.findLeader(of)), request);
    } catch (error) {
      this.forgetLeaders(of.topic);
      throw error;
    }
  }

  close(): void {
    this.links.close();
    this.leaders.clear();
  }

  private async requestLeaders(name: string): Promise<Leaders> {
    const { brokers, topicMetadata } = await this.describe([name]);
    const addresses = new Map(brokers.map((node) => [node.nodeId, addressOf(node)]));
    const leaders: (string | undefined)[] = [];
    for (const { topic, topicErrorCode: code, partitionMetadata } of topicMetadata) {
      if (code !== 0 && code !== errorCode.unknownTopic) throw refusal(code, `describe ${topic}`);
      for (const { partitionId, leader } of partitionMetadata) leaders[partitionId] = addresses.get(leader);
    }
    this.leaders.set(name, leaders);
    return leaders;
  }
}

/** The broker that looks after one group or transactional id, remembered until it fails. */
export class Coordinator {
  private address: string | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly links: Links,
    private readonly type: keyof typeof coordinatorTypes,
    /** As Kafka knows it, with the namespace. */
    readonly id: string,
  ) {}

  async ask<T>(request: BrokerRequest<T>, timeoutMs?: number): Promise<T> {
    try {
      return await this.links.call((this.address ??= await this.find()), request, timeoutMs);
    } catch (error) {
      if (isRetriable(error) && !hasCode(error, errorCode.concurrentTransactions)) this.address = undefined;
      throw error;
    }
  }

  private async find(): Promise<string> {
    const request = { groupId: this.id, coordinatorType: coordinatorTypes[this.type] };
    return addressOf(
      (await this.cluster.askAny((broker) => broker.findGroupCoordinator(request))).coordinator,
    );
  }
}
