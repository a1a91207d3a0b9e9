import type { OffsetRange, TopicPartition } from '../log.js';
import type { Route } from './cluster-layout.js';
import type { Cluster } from './cluster.js';
import { errorCode, KafkaError, onTopic, refusal, retrying } from './failures.js';
import type { Links } from './links.js';
import { firstAnswers } from './quorum.js';
import { listOffset } from './requests.js';

/** What Kafka takes in place of a time, to mean either end of a partition. */
const earliest = -2;
const latest = -1;

/** What a follower says if its leader epoch is the one asked about, or an earlier one. */
const knowsNoLaterLeader: readonly number[] = [errorCode.notLeader, errorCode.unknownLeaderEpoch];

/**
 * Where partitions start and end. A leader that is cut off from its peers goes on answering after another
 * has taken over, so it is believed only if its followers know of no later one.
 */
export class Offsets {
  constructor(
    private readonly cluster: Cluster,
    private readonly links: Links,
  ) {}

  async bounds(of: TopicPartition): Promise<OffsetRange> {
    const start = await this.list(of, earliest);
    return { start, end: await this.end(of) };
  }

  end(of: TopicPartition): Promise<number> {
    return this.list(of, latest);
  }

  async at(of: TopicPartition, timeMs: number): Promise<number> {
    // The end is taken first, or a record appended between the two questions would be missed.
    const end = await this.end(of);
    const found = await this.list(of, Math.min(Math.max(0, Math.ceil(timeMs)), Number.MAX_SAFE_INTEGER));
    return found < 0 ? end : found;
  }

  private list(of: TopicPartition, timestamp: number): Promise<number> {
    const { cluster } = this;
    return retrying(async () => {
      try {
        return await this.ask(of, cluster.knownRoute(of) ?? (await cluster.findRoute(of)), timestamp);
      } catch (error) {
        cluster.recheck();
        throw error;
      }
    });
  }

  private async ask({ topic, partition }: TopicPartition, route: Route, timestamp: number): Promise<number> {
    const name = this.cluster.qualify(topic);
    const request = listOffset(name, partition, route.leaderEpoch, timestamp);
    const askExpecting = async (address: string, expected: readonly number[]): Promise<number> => {
      const { errorCode: code, offset } = await this.links.exchange(address, request);
      if (expected.includes(code)) return offset;
      throw refusal(code, `list the offsets of ${name} partition ${partition}`, onTopic('Read', name));
    };
    const witnesses = route.witnessesNeeded === 0 ? [] : route.followers;
    const [offset, { length: confirmations }] = await Promise.all([
      askExpecting(route.leader, [0]),
      firstAnswers(
        witnesses.map((follower) => askExpecting(follower, knowsNoLaterLeader)),
        route.witnessesNeeded,
      ),
    ]);
    if (confirmations >= route.witnessesNeeded) return offset;
    throw new KafkaError(
      `Too few replicas can confirm that ${route.leader} still leads ${name} partition ${partition}.`,
      { retriable: true },
    );
  }
}
