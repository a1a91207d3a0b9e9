import { topics } from '../../schemas/topics.js';
import { deadLetterHeaders } from '../../streams/dead-letters.js';
import type { Log, LogRecord, NewRecord, RecordHeaders } from '../../streams/log/log.js';
import type { Topology } from '../../streams/types.js';
import { topologies as builtIn } from '../../topologies/index.js';
import { type OnProgress, recordFrom } from '../engine/recording.js';
import { LetterLedger, type LetterOutcome } from './ledger.js';
import { describeLetter, type Letter, type LetterFilter, letterPartition, readLetters } from './letters.js';

export interface RedriveOptions extends LetterFilter {
  readonly log: Log;
  readonly topologies?: readonly Topology[];
  /** Writes nothing, and fences no redrive that is under way. */
  readonly dryRun?: boolean;
  readonly batchSize?: number;
  /** Stops after the batch in hand. */
  readonly signal?: AbortSignal;
  readonly onProgress?: OnProgress;
}

export interface RedriveResult {
  /** In a dry run, how many would be. */
  readonly done: number;
  /** Redriven or dismissed by an earlier run. */
  readonly doneBefore: number;
  readonly byTopic: Readonly<Record<string, number>>;
  /** Letters that go on waiting, counted by the reason. */
  readonly left: Readonly<Record<string, number>>;
  readonly wasInterrupted: boolean;
}

/** On a redriven record: the id of the letter that it came from. */
export const letterIdHeader = 'dlq.id';

const defaultBatchSize = 1000;
/** Keeps a batch of large letters well inside a transaction's timeout. */
const maxBatchBytes = 8 << 20;

const reasons = {
  view: 'A view failed on it, and a public topic is never written twice. Use `replay rebuild-views`, then `dlq dismiss`.',
  unknown: 'Its headers name no task or delivery of this release.',
  gone: 'It was truncated, and its origin has aged out of the log.',
};

/** Sends letters back to whoever failed on them. Each goes once, however often this is run or interrupted. */
export function redrive(options: RedriveOptions): Promise<RedriveResult> {
  return settle(options, 'redriven', (record) => wayBack(options, record));
}

/** Records that letters need no redrive. They stay readable until they age out. */
export function dismiss(options: RedriveOptions): Promise<RedriveResult> {
  return settle(options, 'dismissed', async () => null);
}

async function settle(
  options: RedriveOptions,
  outcome: LetterOutcome,
  recordFor: (letter: LogRecord) => Promise<NewRecord | string | null>,
): Promise<RedriveResult> {
  const { log, dryRun, signal, batchSize = defaultBatchSize } = options;
  // Fencing comes first: it settles an earlier run's last transaction, so the ledger read next is final.
  const writer = dryRun ? null : await log.openWriter(topics.redriven.name);
  try {
    const ledger = await LetterLedger.read(log);
    ledger.forgetBefore((await log.bounds(letterPartition.topic, 0)).start);
    const byTopic: Record<string, number> = {};
    const left: Record<string, number> = {};
    const result = { done: 0, doneBefore: 0, byTopic, left, wasInterrupted: false };
    let batch = { records: [] as NewRecord[], letters: 0, bytes: 0 };
    const commit = async (): Promise<void> => {
      if (batch.letters > 0) await writer?.commit([...batch.records, ...ledger.drain()]);
      result.done += batch.letters;
      batch = { records: [], letters: 0, bytes: 0 };
    };
    for await (const letter of readLetters(log, options, options.onProgress)) {
      if ((result.wasInterrupted = signal?.aborted ?? false)) break;
      if (ledger.statusOf(letter.offset) !== 'waiting') {
        result.doneBefore++;
        continue;
      }
      const record = await recordFor(letter);
      if (typeof record === 'string') {
        left[record] = (left[record] ?? 0) + 1;
        continue;
      }
      ledger.mark(letter.offset, outcome);
      if (record) {
        batch.records.push(record);
        batch.bytes += record.value?.length ?? 0;
        byTopic[record.topic] = (byTopic[record.topic] ?? 0) + 1;
      }
      if (++batch.letters >= batchSize || batch.bytes >= maxBatchBytes) await commit();
    }
    await commit();
    return result;
  } finally {
    await writer?.close();
  }
}

/** The record that gives a letter back to its consumer, or the reason why there is none. */
async function wayBack(options: RedriveOptions, record: LogRecord): Promise<NewRecord | string> {
  const { log, topologies = Object.values(builtIn) } = options;
  const letter = describeLetter(record, 'waiting');
  const { consumer, topic, partition, timer } = letter;
  if (consumer.startsWith('views.')) return reasons.view;
  const isDelivery = consumer.startsWith('delivery.');
  const isTask = topologies.some(({ name, inbox }) => name === consumer && inbox.name === topic);
  if (!isDelivery && !(isTask && (await exists(log, letter)))) return reasons.unknown;

  const whole = letter.isTruncated ? await originOf(log, letter) : record;
  if (!whole) return reasons.gone;
  const content = { key: whole.key, value: whole.value };
  const id = { [letterIdHeader]: String(letter.id) };
  if (isDelivery) {
    const { [deadLetterHeaders.truncatedFrom]: _length, ...headers } = record.headers;
    return { topic: topics.deliveryRedrive.name, partition: 0, ...content, headers: { ...headers, ...id } };
  }
  // The letter's `source` header stays behind: this record is no task's output.
  const headers: RecordHeaders = timer === null ? id : { ...id, [deadLetterHeaders.timer]: timer };
  return { topic, partition, ...content, headers };
}

async function exists(log: Log, { topic, partition }: Letter): Promise<boolean> {
  return Number.isInteger(partition) && partition >= 0 && partition < (await log.partitionCount(topic));
}

async function originOf(log: Log, letter: Letter): Promise<LogRecord | null> {
  const { topic, partition, offset } = letter;
  if (!Number.isInteger(offset) || !(await exists(log, letter))) return null;
  const origin = await recordFrom(log, { topic, partition }, offset);
  return origin?.offset === offset ? origin : null;
}
