import type { BrokerAddress, Metadata } from './requests.js';

/** Who serves a partition. Brokers are named by their addresses. */
export interface Route {
  readonly leader: string;
  readonly leaderEpoch: number;
  /** Those that are alive. */
  readonly followers: readonly string[];
  /** How many followers must know of no later leader, for this one to be the present one. */
  readonly witnessesNeeded: number;
}

export interface TopicLayout {
  readonly errorCode: number;
  /** By partition. One without a leader has none. */
  readonly routes: readonly (Route | undefined)[];
}

/** The cluster as one broker sees it. */
export interface ClusterLayout {
  readonly toldBy: string;
  readonly brokers: readonly string[];
  readonly topics: ReadonlyMap<string, TopicLayout>;
  /** Rises with each topic created and each leader elected. */
  readonly elections: number;
}

export const addressOf = ({ host, port }: BrokerAddress): string => `${host}:${port}`;

export const minInSync = (replicas: number): number => (replicas >= 3 ? 2 : 1);

export function layoutOf({ brokers, topics }: Metadata, toldBy: string): ClusterLayout {
  const addresses = new Map(brokers.map((broker) => [broker.nodeId, addressOf(broker)]));
  const layouts = new Map<string, TopicLayout>();
  let elections = 0;
  for (const { topic, errorCode, partitions } of topics) {
    const routes: (Route | undefined)[] = [];
    for (const { partition, leader: leaderId, leaderEpoch, replicas, inSync } of partitions) {
      elections += leaderEpoch + 1;
      const leader = addresses.get(leaderId);
      const followers = replicas.flatMap((id) => (id === leaderId ? [] : (addresses.get(id) ?? [])));
      // A later leader's writes reached `minInSync` replicas, so the leader and these must include one of
      // them. With too few replicas for that, only one that is in sync could have been elected.
      const candidates = replicas.length >= 3 ? replicas.length : inSync.length;
      const witnessesNeeded = Math.max(0, candidates - minInSync(replicas.length));
      routes[partition] =
        leader === undefined ? undefined : { leader, leaderEpoch, followers, witnessesNeeded };
    }
    layouts.set(topic, { errorCode, routes });
  }
  return { toldBy, brokers: [...addresses.values()], topics: layouts, elections };
}

/** A broker that is cut off misses elections, and does not know that it no longer counts as alive. */
export function laterOf(a: ClusterLayout, b: ClusterLayout): ClusterLayout {
  return (b.elections - a.elections || a.brokers.length - b.brokers.length) > 0 ? b : a;
}
