import type { Socket } from 'node:net';
import type { Log } from '../../log.js';
import { connectToLender } from './address.js';
import { errorFromWire, protocolVersion, receive, send, type Calls, type RemoteReply } from './wire.js';

type RemoteCall = <K extends keyof Calls>(name: K, ...args: Parameters<Calls[K]>) => ReturnType<Calls[K]>;

const greetingTimeoutMs = 30_000;

/** The log of the server that is running in `dataDir`, or null if none is. It joins no groups. */
export async function borrowLog(dataDir: string): Promise<Log | null> {
  const socket = await connectToLender(dataDir);
  if (!socket) return null;
  const call = caller(socket, `The server in ${dataDir} has stopped, or does not answer.`);
  const timer = setTimeout(() => socket.destroy(), greetingTimeoutMs);
  const version = await call('version').finally(() => clearTimeout(timer));
  if (version !== protocolVersion) {
    socket.destroy();
    throw new Error(`The server in ${dataDir} is another version of Hailstream. Use its own command line.`);
  }

  let handles = 0;
  let logClosed = false;
  // A server that is gone has let go of everything already.
  const release = (handle: number): Promise<void> => call('release', handle).catch(() => undefined);
  return {
    ensureTopics: (...args) => call('ensureTopics', ...args),
    partitionCount: (...args) => call('partitionCount', ...args),
    append: (...args) => call('append', ...args),
    bounds: (...args) => call('bounds', ...args),
    offsetAt: (...args) => call('offsetAt', ...args),
    savePositions: (...args) => call('savePositions', ...args),
    loadPositions: (...args) => call('loadPositions', ...args),
    join: () => Promise.reject(new Error('A borrowed log joins no group: its server owns every partition.')),
    openWriter: async (id) => {
      const handle = handles++;
      await call('openWriter', handle, id);
      return { commit: (records) => call('commit', handle, records), close: () => release(handle) };
    },
    openReader: (from) => {
      const handle = handles++;
      let closed = false;
      return {
        poll: async (waitMs) => {
          if (closed) return [];
          return call('poll', handle, from, waitMs).catch((error: unknown) => {
            if (closed || logClosed) return [];
            throw error;
          });
        },
        close: () => {
          closed = true;
          return release(handle);
        },
      };
    },
    close: async () => {
      logClosed = true;
      socket.destroySoon();
    },
  };
}

function caller(socket: Socket, goneMessage: string): RemoteCall {
  const waiting = new Map<number, { resolve: (result: unknown) => void; reject: (error: Error) => void }>();
  let calls = 0;
  receive(socket, (message) => {
    const { id, result, error } = message as RemoteReply;
    if (error) waiting.get(id)?.reject(errorFromWire(error));
    else waiting.get(id)?.resolve(result);
    waiting.delete(id);
  });
  socket.once('close', () => {
    for (const { reject } of waiting.values()) reject(new Error(goneMessage));
  });
  return ((call: keyof Calls, ...args: unknown[]) =>
    new Promise<unknown>((resolve, reject) => {
      if (!socket.writable) throw new Error(goneMessage);
      const id = calls++;
      send(socket, { id, call, args });
      waiting.set(id, { resolve, reject });
    })) as RemoteCall;
}
