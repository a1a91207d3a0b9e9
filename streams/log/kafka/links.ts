import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, TLSSocket } from 'node:tls';
import type { Broker } from './broker.js';
import { connectBroker } from './corrections.js';
import { asError, KafkaError } from './failures.js';
import { parseAddress, type KafkaLogOptions } from './options.js';
import type { Exchange } from './requests.js';

/** Under the transaction timeout, so that a commit can still try another connection. */
export const requestTimeoutMs = 4000;

type Security = Pick<KafkaLogOptions, 'tls' | 'sasl'>;
export type BrokerRequest<T> = (broker: Broker) => Promise<T>;

/**
 * One user's connections, opened on demand. A broker answers a connection's requests one at a time,
 * so each reader, writer and group member has its own, and none waits for another.
 */
export class Links {
  private readonly links = new Map<string, Link>();
  private closed = false;

  constructor(
    private readonly security: Security,
    private readonly onClosed: () => void,
  ) {}

  async call<T>(address: string, request: BrokerRequest<T>, timeoutMs = requestTimeoutMs): Promise<T> {
    if (this.closed) throw closedError();
    let link = this.links.get(address);
    if (!link || link.failure) this.links.set(address, (link = new Link(address, this.security)));
    return link.call(request, timeoutMs);
  }

  exchange<T>(address: string, exchange: Exchange<T>, timeoutMs?: number): Promise<T> {
    return this.call(address, (broker) => broker.exchange(exchange), timeoutMs);
  }

  /** Abandons the calls in flight to one broker. */
  drop(address: string, reason: string): void {
    this.links.get(address)?.lose(reason);
  }

  close(): void {
    this.closed = true;
    for (const link of this.links.values()) link.fail(closedError());
    this.onClosed();
  }
}

export function closedError(): KafkaError {
  return new KafkaError('The connection to Kafka has been closed.', { retriable: false });
}

/** One socket. It is never reconnected, so nothing of a failed exchange can reach a later one. */
class Link {
  failure: Error | undefined;
  private socket: Socket | undefined;
  private readonly broker: Promise<Broker>;
  private readonly rejections = new Set<(error: Error) => void>();

  constructor(
    private readonly address: string,
    { tls, sasl }: Security,
  ) {
    this.broker = connectBroker({
      ...parseAddress(address),
      sasl,
      connectionTimeout: requestTimeoutMs,
      socketFactory: ({ host, port, onConnect }) => this.openSocket(host, port, tls, onConnect),
    });
    this.broker.catch((cause: Error & { retriable?: boolean }) => {
      const message = `Cannot connect to Kafka at ${address}: ${cause.message}`;
      this.fail(new KafkaError(message, { cause, retriable: cause.retriable === true }));
    });
  }

  call<T>(request: BrokerRequest<T>, timeoutMs: number): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      // After a pause of this process the answer may be waiting unread, so the socket gets one more turn.
      const expire = (): void => {
        if (this.rejections.has(abandon)) this.lose(`no answer in ${timeoutMs} ms`);
      };
      const timer = setTimeout(() => setImmediate(expire), timeoutMs);
      const settle = (): void => {
        clearTimeout(timer);
        this.rejections.delete(abandon);
      };
      const abandon = (error: unknown): void => {
        settle();
        reject(asError(error));
      };
      this.rejections.add(abandon);
      this.broker.then(request).then((answer) => {
        settle();
        resolve(answer);
      }, abandon);
    });
  }

  lose(reason: string, cause?: Error): void {
    this.fail(new KafkaError(`Cannot reach Kafka at ${this.address}: ${reason}`, { cause, retriable: true }));
  }

  fail(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    for (const reject of this.rejections) reject(error);
    // Given an error, so that kafkajs lets go of its own timers and requests.
    this.socket?.destroy(error);
  }

  private openSocket(host: string, port: number, tls: Security['tls'], onConnect: () => void): Socket {
    if (this.socket || this.failure) throw this.failure ?? new Error('the connection was lost');
    const servername = isIP(host) ? undefined : host;
    this.socket = tls
      ? connectTls({ host, port, servername, ...(tls === true ? {} : tls) }, onConnect)
      : connect({ host, port }, onConnect);
    return this.socket
      .setNoDelay(true)
      .setKeepAlive(true, 30_000)
      .on('error', (cause: NodeJS.ErrnoException) => {
        const reason = cause.message || String(cause.code);
        const isUntrusted = this.socket instanceof TLSSocket && Boolean(this.socket.authorizationError);
        if (!isUntrusted) return this.lose(reason, cause);
        this.fail(
          new KafkaError(`Kafka at ${this.address} is not trusted: ${reason}`, { cause, retriable: false }),
        );
      })
      .on('end', () => this.lose('the broker closed the connection'));
  }
}
