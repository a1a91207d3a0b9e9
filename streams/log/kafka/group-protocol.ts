import kafkajs from 'kafkajs';
import type { TopicPartition } from '../log.js';
import type { Subscription } from './assignor.js';
import { byTopic } from './broker.js';

/** Members talk in the standard consumer format, so Kafka's own tools can show who owns what. */
const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;

/** The name carries the version of the user data: a group admits only members that share a name. */
export const protocolName = 'hailstream-sticky-1';

/** The coordinator rebalances only for a member whose data has changed, which `attempt` ensures. */
export function encodeClaim({ topics, owned, generation, isCutOff }: Subscription, attempt: number): Buffer {
  const userData = Buffer.from(JSON.stringify({ owned, generation, isCutOff, attempt }));
  return MemberMetadata.encode({ version: 0, topics: [...topics], userData });
}

export function decodeClaim(memberId: string, bytes: Buffer): Subscription {
  const metadata = MemberMetadata.decode(bytes);
  if (!metadata) throw new Error(`Group member ${memberId} sent no subscription.`);
  const { owned, generation, isCutOff } = JSON.parse(metadata.userData.toString()) as Subscription;
  return { memberId, topics: metadata.topics, owned, generation, isCutOff };
}

export function encodeShare(share: readonly TopicPartition[]): Buffer {
  const entries = byTopic(share, ({ partition }) => partition).map(
    ({ topic, partitions }) => [topic, partitions] as const,
  );
  return MemberAssignment.encode({
    version: 0,
    assignment: Object.fromEntries(entries),
    userData: Buffer.alloc(0),
  });
}

export function decodeShare(bytes: Buffer): TopicPartition[] {
  return Object.entries(MemberAssignment.decode(bytes)?.assignment ?? {}).flatMap(([topic, partitions]) =>
    partitions.map((partition) => ({ topic, partition })),
  );
}
