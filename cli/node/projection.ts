import { type TopicInfo, topics } from '../../schemas/topics.js';
import type { Clock } from '../../streams/clock/clock.js';
import { deadLetter, stopsReader } from '../../streams/dead-letters.js';
import type { NewRecord } from '../../streams/log/log.js';
import type { Logger } from '../../streams/logger.js';
import { Sink, type SinkOptions } from '../../streams/sink.js';
import type { Storage } from '../storage/storage.js';

export interface Projection<E> extends Omit<SinkOptions, 'log' | 'logger' | 'topics' | 'write'> {
  readonly sources: readonly TopicInfo[];
  readonly apply: (events: E[]) => Promise<void>;
  /** Off for a reader that starts over now and then, which would report the same bad record each time. */
  readonly deadLetters?: boolean;
}

/** A sink that is given decoded events. */
export function startProjection<E>(
  { log, codec, stampNow }: Storage & Clock,
  logger: Logger,
  projection: Projection<E>,
): Promise<Sink> {
  const { group, sources } = projection;
  const write: SinkOptions['write'] = async (batches) => {
    const events: E[] = [];
    const rejected: NewRecord[] = [];
    for (const source of sources) {
      for (const { records } of batches.filter(({ topic }) => topic === source.name)) {
        await codec.prepare(records);
        for (const record of records) {
          try {
            events.push(codec.decode(source, record.value) as E);
          } catch (error) {
            if (stopsReader(error)) throw error;
            rejected.push(deadLetter(topics.deadLetters.name, record, { consumer: group, error }));
          }
        }
      }
    }
    await projection.apply(events);
    if (projection.deadLetters && rejected.length > 0) await log.append(rejected);
  };
  return Sink.start({ ...projection, log, logger, stampNow, topics: sources.map(({ name }) => name), write });
}
