import { once } from 'node:events';
import { chmod, mkdir, rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import type { Log, Reader, Writer } from '../../log.js';
import { connectToLender, socketFolder, socketPath, withAddress } from './address.js';
import { errorToWire, protocolVersion, receive, send, type Calls, type RemoteRequest } from './wire.js';

export interface Loan {
  /** Disconnects the borrowers and removes the socket. The log stays open. */
  close(): Promise<void>;
}

/** Lets this user's other processes use a log that LevelDB admits only this one to. */
export async function lendLog(log: Log, dataDir: string): Promise<Loan> {
  await mkdir(socketFolder(dataDir), { recursive: true, mode: 0o700 });
  await chmod(socketFolder(dataDir), 0o700);
  const rival = await connectToLender(dataDir);
  if (rival) {
    rival.destroy();
    throw new Error(`Another Hailstream server is running in ${dataDir}.`);
  }
  await rm(socketPath(dataDir), { force: true });

  const borrowers = new Set<Socket>();
  const server = createServer((socket) => {
    borrowers.add(socket.once('close', () => borrowers.delete(socket)));
    serve(log, socket);
  });
  await withAddress(dataDir, (address) => once(server.listen(address), 'listening'));
  // Failing to accept a borrower, as when file handles run out, must not end the server.
  server.on('error', () => undefined);
  return {
    close: async () => {
      for (const socket of borrowers) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
      await rm(socketPath(dataDir), { force: true });
    },
  };
}

function serve(log: Log, socket: Socket): void {
  const readers = new Map<number, Reader>();
  const writers = new Map<number, Writer>();
  const calls: Calls = {
    version: async () => protocolVersion,
    ensureTopics: log.ensureTopics.bind(log),
    partitionCount: log.partitionCount.bind(log),
    append: log.append.bind(log),
    bounds: log.bounds.bind(log),
    offsetAt: log.offsetAt.bind(log),
    savePositions: log.savePositions.bind(log),
    loadPositions: log.loadPositions.bind(log),
    openWriter: async (handle, id) => void writers.set(handle, await log.openWriter(id)),
    commit: (handle, records) =>
      writers.get(handle)?.commit(records) ?? Promise.reject(new Error('The writer is closed.')),
    poll: (handle, from, waitMs) => {
      const reader = readers.get(handle) ?? log.openReader(from);
      readers.set(handle, reader);
      return reader.poll(waitMs);
    },
    release: async (handle) => {
      const held = readers.get(handle) ?? writers.get(handle);
      readers.delete(handle);
      writers.delete(handle);
      await held?.close();
    },
  };

  async function answer({ id, call, args }: RemoteRequest): Promise<void> {
    try {
      if (!Object.hasOwn(calls, call)) throw new Error(`A lent log has no call named ${call}.`);
      const result = await (calls[call] as (...args: readonly unknown[]) => Promise<unknown>)(...args);
      send(socket, { id, result });
    } catch (error) {
      send(socket, { id, error: errorToWire(error) });
    }
  }

  receive(socket, (request) => void answer(request as RemoteRequest).catch(() => socket.destroy()));
  socket.once('close', () => {
    void Promise.allSettled([...readers.keys(), ...writers.keys()].map((handle) => calls.release(handle)));
  });
}
