import type { Message } from '../../schemas/codec.js';
import type { TopicDefinition } from '../../schemas/topics.js';
import { Backoff, pause } from '../../streams/backoff.js';
import { errorText } from '../../streams/dead-letters.js';
import { PositionLostError } from '../../streams/log/errors.js';
import type { Batch, LogRecord, Position, Reader, TopicPartition } from '../../streams/log/log.js';
import type { Logger } from '../../streams/logger.js';
import type { LogAccess } from './access.js';

export interface ReaderAccess extends LogAccess {
  readonly logger: Logger;
}

const pollMs = 5000;

const nameOf = ({ topic, partition }: TopicPartition): string => `${topic}/${partition}`;

/** A bad record is passed over: the consumers that own the topic send it to the dead letters. */
export async function handleEach<M extends Message>(
  { codec, logger }: ReaderAccess,
  topic: TopicDefinition<M>,
  records: readonly LogRecord[],
  handle: (message: M, record: LogRecord) => void,
): Promise<void> {
  await codec.prepare(records);
  for (const record of records) {
    try {
      handle(codec.decode(topic, record.value), record);
    } catch (error) {
      const { partition, offset } = record;
      logger.warn({ topic: topic.name, partition, offset, problem: errorText(error) }, 'record passed over');
    }
  }
}

/** Reads partitions from given positions for as long as the replica runs, through any outage. */
export class Follower {
  /** Why it cannot read just now. */
  problem: string | null = null;
  private readonly positions = new Map<string, Position>();
  private readonly stopping = new AbortController();
  private readonly finished: Promise<void>;
  private reader: Reader | null = null;

  /** `lingerMs` is a pause on reaching the end, which makes the next batches larger. */
  constructor(
    private readonly reading: ReaderAccess,
    from: readonly Position[],
    private readonly handle: (batch: Batch) => Promise<void>,
    private readonly lingerMs = 0,
  ) {
    for (const position of from) this.moveTo(position, position.offset);
    this.finished = this.run(this.stopping.signal);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.reader?.close();
    await this.finished;
  }

  private async run(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(1000);
    while (!signal.aborted) {
      try {
        await this.turn(signal);
        backoff.reset();
      } catch (error) {
        await this.reader?.close().catch(() => undefined);
        this.reader = null;
        if (!signal.aborted) this.diagnose(error);
        await backoff.wait(signal);
      }
    }
  }

  private async turn(signal: AbortSignal): Promise<void> {
    this.reader ??= this.reading.log.openReader([...this.positions.values()]);
    // A short wait after a failure, so that readiness returns as soon as the log does.
    const batches = await this.reader.poll(this.problem === null ? pollMs : 100);
    for (const batch of batches) {
      if (batch.records.length > 0) await this.handle(batch);
      this.moveTo(batch, batch.nextOffset);
    }
    this.problem = null;
    // A closed log answers every poll at once with nothing, which must not starve the event loop.
    const restMs = batches.length === 0 ? 1 : this.lingerMs;
    if (restMs > 0 && batches.every((batch) => batch.nextOffset >= batch.endOffset))
      await pause(restMs, signal);
  }

  private moveTo({ topic, partition }: TopicPartition, offset: number): void {
    this.positions.set(nameOf({ topic, partition }), { topic, partition, offset });
  }

  private diagnose(error: unknown): void {
    const problem = errorText(error);
    if (error instanceof PositionLostError) this.moveTo(error.position, error.bounds.start);
    if (problem !== this.problem)
      this.reading.logger.warn({ problem }, 'the API cannot read the log; it will retry');
    this.problem = problem;
  }
}
