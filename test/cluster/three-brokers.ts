import { rm } from 'node:fs/promises';
import type { Admin, ITopicMetadata } from 'kafkajs';
import { brokerPort, type NodeId, nodeIds, replicatedKafkaService } from '../../scripts/services/kafka.js';
import { remove, runningPid, start, stop } from '../../scripts/services/lifecycle.js';
import { loopback, portOf, type Service, type ServiceSet } from '../../scripts/services/service.js';
import { ByteWriter } from '../../streams/log/kafka/bytes.js';
import { Links } from '../../streams/log/kafka/links.js';
import { until } from '../storm/caller.js';
import { unusedSet } from '../support/cluster.js';
import { withAdmin } from '../support/kafka-admin.js';
import { Relay } from './relay.js';

interface BrokerNode {
  readonly service: Service;
  /** What clients, other brokers and other controllers reach it through. */
  readonly relays: Readonly<Record<'client' | 'peer' | 'controller', Relay>>;
  /** Reaches it past the relays, as only the test does. */
  readonly direct: string;
}

/** ElectLeaders for every partition's preferred replica, which kafkajs cannot ask for. */
const electPreferred = {
  apiKey: 43,
  apiVersion: 1,
  body: new ByteWriter().int8(0).int32(-1).int32(3000).bytes,
  decode: () => ({ clientSideThrottleTime: 0 }),
};

/** kafkajs may put its question to any broker, and would wait 30 s for a frozen one. */
const impatient = { requestTimeout: 1000, retry: { retries: 0 } };

function nodeOf([set, ...spare]: readonly ServiceSet[], id: NodeId): BrokerNode {
  const own = set as ServiceSet;
  const sparePort = (of: NodeId, index: number) => portOf(spare[of - 1] as ServiceSet, 'kafka') + index;
  const direct = `${loopback}:${brokerPort(own, id)}`;
  const ports = { client: sparePort(id, 0), peer: sparePort(id, 1), controller: brokerPort(own, id) + 1 };
  const relays = {
    client: new Relay(sparePort(id, 2), ports.client),
    peer: new Relay(sparePort(id, 3), ports.peer),
    controller: new Relay(sparePort(id, 4), ports.controller),
  };
  const listeners = (client: number, peer: number, controller: number) =>
    `DIRECT://${direct},CLIENT://${loopback}:${client},PEER://${loopback}:${peer},CONTROLLER://${loopback}:${controller}`;
  const service = replicatedKafkaService(own, id, {
    listeners: listeners(ports.client, ports.peer, ports.controller),
    'advertised.listeners': listeners(relays.client.port, relays.peer.port, relays.controller.port),
    'listener.security.protocol.map': ['DIRECT', 'CLIENT', 'PEER', 'CONTROLLER']
      .map((name) => `${name}:PLAINTEXT`)
      .join(),
    'inter.broker.listener.name': 'PEER',
    'controller.quorum.voters': nodeIds.map((of) => `${of}@${loopback}:${sparePort(of, 4)}`).join(),
    // Leaders move only when a test moves them.
    'auto.leader.rebalance.enable': false,
  });
  return { service, relays, direct };
}

/** Three real brokers of the caller's own, with a relay on every link so that any can be cut. */
export class ThreeBrokers {
  private readonly frozen = new Set<NodeId>();

  private constructor(
    private readonly sets: readonly ServiceSet[],
    private readonly nodes: readonly BrokerNode[],
  ) {}

  static async start(): Promise<ThreeBrokers> {
    const sets: ServiceSet[] = [];
    while (sets.length <= nodeIds.length) sets.push(await unusedSet(sets));
    const brokers = new ThreeBrokers(
      sets,
      nodeIds.map((id) => nodeOf(sets, id)),
    );
    try {
      await Promise.all(brokers.relays.map((relay) => relay.listen()));
      await Promise.all(nodeIds.map((id) => brokers.start(id)));
    } catch (error) {
      await brokers.close();
      throw error;
    }
    return brokers;
  }

  /** All three, as clients reach them. */
  addresses(first: NodeId = 1): string[] {
    return [first, ...others(first)].map((id) => this.clientRelay(id).address);
  }

  /** No cut affects these. */
  get directAddresses(): string[] {
    return this.nodes.map(({ direct }) => direct);
  }

