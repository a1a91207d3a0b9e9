import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from '../storm/caller.js';
import { type ServerProcess, spawnServer } from '../support/cli.js';
import { type Cluster, uniqueNamespace } from '../support/cluster.js';

const workerRoles = 'rides,drivers,cells,views,delivery';

/** Few partitions and a short lease, so that a test spends little time on starting and failing over. */
const quick = {
  HAILSTREAM_PARTITIONS: '4',
  HAILSTREAM_SESSION_TIMEOUT_MS: '4000',
  HAILSTREAM_DRAIN_WINDOW_SECONDS: '2',
};

export function readiness({ url }: { url: string }): Promise<number> {
  return fetch(`${url}/readyz`).then(
    async (response) => (await response.text(), response.status),
    () => 0,
  );
}

/** Named `serve` processes in a namespace of their own. A name keeps its data folder across restarts. */
export class Deployment {
  readonly place: Readonly<Record<string, string>> & { readonly HAILSTREAM_NAMESPACE: string };
  private readonly folder = mkdtempSync(join(tmpdir(), 'hailstream-cluster-'));
  private readonly settingsFile = join(this.folder, 'settings.json');
  private readonly processes = new Map<string, ServerProcess>();
  private readonly starting: Promise<unknown>[] = [];

  constructor(
    cluster: Pick<Cluster, 'env'>,
    settings: object,
    private readonly tuning: Record<string, string> = quick,
    /** What the next process to start will run. */
    public program?: string,
  ) {
    this.place = { ...cluster.env, HAILSTREAM_NAMESPACE: uniqueNamespace() };
    writeFileSync(this.settingsFile, JSON.stringify(settings));
  }

  /** The latest process of this name. */
  get(name: string): ServerProcess {
    const found = this.processes.get(name);
    if (!found) throw new Error(`No process is called ${name}.`);
    return found;
  }

  pidsOf(...names: string[]): number[] {
    return names.flatMap((name) => this.get(name).child.pid ?? []);
  }

  /** A name that begins with `api` gets that role, and any other the rest. Resolves once all are ready. */
  async start(...names: string[]): Promise<void> {
    await Promise.all(names.map((name) => this.startWith(name)));
  }

  startWith(name: string, ...flags: string[]): Promise<void> {
    return this.launch(name, ['--roles', name.startsWith('api') ? 'api' : workerRoles, ...flags]);
  }

  async launch(name: string, args: string[], env: Record<string, string> = {}): Promise<void> {
    const own = { HAILSTREAM_DATA_DIR: join(this.folder, name), HAILSTREAM_SETTINGS: this.settingsFile };
    const spawned = spawnServer(args, { ...this.tuning, ...env, ...this.place, ...own }, this.program);
    this.starting.push(spawned.then((server) => this.processes.set(name, server)).catch(() => undefined));
    await spawned;
    await this.ready(name);
  }

  async ready(name: string): Promise<void> {
    await until(`${name} to be ready`, async () => (await readiness(this.get(name))) === 200, 100);
  }

  deleteDisk(name: string): Promise<void> {
    return rm(join(this.folder, name), { recursive: true });
  }

  /** The last lines that each process logged, to explain a failure. */
  get logs(): string {
    const notable = (logs: string[]) => logs.filter((line) => !line.includes('call answered')).slice(-25);
    return [...this.processes].map(([name, { logs }]) => [name, ...notable(logs)].join('\n  ')).join('\n');
  }

  async close(): Promise<void> {
    await Promise.all(this.starting);
    await Promise.all([...this.processes.values()].map((server) => server.kill()));
    await rm(this.folder, { recursive: true, force: true });
  }
}
