// Files that are too large for a record, such as street maps. Each is named by its SHA-256, and lies in chunks on a
// compacted topic of one partition. A record that names one is written after it.
import { createHash } from 'node:crypto';
import type { Log, LogRecord, Position } from './log/log.js';
import { partitionsOf, positionsAt, readRange } from './reading.js';
import type { AttachmentKind } from './types.js';

const chunkBytes = 512 * 1024;
/** The key, after the digest, of where the inboxes ended once a file was out of use. A time would step with the clock. */
const retired = 'retired';

export class MissingAttachmentError extends Error {
  override readonly name = 'MissingAttachmentError';

  constructor(topic: string, digest: string) {
    super(`The topic ${topic} lacks all or part of ${digest}. A start with that file puts it back.`);
  }
}

/** Weakly, so that a process holds one copy of each file in use, and none of any other. */
const loadedByLog = new WeakMap<Log, Map<string, Promise<WeakRef<object>>>>();

export async function loadAttachment<T extends object>(
  log: Log,
  kind: AttachmentKind<T>,
  digest: string,
): Promise<T> {
  const loaded = loadedByLog.get(log) ?? new Map<string, Promise<WeakRef<object>>>();
  loadedByLog.set(log, loaded);
  for (;;) {
    const loading =
      loaded.get(digest) ?? read(log, kind.topic, digest).then((file) => new WeakRef(kind.parse(file)));
    loaded.set(digest, loading);
    let parsed: object | undefined;
    try {
      parsed = (await loading).deref();
    } finally {
      if (!parsed && loaded.get(digest) === loading) loaded.delete(digest);
    }
    if (parsed) return parsed as T;
  }
}

async function read(log: Log, topic: string, digest: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const { key, value } of recordsOf(log, topic)) {
    const [owner, part] = key?.split('/') ?? [];
    if (owner === digest && part !== retired) chunks[Number(part)] = value ?? Buffer.alloc(0);
  }
  const file = Buffer.concat(Object.values(chunks));
  if (digestOf(file) !== digest) throw new MissingAttachmentError(topic, digest);
  return file;
}

async function* recordsOf(log: Log, topic: string): AsyncGenerator<LogRecord> {
  const { start, end } = await log.bounds(topic, 0);
  for await (const { records } of readRange(log, { topic, partition: 0, offset: start }, end)) yield* records;
}

/** Each key that has a value. A chunk's bytes are left out. */
async function listKeys(log: Log, topic: string): Promise<Map<string, Position[] | null>> {
  const keys = new Map<string, Position[] | null>();
  for await (const { key, value } of recordsOf(log, topic)) {
    if (value === null) keys.delete(key ?? '');
    else keys.set(key ?? '', key?.endsWith(retired) ? (JSON.parse(value.toString()) as Position[]) : null);
  }
  return keys;
}

function digestOf(file: Buffer): string {
  return createHash('sha256').update(file).digest('hex');
}

/** Writes whatever the topic lacks of these files, and gives their digests. */
export async function attach(log: Log, topic: string, files: readonly Buffer[]): Promise<string[]> {
  const keys = await listKeys(log, topic);
  const digests = files.map(digestOf);
  for (const [at, file] of files.entries()) {
    const write = (part: string | number, value: Buffer | null): Promise<void> =>
      log.append([{ topic, partition: 0, key: `${digests[at]}/${part}`, value }]);
    if (keys.has(`${digests[at]}/${retired}`)) await write(retired, null);
    for (let chunk = 0; chunk * chunkBytes < file.length; chunk++) {
      if (!keys.has(`${digests[at]}/${chunk}`))
        await write(chunk, file.subarray(chunk * chunkBytes, (chunk + 1) * chunkBytes));
    }
  }
  return digests;
}

/**
 * Retires every file but those in use, and deletes a retired one once no inbox has a record left from its time.
 * The inboxes must already have the record that says which are in use.
 */
export async function retireOthers(
  log: Log,
  topic: string,
  inUse: readonly string[],
  inboxes: readonly string[],
): Promise<void> {
  const keys = await listKeys(log, topic);
  for (const digest of new Set([...keys.keys()].map((key) => key.split('/')[0] as string))) {
    const mark = { topic, partition: 0, key: `${digest}/${retired}` };
    const retiredAt = keys.get(mark.key);
    if (inUse.includes(digest)) {
      // Another process may have retired it between its writing and its naming.
      if (retiredAt) await log.append([{ ...mark, value: null }]);
    } else if (!retiredAt) {
      const ends = await positionsAt(log, await partitionsOf(log, inboxes), 'end');
      await log.append([{ ...mark, value: Buffer.from(JSON.stringify(ends)) }]);
    } else if (!(await holdsRecordBefore(log, retiredAt))) {
      const own = [...keys.keys()].filter((key) => key.startsWith(digest));
      await log.append(own.map((key) => ({ ...mark, key, value: null })));
    }
  }
}

async function holdsRecordBefore(log: Log, positions: readonly Position[]): Promise<boolean> {
  for (const { topic, partition, offset } of positions)
    if ((await log.bounds(topic, partition)).start < offset) return true;
  return false;
}
