// A browser's clock may be minutes out, so the page keeps the server's.
import type { OperatorClient } from '../../../client/index.js';

let aheadMs = 0;

export function serverNowMs(): number {
  return Date.now() + aheadMs;
}

/** It errs by the answer's way back. A server that was slow to begin costs nothing. */
export async function setClock(desk: OperatorClient): Promise<void> {
  const { now } = await desk.getClock();
  aheadMs = Date.parse(now) - Date.now();
}
