/** A key and its JSON text, or null to delete it. */
export type Change = readonly [key: string, json: string | null];

/** One task's durable state on this machine. It is a cache of the changelog, so it is never synced. */
export interface LocalStore {
  get(key: string): string | undefined;
  /** All or nothing. */
  write(changes: readonly Change[]): Promise<void>;
  /** The entries under `prefix/` as they are at this call, in key order. End it, or call `return`. */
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
