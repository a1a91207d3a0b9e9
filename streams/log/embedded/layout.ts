import type { TopicPartition } from '../log.js';

/*
 * The embedded log's LevelDB keys. Names are URI-encoded.
 *
 *   !written                                                      when the last batch was written
 *   format                                                        the format version
 *   topic/<topic>                                                 TopicSpec
 *   position/<group>/<topic>/<partition>                          [group, Position]
 *   cleanup/<topic>/<partition>/                                  Cleanup
 *   chunk/<topic>/<partition>/<nextOffset>/<newestMs>/<bytes>     a chunk, named by its end
 *
 * A partition's last key is its whole state, so a commit writes nothing but chunks.
 */
export const formatVersion = 1;
export const formatKey = 'format';
export const topicsPrefix = 'topic/';
export const positionsPrefix = 'position/';

/** A partition as it stood just after a chunk was appended. No field ever falls from one chunk to the next. */
export interface PartitionEnd {
  readonly nextOffset: number;
  readonly newestMs: number;
  /** All that the partition has ever been given. */
  readonly writtenBytes: number;
}

/** How far retention and compaction have got in a partition. */
export interface Cleanup {
  /** The last chunk that retention removed. */
  readonly dropped: PartitionEnd;
  /** The last chunk that compaction covered, and when. */
  readonly compacted: PartitionEnd;
  readonly compactedAtMs: number;
  readonly compactedAwayBytes: number;
}

const origin: PartitionEnd = { nextOffset: 0, newestMs: Number.MIN_SAFE_INTEGER, writtenBytes: 0 };
export const noCleanup: Cleanup = {
  dropped: origin,
  compacted: origin,
  compactedAtMs: 0,
  compactedAwayBytes: 0,
};

export interface KeyRange {
  readonly gte: string;
  readonly lt: string;
}

const pathOf = ({ topic, partition }: TopicPartition): string => `${encodeURIComponent(topic)}/${partition}/`;
const sortable = (offset: number): string => String(offset).padStart(16, '0');

export const under = (prefix: string): KeyRange => ({ gte: prefix, lt: `${prefix}\x7f` });
export const topicKey = (topic: string): string => topicsPrefix + encodeURIComponent(topic);
export const cleanupKey = (place: TopicPartition): string => `cleanup/${pathOf(place)}`;
export const cleanupsPrefix = (topic: string): string => `cleanup/${encodeURIComponent(topic)}/`;
export const groupPrefix = (group: string): string => `${positionsPrefix}${encodeURIComponent(group)}/`;
export const chunksPrefix = (place: TopicPartition): string => `chunk/${pathOf(place)}`;

export function positionKey(group: string, place: TopicPartition): string {
  return groupPrefix(group) + pathOf(place);
}

export function chunkKey(prefix: string, end: PartitionEnd): string {
  return `${prefix}${sortable(end.nextOffset)}/${end.newestMs}/${end.writtenBytes}`;
}

/** Null unless it is a chunk's key. */
export function placeOf(key: string): TopicPartition | null {
  const [kind, topic = '', partition] = key.split('/');
  return kind === 'chunk' ? { topic: decodeURIComponent(topic), partition: Number(partition) } : null;
}

export function endOf(key: string): PartitionEnd {
  const [nextOffset, newestMs, writtenBytes] = key.split('/').slice(3);
  return { nextOffset: Number(nextOffset), newestMs: Number(newestMs), writtenBytes: Number(writtenBytes) };
}

/** The chunks that end after `from` and no later than `to`. */
export function chunksBetween(prefix: string, from: number, to: number): KeyRange {
  return { gte: prefix + sortable(from + 1), lt: prefix + sortable(to + 1) };
}
