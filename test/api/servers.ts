import { Registry } from 'prom-client';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { createQuoter } from '../../api/quotes/quoter.js';
import { type ApiOptions, startApi } from '../../api/server.js';
import type { HistoryView } from '../../state/views/views.js';
import { MemoryLiveView } from '../../state/views/live/memory-live-view.js';
import type { Log } from '../../streams/log/log.js';
import { silentLogger } from '../../streams/logger.js';
import { type EmbeddedServer, startEmbedded, testSecret } from '../support/embedded.js';

/** So long that on the slowest machine nothing times out unless a test makes it. */
export const patientRules = {
  offerTtlSeconds: 600,
  searchTimeoutSeconds: 600,
  positionTtlSeconds: 600,
  matching: { windowMs: 10 },
};

export const roomyLimits = {
  userCallsPerSecond: 1e6,
  addressCallsPerSecond: 1e6,
  shedHeartbeatsLagMs: 1e6,
  shedRequestsLagMs: 1e6,
  shedCommandsLagMs: 1e6,
};

/** One embedded server for the tests of a file. */
export function sharedServer(): EmbeddedServer {
  const server = {} as EmbeddedServer;
  beforeAll(async () => {
    Object.assign(server, await startEmbedded({ settings: patientRules, config: { limits: roomyLimits } }));
  });
  afterAll(() => server.stop());
  return server;
}

const emptyHistory: HistoryView = {
  apply: async () => undefined,
  ride: async () => null,
  rides: async () => ({ items: [], nextCursor: null }),
  timeline: async () => [],
  close: async () => undefined,
};

export function brokenView<T extends object>(): T {
  return new Proxy({} as T, { get: () => () => Promise.reject(new Error('The store is down.')) });
}

/** Another API replica on the server's log. Nothing feeds its views, as if they lagged for ever. */
export async function startReplica({ storage }: EmbeddedServer, options: Partial<ApiOptions> = {}) {
  const live = options.live ?? new MemoryLiveView();
  const metrics = new Registry();
  const api = await startApi({
    ...storage,
    live,
    history: emptyHistory,
    quoter: await createQuoter({ signingKey: testSecret, live, logger: silentLogger }),
    logger: silentLogger,
    metrics,
    readiness: () => [],
    host: '127.0.0.1',
    port: 0,
    auth: { jwtSecret: testSecret },
    ...options,
    limits: { ...roomyLimits, ...options.limits },
  });
  onTestFinished(() => api.close());
  return { ...api, metrics };
}

/** The log, but a test can make its appends wait or fail. */
export function unreliableLog(real: Log) {
  const held: (() => void)[] = [];
  const faults = {
    isAway: false,
    holds: (_record: { topic: string; partition: number; key: string | null }) => false,
    /** Acknowledged, and never seen by a task. */
    loses: (_record: { topic: string; partition: number; key: string | null }) => false,
    held,
    release() {
      faults.holds = faults.loses = () => false;
      for (const resume of held.splice(0)) resume();
    },
  };
  const append: Log['append'] = async (records, options) => {
    if (faults.isAway) throw new Error('No space left on device');
    if (records.some(faults.holds)) await new Promise<void>((resume) => held.push(resume));
    await real.append(
      records.filter((record) => !faults.loses(record)),
      options,
    );
  };
  const log = new Proxy(real, {
    get: (_, name) => (name === 'append' ? append : (real[name]?.bind?.(real) ?? real[name])),
  });
  return { log, faults };
}
