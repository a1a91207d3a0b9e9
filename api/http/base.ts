// What the API and the probe server share: TLS, bodies, request ids, problem details and the access log.
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { type AddressInfo, isIP, isIPv6, type Socket } from 'node:net';
import { createSecureContext, Server as TlsServer } from 'node:tls';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { InputError } from '../../schemas/input-error.js';
import { errorText } from '../../streams/dead-letters.js';
import type { Logger } from '../../streams/logger.js';
import type { HttpOptions } from '../options.js';
import { Problem } from '../problems.js';
import { maxBodyBytes, parseBody } from './body.js';

declare module 'fastify' {
  interface FastifyRequest {
    problem: Problem | null;
    rideId: string | null;
  }
}

const problemType = 'application/problem+json; charset=utf-8';
const maxHeaderBytes = 16_384;
const requestTimeoutMs = 30_000;
const idleTimeoutMs = 75_000;

function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && /^[\w-]{1,64}$/.test(given) ? given : randomUUID();
}

function problemFor(error: unknown, { routeOptions }: FastifyRequest): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof InputError) return new Problem('invalid-request', error.message);
  const { statusCode = 500, code } = error as { statusCode?: number; code?: string };
  if (statusCode === 413)
    return new Problem('too-large', `The body is over ${routeOptions.bodyLimit} bytes.`);
  if (statusCode === 415) return new Problem('invalid-request', 'Content-Type must be application/json.');
  if (statusCode === 403 || statusCode === 404) return new Problem('not-found', 'There is no such file.');
  if (code === 'FST_ERR_BAD_URL')
    return new Problem('invalid-request', 'The URL is not validly percent-encoded.');
  if (statusCode < 500) return new Problem('invalid-request', errorText(error));
  return new Problem('internal', 'The server failed. Its log has the cause, under this X-Request-Id.', {
    cause: error,
  });
}

function sendProblem(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const problem = (request.problem = problemFor(error, request));
  void reply.code(problem.status).headers(problem.headers).type(problemType).send(JSON.stringify(problem));
}

/** For what is not even HTTP, so that there is no reply to send through. */
function refuseConnection(error: Error & { code?: string }, socket: Socket): void {
  const problem =
    error.code === 'HPE_HEADER_OVERFLOW'
      ? new Problem('too-large', `The URL and headers are over ${maxHeaderBytes} bytes.`)
      : new Problem(
          'invalid-request',
          `The call is not valid HTTP, or took over ${requestTimeoutMs / 1000} s to arrive.`,
        );
  const body = JSON.stringify(problem);
  const headers = `Content-Type: ${problemType}\r\nContent-Length: ${body.length}\r\nConnection: close`;
  if (socket.writable)
    socket.write(`HTTP/1.1 ${problem.status} ${problem.toJSON().title}\r\n${headers}\r\n\r\n${body}`);
  socket.destroy();
}

async function readTls({
  certFile,
  keyFile,
}: NonNullable<HttpOptions['tls']>): Promise<{ cert: Buffer; key: Buffer }> {
  try {
    const pair = { cert: await readFile(certFile), key: await readFile(keyFile) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new InputError(`http.tls: ${certFile} and ${keyFile} cannot be used: ${errorText(error)}.`);
  }
}

function checkedProxies(ranges: string[]): string[] | false {
  for (const range of ranges) {
    const [, address = '', bits = '1'] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
    if (isIP(address) === 0 || Number(bits) < 1 || Number(bits) > (isIPv6(address) ? 128 : 32)) {
      throw new InputError(
        `http.trustedProxies: "${range}" must be an address or a range such as 10.0.0.0/8.`,
      );
    }
  }
  return ranges.length > 0 && ranges;
}

/** Only the route's pattern is logged: a URL can hold a token, a place or a person's id, and so can a detail. */
function logAnswer(logger: Logger, request: FastifyRequest, { statusCode, elapsedTime }: FastifyReply): void {
  const { id, method, routeOptions, problem, rideId } = request;
  const isFault = problem?.code === 'internal';
  const cause: unknown = problem?.cause;
  const level = isFault ? 'error' : cause ? 'warn' : rideId && method !== 'GET' ? 'info' : 'debug';
  const fields = {
    requestId: id,
    method,
    route: routeOptions.url,
    status: statusCode,
    ms: Math.round(elapsedTime),
    rideId: rideId ?? undefined,
    code: problem?.code,
    cause: isFault && cause instanceof Error ? cause.stack : cause && errorText(cause),
  };
  logger[level](fields, 'call answered');
}

export async function createBaseApp(logger: Logger, http: HttpOptions = {}): Promise<FastifyInstance> {
  const options = {
    ...(http.tls && { https: await readTls(http.tls) }),
    trustProxy: checkedProxies(http.trustedProxies ?? []),
    bodyLimit: maxBodyBytes,
    requestTimeout: requestTimeoutMs,
    connectionTimeout: idleTimeoutMs,
    routerOptions: { maxParamLength: maxHeaderBytes },
    return503OnClosing: false,
    genReqId: requestIdOf,
    frameworkErrors: sendProblem,
    clientErrorHandler: refuseConnection,
  };
  const app = Fastify(options);
  app.decorateRequest('problem', null).decorateRequest('rideId', null);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async (request: FastifyRequest, bytes: Buffer) =>
    request.is404 ? undefined : parseBody(bytes, request.headers['content-type']),
  );
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler(({ method }) => {
    throw new Problem('not-found', `No route answers ${method} at this path. /openapi.json lists them.`);
  });
  app.addHook('onRequest', (request, reply, done) => {
    void reply.header('x-request-id', request.id).header('x-content-type-options', 'nosniff');
    done();
  });
  app.addHook('onResponse', (request, reply, done) => {
    logAnswer(logger, request, reply);
    done();
  });
  return app;
}

/** Gives the base URL. */
export async function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  await app.listen({ host, port, backlog: 4096 });
  const scheme = app.server instanceof TlsServer ? 'https' : 'http';
  return `${scheme}://${isIPv6(host) ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
}

/** Stops listening and lets calls in flight finish. A connection is closed as soon as it falls idle. */
export async function stopServing(app: FastifyInstance, patienceMs: number): Promise<void> {
  const closingIdle = setInterval(() => app.server.closeIdleConnections(), 50);
  const givingUp = setTimeout(() => app.server.closeAllConnections(), patienceMs);
  try {
    await app.close();
  } finally {
    clearInterval(closingIdle);
    clearTimeout(givingUp);
  }
}
