import { addTo, inSlices } from '../batches.js';
import type { Revision } from './projection.js';
import { maxScriptPairs, type RedisClient } from './redis-connection.js';

export const numberWidth = 16;

export function stampOf(rank: number): string {
  return String(rank).padStart(numberWidth, '0');
}

export function revisionStamp({ at, version }: Revision): string {
  return stampOf(at) + stampOf(version);
}

/**
 * A map whose values begin with a stamp, where no write replaces a greater stamp. It is spread over
 * `shards` Redis hashes, so that a batch is a few commands and a cluster's nodes share the work.
 */
export class StampedHash {
  constructor(
    private readonly client: RedisClient,
    private readonly name: string,
    private readonly stampWidth: number,
    private readonly shards: number,
  ) {}

  /** Gives the fields that kept a newer value. */
  async put(values: ReadonlyMap<string, string>): Promise<Set<string>> {
    const byShard = new Map<number, string[]>();
    for (const [field, value] of values) addTo(byShard, this.shardOf(field), field, value);
    const writes = [...byShard].flatMap(([shard, pairs]) =>
      inSlices(pairs, 2 * maxScriptPairs).map((slice) =>
        this.client.putFields(`${this.name}:${shard}`, this.stampWidth, JSON.stringify(slice)),
      ),
    );
    return new Set((await Promise.all(writes)).flat());
  }

  /** What follows the stamp, for each field where anything does. */
  async get(fields: readonly string[]): Promise<Map<string, string>> {
    const byShard = new Map<number, string[]>();
    for (const field of fields) addTo(byShard, this.shardOf(field), field);
    const found = new Map<string, string>();
    const reads = [...byShard].map(async ([shard, itsFields]) => {
      const values = await this.client.hmget(`${this.name}:${shard}`, ...itsFields);
      itsFields.forEach((field, index) => {
        const payload = values[index]?.slice(this.stampWidth);
        if (payload) found.set(field, payload);
      });
    });
    await Promise.all(reads);
    return found;
  }

  /** Also those that hold only a stamp. */
  async fields(): Promise<string[]> {
    const reads = Array.from({ length: this.shards }, (_, shard) =>
      this.client.hkeys(`${this.name}:${shard}`),
    );
    return (await Promise.all(reads)).flat();
  }

  /** Collects a batch for `put`, by the rule that Redis will apply. */
  keepNewest(batch: Map<string, string>, field: string, value: string): void {
    if ((batch.get(field) ?? '').slice(0, this.stampWidth) <= value) batch.set(field, value);
  }

  private shardOf(field: string): number {
    let hash = 0;
    for (let at = 0; at < field.length; at++) hash = (Math.imul(hash, 31) + field.charCodeAt(at)) | 0;
    return (hash >>> 0) % this.shards;
  }
}
