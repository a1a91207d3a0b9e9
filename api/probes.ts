import type { FastifyContextConfig, FastifyInstance } from 'fastify';
import type { Registry } from 'prom-client';
import { Type } from 'typebox';
import type { Logger } from '../streams/logger.js';
import { TokenVerifier } from './auth/verifier.js';
import { createBaseApp, listen, stopServing } from './http/base.js';
import { addGuard } from './http/guard.js';
import { type ApiConfig, limitsSchema, withDefaults } from './options.js';
import { Problem } from './problems.js';

export interface ProbeOptions extends Pick<ApiConfig, 'auth' | 'http' | 'limits'> {
  readonly logger: Logger;
  readonly metrics: Registry;
  /** Why the process is not ready. Empty when it is. */
  readonly readiness: () => readonly string[];
  /** What is wrong without standing in the way of readiness. */
  readonly warnings?: () => readonly string[];
  /** Metrics are served on another port, and so not on this one. */
  readonly hasMetricsPort?: boolean;
  /** This is that port, where they need no token. */
  readonly isMetricsPort?: boolean;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface ProbeServer {
  readonly url: string;
  close(): Promise<void>;
}

const closePatienceMs = 2000;

export function addProbeRoutes(app: FastifyInstance, options: ProbeOptions): void {
  const { metrics, readiness, warnings: warningsNow, hasMetricsPort, isMetricsPort } = options;
  const tags = ['Health'];
  const config = { isProbe: true };
  const ok = { description: 'Yes', ...Type.Object({ status: Type.String() }) };
  const unready = { description: '`unavailable`', content: { 'application/problem+json': { schema: {} } } };

  const health = {
    operationId: 'getHealth',
    summary: 'Whether the process is alive',
    tags,
    response: { 200: ok },
  };
  app.get('/healthz', { config, schema: health }, async () => ({ status: 'ok' }));

  const ready = { operationId: 'getReadiness', summary: 'Whether its roles run', tags };
  const warned = Type.Array(Type.String(), { description: 'What is wrong, though calls are being served.' });
  const isReady = {
    description: 'Yes',
    ...Type.Object({ status: Type.String(), warnings: Type.Optional(warned) }),
  };
  app.get('/readyz', { config, schema: { ...ready, response: { 200: isReady, 503: unready } } }, async () => {
    const [problems, warnings] = [readiness(), warningsNow?.() ?? []];
    if (problems.length > 0)
      throw new Problem('unavailable', `Not ready: ${[...problems, ...warnings].join('; ')}`);
    return { status: 'ready', ...(warnings.length > 0 && { warnings }) };
  });

  if (hasMetricsPort && !isMetricsPort) return;
  const guarded: FastifyContextConfig = isMetricsPort ? config : { access: { roles: ['operator'] as const } };
  app.get('/metrics', { config: guarded, schema: { hide: true } }, async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  );
}

/** For a process without the api role, and for a separate metrics port. */
export async function startProbeServer(options: ProbeOptions & Address): Promise<ProbeServer> {
  const { auth = {}, logger, http, host, port } = options;
  const hasKey = auth.jwtSecret !== undefined || auth.jwksUrl !== undefined;
  const app = await createBaseApp(logger, http);
  addGuard(app, hasKey ? new TokenVerifier(auth) : null, withDefaults(limitsSchema, options.limits));
  addProbeRoutes(app, options);
  return { url: await listen(app, host, port), close: () => stopServing(app, closePatienceMs) };
}
