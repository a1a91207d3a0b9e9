/**
 * The only file that reaches inside kafkajs, which is pinned to 2.2.4 for that reason. The log keeps
 * its connections, authentication and request formats, and leaves out its producer and consumer:
 *
 * - Its consumer leaks aborted records when two transactions interleave, and never gets past a batch
 *   that compaction has emptied. Fetches are left undecoded here, for `decodeCommitted`.
 * - Its producer can give two batches one sequence number, which silently drops the second, and
 *   looks up its coordinator for each request. Batches come ready-made from `Producer`.
 * - It knows no leader epochs, and so believes a broker that no longer leads. `requests.ts` has them.
 * - Each of its connections runs a 1 ms timer, and a 100 ms one for timeouts. Both are stopped.
 *
 * Corrections are made to our own objects as they are created, so they hold wherever the package is
 * installed, and any other user of kafkajs in the process is left alone.
 */
import { createRequire } from 'node:module';
import type { ISocketFactory } from 'kafkajs';
import type { Broker } from './broker.js';
import type { KafkaLogOptions } from './options.js';
import type { Exchange } from './requests.js';

interface StockExchange {
  request: object;
  response: { decode: (payload: Buffer) => unknown; parse: (decoded: unknown) => unknown };
}

interface Connection {
  requestQueue: { pending: unknown[]; scheduleCheckPendingRequests: () => void };
}

type Lookup = (apiKey: number, definition: unknown) => (request: unknown) => StockExchange;

const load = createRequire(import.meta.url);
const StockBroker = load('kafkajs/src/broker') as new (options: object) => Broker & { lookupRequest: Lookup };
const ConnectionPool = load('kafkajs/src/network/connectionPool') as new (options: object) => {
  pool: [Connection, Connection];
  send(exchange: StockExchange): Promise<unknown>;
};
const StockEncoder = load('kafkajs/src/protocol/encoder') as new (initialBytes: number) => {
  writeBuffer(bytes: Buffer): unknown;
};
const apiKeys = load('kafkajs/src/protocol/requests/apiKeys') as Record<
  'AddPartitionsToTxn' | 'JoinGroup' | 'CreateTopics' | 'DescribeConfigs',
  number
>;

export const { errorCodes: knownErrors } = load('kafkajs/src/protocol/error') as {
  errorCodes: readonly { code: number; type: string; retriable: boolean; message: string }[];
};

/** kafkajs throws for the first error in these answers, and loses the rest of what they say. */
const checkedByCaller = [
  apiKeys.AddPartitionsToTxn,
  apiKeys.DescribeConfigs,
  apiKeys.JoinGroup,
  apiKeys.CreateTopics,
];

/** Every failure reaches the caller as an error, so kafkajs has nothing to add. */
const ignore = (): void => undefined;
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore, namespace: (): object => logger };

export interface BrokerOptions extends Pick<KafkaLogOptions, 'sasl'> {
  readonly host: string;
  readonly port: number;
  readonly connectionTimeout: number;
  readonly socketFactory: ISocketFactory;
}

/** A broker on a single connection. It has no request timeouts of its own. */
export async function connectBroker(options: BrokerOptions): Promise<Broker> {
  const connectionPool = new ConnectionPool({
    ...options,
    // kafkajs stores the credentials' authenticator on this object, where it would outlive a change of password.
    sasl: options.sasl && { ...options.sasl },
    logger,
    clientId: 'hailstream',
    enforceRequestTimeout: false,
  });
  const [connection] = connectionPool.pool;
  connectionPool.pool = [connection, connection];
  stopIdleTimer(connection);

  const broker = new StockBroker({ connectionPool, logger, allowAutoTopicCreation: false });
  await broker.connect();
  const lookup = broker.lookupRequest;
  broker.lookupRequest = (apiKey, definition) => (request) => {
    const exchange = lookup(apiKey, definition)(request);
    if (checkedByCaller.includes(apiKey))
      exchange.response = { ...exchange.response, parse: (decoded) => decoded };
    return exchange;
  };
  broker.exchange = <Answer>({ apiKey, apiVersion, body, decode }: Exchange<Answer>): Promise<Answer> => {
    const encode = (): unknown => new StockEncoder(body.length).writeBuffer(body);
    const response: StockExchange['response'] = { decode, parse: (decoded) => decoded };
    return connectionPool.send({ request: { apiKey, apiVersion, encode }, response }) as Promise<Answer>;
  };
  return broker;
}

/** The timer is needed only while a quota holds requests back. */
function stopIdleTimer({ requestQueue: queue }: Connection): void {
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0) schedule();
  };
}
