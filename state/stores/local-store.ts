/** A key and its JSON text, or null to delete it. */
export type Change = readonly [key: string, json: string | null];

/** One task's durable state on this machine. It is a cache of the changelog, so it is never synced. */
export interface LocalStore {
  /** What was wrong with it, if it was emptied as it opened. */
  readonly damage?: string;
  get(key: string): string | undefined;
  /** All or nothing. */
  write(changes: readonly Change[]): Promise<void>;
  /** The entries under `prefix/` as they are at this call, in the order of their keys' UTF-8. End it, or call `return`. */
  scan(prefix: string): AsyncIterableIterator<[key: string, json: string]>;
  /** Says that every start scans this prefix, which must then stay quick however much has been deleted. */
  keepScanQuick?(prefix: string): void;
  clear(): Promise<void>;
  close(): Promise<void>;
}

/** The disk failed, which is no fault of the record being handled. */
export class DiskError extends Error {
  override readonly name = 'DiskError';
}

/** A stored value is not JSON, or does not fit its schema. Either the local store or the changelog is at fault. */
export class UnreadableValueError extends Error {
  override readonly name = 'UnreadableValueError';

  constructor(
    readonly key: string,
    readonly json: string,
    cause: unknown,
  ) {
    // A syntax error quotes the text, which may be personal.
    super(
      cause instanceof SyntaxError ? 'A stored value is damaged: it is not JSON.' : (cause as Error).message,
    );
  }
}

export function parseStored<V>(key: string, json: string, values: { read(parsed: unknown): V }): V {
  try {
    return values.read(JSON.parse(json));
  } catch (cause) {
    throw new UnreadableValueError(key, json, cause);
  }
}
