import type { Socket } from 'node:net';
import { deserialize, serialize } from 'node:v8';
import { FencedError, LayoutMismatchError, PositionLostError } from '../../errors.js';
import type { Batch, OffsetRange, Log, NewRecord, Position } from '../../log.js';

export const protocolVersion = 1;

type Forwarded =
  'ensureTopics' | 'partitionCount' | 'append' | 'bounds' | 'offsetAt' | 'savePositions' | 'loadPositions';

/** What a borrower may ask. It numbers its own readers and writers. */
export interface Calls extends Pick<Log, Forwarded> {
  version(): Promise<number>;
  openWriter(handle: number, id: string): Promise<void>;
  commit(handle: number, records: readonly NewRecord[]): Promise<Position[]>;
  /** The first poll opens the reader at `from`. */
  poll(handle: number, from: readonly Position[], waitMs: number): Promise<Batch[]>;
  release(handle: number): Promise<void>;
}

export interface RemoteRequest {
  readonly id: number;
  readonly call: keyof Calls;
  readonly args: readonly unknown[];
}

export interface RemoteReply {
  readonly id: number;
  readonly result?: unknown;
  readonly error?: SentError;
}

interface SentError {
  readonly name: string;
  readonly message: string;
  readonly lost?: [Position, OffsetRange];
}

export function errorToWire(error: unknown): SentError {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  return error instanceof PositionLostError
    ? { name, message, lost: [error.position, error.bounds] }
    : { name, message };
}

export function errorFromWire({ name, message, lost }: SentError): Error {
  if (lost) return new PositionLostError(...lost);
  if (name === 'FencedError') return Object.assign(new FencedError(''), { message });
  return name === 'LayoutMismatchError' ? new LayoutMismatchError(message) : new Error(message);
}

const maxMessageBytes = 256 << 20;

/** A message is its length in four bytes, then its V8 serialisation. */
export function send(socket: Socket, message: RemoteRequest | RemoteReply): void {
  const body = serialize(message);
  if (body.length > maxMessageBytes)
    throw new RangeError(`A lent log takes at most ${maxMessageBytes} bytes in one call.`);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length);
  socket.write(Buffer.concat([length, body]));
}

/** Anything that is not a message ends the connection. */
export function receive(socket: Socket, onMessage: (message: unknown) => void): void {
  let bodyBytes: number | undefined;
  socket.on('readable', () => {
    try {
      for (;;) {
        const wanted = bodyBytes ?? 4;
        const bytes = socket.read(wanted) as Buffer | null;
        if (bytes?.length !== wanted) return;
        if (bodyBytes === undefined) {
          bodyBytes = bytes.readUInt32BE();
          if (bodyBytes === 0 || bodyBytes > maxMessageBytes)
            throw new RangeError('Not a message of the log.');
        } else {
          bodyBytes = undefined;
          onMessage(deserialize(bytes));
        }
      }
    } catch {
      socket.destroy();
    }
  });
  // 'close' follows, and is where both sides clean up.
  socket.on('error', () => undefined);
}