  clientRelay(id: NodeId): Relay {
    return this.node(id).relays.client;
  }

  /** Resolves once its copies are in sync. */
  start(id: NodeId): Promise<void> {
    return start(this.node(id).service);
  }

  stop(id: NodeId): Promise<void> {
    return stop(this.node(id).service);
  }

  kill(id: NodeId): Promise<void> {
    return stop(this.node(id).service, 'SIGKILL');
  }

  async freeze(id: NodeId): Promise<void> {
    process.kill(await this.pidOf(id), 'SIGSTOP');
    this.frozen.add(id);
  }

  /** Clients still reach it. */
  async cutFromPeers(id: NodeId): Promise<void> {
    const pid = await this.pidOf(id);
    for (const each of nodeIds) {
      const { peer, controller } = this.node(each).relays;
      for (const relay of [peer, controller]) relay.cut(each === id ? 'everyone' : [pid]);
    }
  }

  /** Resolves once the other two have given up on it, and lead all that it led. */
  async untilDropped(id: NodeId): Promise<void> {
    for (const asked of others(id)) {
      const isDropped = async (admin: Admin) =>
        (await admin.describeCluster()).brokers.every(({ nodeId }) => nodeId !== id);
      await until(
        `broker ${id} to be dropped`,
        () => withAdmin(this.node(asked).direct, isDropped, impatient).catch(() => false),
        250,
      );
    }
  }

  /** Ends every cut and freeze, starts what is stopped, and resolves once all three are in sync. */
  async heal(): Promise<void> {
    for (const relay of this.relays) relay.heal();
    for (const id of this.frozen) process.kill(await this.pidOf(id), 'SIGCONT');
    this.frozen.clear();
    await Promise.all(nodeIds.map((id) => this.start(id)));
    const isWhole = ({ partitions }: ITopicMetadata) =>
      partitions.every(({ isr }) => isr.length === nodeIds.length);
    // One that was away believes itself in sync until it has heard otherwise.
    for (const asked of nodeIds) {
      await until(
        'every copy to be in sync',
        () =>
          this.topics(asked).then(
            (all) => all.every(isWhole),
            () => false,
          ),
        250,
      );
    }
  }

  /**
   * Has these brokers take turns at leading each topic's partitions. That moves the coordinators too, which
   * are the leaders of Kafka's own topics.
   */
  async lead(leaders: readonly NodeId[]): Promise<void> {
    const [asked = 1] = leaders;
    const leaderOf = (partition: number) => leaders[partition % leaders.length] as NodeId;
    const topics = (await this.topics(asked)).map(({ name, partitions }) => ({
      topic: name,
      partitionAssignment: partitions.map(({ partitionId: partition }) => ({
        partition,
        replicas: [leaderOf(partition), ...others(leaderOf(partition))],
      })),
    }));
    await withAdmin(this.node(asked).direct, (admin) =>
      admin.alterPartitionReassignments({ topics, timeout: 30_000 }),
    );
    const links = new Links({}, () => undefined);
    const areElected = async () => {
      await links.exchange(this.node(asked).direct, electPreferred).catch(() => undefined);
      const partitions = (await this.topics(asked)).flatMap((topic) => topic.partitions);
      return partitions.every(({ partitionId, leader }) => leader === leaderOf(partitionId));
    };
    await until('the leaders to move', areElected, 250).finally(() => links.close());
  }

  async close(): Promise<void> {
    await Promise.all(this.nodes.map(({ service }) => remove(service)));
    for (const relay of this.relays) relay.close();
    for (const { dir } of this.sets) await rm(dir, { recursive: true, force: true });
  }

  private get relays(): Relay[] {
    return this.nodes.flatMap(({ relays }) => Object.values(relays));
  }

  private node(id: NodeId): BrokerNode {
    return this.nodes[id - 1] as BrokerNode;
  }

  private async pidOf(id: NodeId): Promise<number> {
    const pid = await runningPid(this.node(id).service);
    if (pid === null) throw new Error(`Broker ${id} is not running.`);
    return pid;
  }

  private async topics(asked: NodeId): Promise<ITopicMetadata[]> {
    return (await withAdmin(this.node(asked).direct, (admin) => admin.fetchTopicMetadata())).topics;
  }
}

export const others = (id: NodeId): NodeId[] => nodeIds.filter((each) => each !== id);
