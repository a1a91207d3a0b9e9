import { createPrivateKey, type KeyObject } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { InputError } from '../../schemas/input-error.js';
import { decodeText } from '../../schemas/text.js';
import { errorText } from '../../streams/dead-letters.js';

export async function readKeyFile(path: string, key: string): Promise<string> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new InputError(`${key} cannot be read: ${errorText(error)}`);
  });
  return decodeText(bytes).trim();
}

export function privateKeyOf(pem: string): KeyObject | null {
  try {
    return createPrivateKey(pem);
  } catch {
    return null;
  }
}

export interface IssuedToken {
  readonly token: string;
  readonly renewAtMs: number;
}

/** One bearer token for all calls, renewed once however many of them find it old. */
export class BearerToken {
  private issued: IssuedToken | null = null;
  private issuedAtMs = 0;
  private issuing: Promise<IssuedToken> | null = null;

  constructor(private readonly issue: (deadline: AbortSignal) => Promise<IssuedToken>) {}

  async get(deadline: AbortSignal): Promise<string> {
    // One made while the wall clock was ahead is dated in the future, and would be kept until then.
    const nowMs = Date.now();
    if (this.issued && nowMs >= this.issuedAtMs && nowMs < this.issued.renewAtMs) return this.issued.token;
    this.issued = await (this.issuing ??= this.issue(deadline).finally(() => (this.issuing = null)));
    this.issuedAtMs = Date.now();
    return this.issued.token;
  }

  /** The service has refused this token. If it has been replaced already, nothing changes. */
  discard(token: string): void {
    if (this.issued?.token === token) this.issued = null;
  }
}
