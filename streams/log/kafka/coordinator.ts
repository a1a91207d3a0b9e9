import { addressOf } from './cluster-layout.js';
import type { Cluster } from './cluster.js';
import { errorCode, explainDenial, hasCode, isRetriable } from './failures.js';
import type { BrokerRequest, Links } from './links.js';

const kinds = {
  group: { coordinatorType: 0, denied: errorCode.groupDenied, needs: 'Read' },
  'transactional id': { coordinatorType: 1, denied: errorCode.transactionalIdDenied, needs: 'Write' },
} as const;

/** The broker that looks after one group or transactional id, remembered until it fails or leaves. */
export class Coordinator {
  private address: string | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly links: Links,
    private readonly kind: keyof typeof kinds,
    /** As Kafka knows it, with the namespace. */
    readonly id: string,
  ) {}

  async ask<T>(request: BrokerRequest<T>, timeoutMs?: number): Promise<T> {
    const { cluster, kind, id } = this;
    try {
      if (this.address === undefined || !cluster.brokers.includes(this.address))
        this.address = await this.find();
      return await this.links.call(this.address, request, timeoutMs);
    } catch (error) {
      if (isRetriable(error) && !hasCode(error, errorCode.concurrentTransactions)) {
        this.address = undefined;
        cluster.recheck();
      }
      const { denied, needs } = kinds[kind];
      return explainDenial(denied, `use ${id}`, `${needs} on the ${kind} ${id}`)(error);
    }
  }

  private async find(): Promise<string> {
    const request = { groupId: this.id, coordinatorType: kinds[this.kind].coordinatorType };
    const { coordinator } = await this.cluster.askAny((broker) => broker.findGroupCoordinator(request));
    return addressOf(coordinator);
  }
}
