import { pause } from '../../streams/backoff.js';
import { steadyMs } from '../../streams/clock/machine.js';
import type { Hub } from './hub.js';

/** How long a socket is still served after its time to reconnect. */
const graceMs = 1000;
const checkEveryMs = 25;

/**
 * Asks each socket to reconnect at its own moment in the window, and serves it until then. Resolves when
 * all have gone. `hurry` closes the rest at once.
 */
export async function drainSockets(hub: Hub, windowMs: number, hurry: AbortSignal): Promise<void> {
  hub.isDraining = true;
  const startedAtMs = steadyMs();
  const leaving = [...hub.sessions].map((session, at, all) => ({
    session,
    afterMs: Math.floor((at * windowMs) / all.length),
  }));
  for (const { session, afterMs } of leaving) session.send({ type: 'reconnect', afterMs });
  for (const { session, afterMs } of leaving) {
    const isDue = (): boolean => hurry.aborted || steadyMs() >= startedAtMs + afterMs + graceMs;
    while (hub.sessions.has(session) && !isDue()) await pause(checkEveryMs, hurry);
    session.close('shutdown');
  }
}
