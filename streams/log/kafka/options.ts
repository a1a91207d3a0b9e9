import type { ConnectionOptions } from 'node:tls';
import type { Logger } from '../../logger.js';

export interface KafkaLogOptions {
  /** Any of the cluster's brokers, each as `host:port`. */
  readonly brokers: readonly string[];
  /** Put, with a dot, before every topic, group and transactional id. */
  readonly namespace?: string;
  /** `true` trusts the system's authorities. `ca`, `cert` and `key` are PEM text. */
  readonly tls?: boolean | ConnectionOptions;
  readonly sasl?: {
    readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
    readonly username: string;
    readonly password: string;
  };
  /** For new topics. The default is 3, or the number of brokers if there are fewer. */
  readonly replicationFactor?: number;
  /** How long a silent member keeps its share. The default is 7 s. */
  readonly sessionTimeoutMs?: number;
  /** Leaves topics that exist with the retention that they have, whatever `ensureTopics` is given. */
  readonly keepsRetention?: boolean;
  /** The longest time between two markers in a compacted topic. The default is an hour. */
  readonly segmentRollEveryMs?: number;
  readonly logger?: Logger;
}

export function checkOptions({ brokers, namespace = '', ...options }: KafkaLogOptions): void {
  if (brokers.length === 0) throw new RangeError('Name at least one Kafka broker, as host:port.');
  brokers.forEach(parseAddress);
  if (!/^[\w-]*$/.test(namespace)) {
    throw new RangeError(`The namespace "${namespace}" may hold only letters, digits, "_" and "-".`);
  }
  for (const name of ['replicationFactor', 'sessionTimeoutMs'] as const) {
    const value = options[name] ?? 1;
    if (!Number.isInteger(value) || value < 1)
      throw new RangeError(`${name} must be a positive integer, not ${value}.`);
  }
}

export function parseAddress(address: string): { host: string; port: number } {
  const [, host, port] = /^\[?([\w.:-]+?)\]?:(\d+)$/.exec(address.trim()) ?? [];
  if (!host || Number(port) > 65_535) throw new RangeError(`The Kafka broker "${address}" is not host:port.`);
  return { host, port: Number(port) };
}
