import type { Broker as PublicBroker } from 'kafkajs';
import type { ProducerIdentity } from './encode-batch.js';
import type { BrokerAddress, ByTopic, Exchange, Outcome } from './requests.js';

export interface JoinedGroup {
  readonly errorCode: number;
  readonly generationId: number;
  readonly leaderId: string;
  readonly memberId: string;
  readonly members: readonly { memberId: string; memberMetadata: Buffer }[];
}

/**
 * The part of kafkajs's `Broker` that the log uses, as it behaves once corrected. Where an answer
 * has error codes, the caller checks them; the other calls throw.
 */
export interface Broker extends Pick<PublicBroker, 'connect' | 'offsetCommit'> {
  exchange<Answer>(exchange: Exchange<Answer>): Promise<Answer>;
  createTopics(request: { topics: object[]; timeout: number }): Promise<{
    topicErrors: (Outcome & { topic: string })[];
  }>;
  describeConfigs(request: { resources: { type: number; name: string; configNames: string[] }[] }): Promise<{
    resources: (Outcome & { configEntries: { configName: string; configValue: string }[] })[];
  }>;
  findGroupCoordinator(request: {
    groupId: string;
    coordinatorType: number;
  }): Promise<{ coordinator: BrokerAddress }>;

  initProducerId(request: {
    transactionalId: string | null;
    transactionTimeout: number;
  }): Promise<{ producerId: string; producerEpoch: number }>;
  addPartitionsToTxn(
    request: ProducerIdentity & { topics: ByTopic<number> },
  ): Promise<{ errors: { topic: string; partitionErrors: { errorCode: number }[] }[] }>;
  endTxn(request: ProducerIdentity & { transactionResult: boolean }): Promise<unknown>;

  joinGroup(request: {
    groupId: string;
    memberId: string;
    sessionTimeout: number;
    rebalanceTimeout: number;
    groupProtocols: { name: string; metadata: Buffer }[];
  }): Promise<JoinedGroup>;
  syncGroup(request: {
    groupId: string;
    memberId: string;
    generationId: number;
    groupAssignment: { memberId: string; memberAssignment: Buffer }[];
  }): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: { groupId: string; memberId: string; groupGenerationId: number }): Promise<unknown>;
  leaveGroup(request: { groupId: string; memberId: string }): Promise<unknown>;
  offsetFetch(request: {
    groupId: string;
    topics: ByTopic<{ partition: number }>;
  }): Promise<{ responses: ByTopic<{ partition: number; offset: string }> }>;
}

export function byTopic<Item extends { readonly topic: string }, Partition>(
  items: readonly Item[],
  describe: (item: Item) => Partition,
): ByTopic<Partition> {
  return [...groupBy(items, (item) => item.topic)].map(([topic, group]) => ({
    topic,
    partitions: group.map(describe),
  }));
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
