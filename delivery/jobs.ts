import type { Codec } from '../schemas/codec.js';
import { topics } from '../schemas/topics.js';
import type { DeliveryJob } from '../schemas/types.generated.js';
import { deadLetter, deadLetterHeaders, stopsReader } from '../streams/dead-letters.js';
import type { LogRecord, NewRecord } from '../streams/log/log.js';
import { consumerOf, type DeliveryEvent, type Destination } from './destination.js';
import type { IntakeRecord } from './queue/queue.js';

export type Origin = Pick<LogRecord, 'topic' | 'partition' | 'offset' | 'key' | 'value'>;

/** Redrive adds this header: the letter's own offset in the dead-letter topic. */
const letterIdHeader = 'dlq.id';

const isLetter = (record: LogRecord): boolean => record.topic === topics.deliveryRedrive.name;

function wholeNumber(text: string | undefined): number | undefined {
  return /^\d{1,15}$/.test(text ?? '') ? Number(text) : undefined;
}

function originOfRecord(record: LogRecord): Origin {
  const { headers, key, value } = record;
  if (!isLetter(record))
    return { topic: record.topic, partition: record.partition, offset: record.offset, key, value };
  return {
    topic: headers[deadLetterHeaders.topic] ?? record.topic,
    partition: wholeNumber(headers[deadLetterHeaders.partition]) ?? record.partition,
    offset: wholeNumber(headers[deadLetterHeaders.offset]) ?? record.offset,
    key,
    value,
  };
}

export function originOfJob({ origin }: DeliveryJob): Origin {
  return { ...origin, value: origin.value === null ? null : Buffer.from(origin.value, 'base64') };
}

/** Gives an error if the record is at fault, and throws one if this process is. Call `codec.prepare` first. */
export function eventOf(codec: Codec, { name, sources }: Destination, origin: Origin): DeliveryEvent | Error {
  const source = sources.find((topic) => topic.name === origin.topic);
  try {
    if (!source) throw new Error(`${name} takes no records of ${origin.topic}.`);
    return codec.decode(source, origin.value) as DeliveryEvent;
  } catch (error) {
    if (stopsReader(error)) throw error;
    return error as Error;
  }
}

/** An unreadable record becomes a job too, so that it is dead-lettered and counted as any other is. */
export async function entriesOf(
  codec: Codec,
  destination: Destination,
  all: readonly LogRecord[],
): Promise<IntakeRecord[]> {
  const consumer = consumerOf(destination.name);
  const records = all.filter(
    (record) => !isLetter(record) || record.headers[deadLetterHeaders.consumer] === consumer,
  );
  await codec.prepare(records);
  const read = records.map((record) => {
    const origin = originOfRecord(record);
    return { record, origin, event: eventOf(codec, destination, origin) };
  });
  const wanted = new Set(
    await destination.select(read.flatMap(({ event }) => (event instanceof Error ? [] : [event]))),
  );
  return read.map(({ record, origin, event }) => {
    const { topic, partition, offset, timeMs } = record;
    if (!(event instanceof Error) && !wanted.has(event)) return { offset, job: null };
    const job = {
      id: `${destination.name}/${topic}/${partition}/${offset}`,
      timeMs,
      origin: { ...origin, value: origin.value?.toString('base64') ?? null },
      failedAttempts: 0,
    };
    return {
      offset,
      job,
      letterId: isLetter(record) ? wholeNumber(record.headers[letterIdHeader]) : undefined,
    };
  });
}

export function deadLetterOf({ name }: Destination, job: DeliveryJob, error: string): NewRecord {
  return deadLetter(topics.deadLetters.name, originOfJob(job), { consumer: consumerOf(name), error });
}
