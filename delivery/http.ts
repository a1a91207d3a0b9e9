import { Agent as PlainAgent, type IncomingHttpHeaders, request as plainRequest } from 'node:http';
import { Agent as TlsAgent, request as tlsRequest } from 'node:https';
import type { Readable } from 'node:stream';
import { errorText } from '../streams/dead-letters.js';
import type { AttemptResult } from './destination.js';

export interface DestinationAnswer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** At most `maxAnswerBytes`, and only what came in time. */
  readonly body: string;
}

const maxAnswerBytes = 65_536;
export const maxRetryAfterMs = 3_600_000;
/** Under the 5 s after which many servers close an idle connection, so a call seldom meets a closing one. */
const idleMs = 4000;

/** Never rejects: once there is a status, a body that is too long or breaks off does not change it. */
export function readCapped(body: Readable): Promise<string> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const finish = (): void => resolve(Buffer.concat(chunks).toString('utf8', 0, maxAnswerBytes));
    body.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxAnswerBytes) body.destroy();
    });
    body.on('end', finish).on('error', finish).on('close', finish);
  });
}

/** POSTs to one URL over kept connections. It follows no redirect. */
export class Endpoint {
  private readonly agent: PlainAgent;
  private readonly request: typeof plainRequest;

  constructor(private readonly url: URL) {
    const [Agent, request] = url.protocol === 'https:' ? [TlsAgent, tlsRequest] : [PlainAgent, plainRequest];
    this.agent = new Agent({ keepAlive: true, timeout: idleMs });
    this.request = request;
  }

  post(given: Record<string, string>, body: string, signal: AbortSignal): Promise<DestinationAnswer> {
    const headers = { 'user-agent': 'Hailstream', 'content-length': Buffer.byteLength(body), ...given };
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      this.request(this.url, { method: 'POST', agent: this.agent, headers, signal }, (response) => {
        isAnswered = true;
        const head = { status: response.statusCode ?? 0, headers: response.headers };
        void readCapped(response).then((text) => resolve({ ...head, body: text }));
      })
        .on('error', (error) => isAnswered || reject(error))
        .on('close', () => isAnswered || reject(new Error('The connection closed with no answer.')))
        .end(body);
    });
  }

  close(): void {
    this.agent.destroy();
  }
}

/** The header holds seconds or a date. One that is unreadable or past counts as absent. */
export function retryAfterMs(header: string | undefined, nowMs = Date.now()): number | undefined {
  const text = header?.trim() ?? '';
  const isDate = /^[A-Z][a-z]{2}.*\d{2}:\d{2}:\d{2}/.test(text);
  // The oldest of HTTP's three date forms names no zone, and means GMT.
  const dateMs = isDate ? Date.parse(text.endsWith('GMT') ? text : `${text} GMT`) : NaN;
  const waitMs = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : dateMs - nowMs;
  return waitMs > 0 ? Math.min(waitMs, maxRetryAfterMs) : undefined;
}

export function failedAnswer({ headers }: DestinationAnswer, reason: string): AttemptResult {
  return { kind: 'failed', reason, retryAfterMs: retryAfterMs(headers['retry-after']) };
}

export function failedCall(error: unknown, deadline: AbortSignal): AttemptResult {
  // Trying several addresses gives an error with a code and no message.
  const reason = errorText(error) || String((error as { code?: unknown }).code);
  return { kind: 'failed', reason: deadline.aborted ? 'No answer in time.' : reason };
}

/** The fields of a JSON object. Anything else, such as a proxy's error page, has none. */
export function fieldsOf(json: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(json) as object) };
  } catch {
    return {};
  }
}
