import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { loopback } from '../../scripts/services/service.js';

/** Which of the processes has this end of a loopback connection. Linux only. */
function ownerOf(port: number, peerPort: number, pids: readonly number[]): number | undefined {
  const ends = [port, peerPort].map((each) => `:${each.toString(16).toUpperCase().padStart(4, '0')}`);
  const row = readFileSync('/proc/net/tcp', 'latin1')
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(([, local, remote]) => local?.endsWith(ends[0] ?? '') && remote?.endsWith(ends[1] ?? ''));
  return pids.find((pid) => socketsOf(pid).includes(`socket:[${row?.[9]}]`));
}

function socketsOf(pid: number): string[] {
  // A process may close a file, or end, while it is being looked at.
  const orNothing = (read: () => string[]): string[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  const folder = `/proc/${pid}/fd`;
  return orNothing(() => readdirSync(folder)).flatMap((fd) =>
    orNothing(() => [readlinkSync(`${folder}/${fd}`)]),
  );
}

/**
 * Passes one port's connections on to another. A cut holds bytes back with no error, and delivers them
 * late when it heals, as TCP does.
 */
export class Relay {
  /** Sees what each client sends. */
  onRequest: (bytes: Buffer) => void = () => undefined;
  private readonly pairs = new Map<Socket, Socket>();
  private readonly held = new Set<Socket>();
  private cutFrom: 'everyone' | readonly number[] = [];
  private readonly server: Server = createServer({ noDelay: true }, (client) => this.accept(client));

  constructor(
    readonly port: number,
    private readonly targetPort: number,
  ) {}

  get address(): string {
    return `${loopback}:${this.port}`;
  }

  /** How many connections these processes have open to it. */
  connectionsOf(pids: readonly number[]): number {
    return [...this.pairs.keys()].filter((client) => this.isFrom(client, pids)).length;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(this.port, loopback), 'listening');
  }

  cut(from: 'everyone' | readonly number[]): void {
    this.cutFrom = from;
    for (const [client, target] of this.pairs) this.holdIfCut(client, target);
  }

  heal(): void {
    this.cutFrom = [];
    for (const socket of this.held) socket.resume();
    this.held.clear();
  }

  close(): void {
    this.server.close();
    for (const socket of [...this.pairs].flat()) socket.destroy();
  }

  private accept(client: Socket): void {
    const target = connect({ host: loopback, port: this.targetPort, noDelay: true });
    this.pairs.set(client, target);
    client.on('data', (bytes) => this.onRequest(bytes)).on('close', () => this.pairs.delete(client));
    for (const [from, to] of [
      [client, target],
      [target, client],
    ] as const) {
      from.on('data', (bytes) => to.write(bytes)).on('error', () => undefined);
      from.on('close', () => to.destroySoon());
    }
    this.holdIfCut(client, target);
  }

  private holdIfCut(client: Socket, target: Socket): void {
    if (this.cutFrom !== 'everyone' && !this.isFrom(client, this.cutFrom)) return;
    for (const socket of [client, target]) this.held.add(socket.pause());
  }

  private isFrom(client: Socket, pids: readonly number[]): boolean {
    return pids.length > 0 && ownerOf(client.remotePort ?? 0, this.port, pids) !== undefined;
  }
}
