import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type * as Sdk from '../../api/client/index.js';
import { readiness } from '../cluster/deployment.js';
import { hookSecret, startReceiver } from '../delivery/receiver.js';
import { until } from '../storm/caller.js';
import { runCli, spawnServer } from '../support/cli.js';
import { testSecret, testToken } from '../support/embedded.js';
import type { Build } from './releases.js';

/** All that a firm keeps across an upgrade: a folder of files and, for a cluster, where its servers are. */
export class Site {
  constructor(
    readonly folder: string,
    private readonly cluster: Readonly<Record<string, string>> = {},
  ) {
    mkdirSync(folder, { recursive: true });
  }

  get isEmbedded(): boolean {
    return this.cluster.HAILSTREAM_KAFKA === undefined;
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  get env() {
    return { ...this.cluster, HAILSTREAM_DATA_DIR: this.path('data'), HAILSTREAM_JWT_SECRET: testSecret };
  }

  /** Gives what the command printed, and fails unless it succeeded. */
  async run(build: Build, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await runCli(args, this.env, build.program);
    expect(code, `${args.join(' ')}: ${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  /** Runs `work` against a server of one build, with the SDK of another, and stops the server. */
  async serve<T>(build: Build, apps: Build, work: (served: Served) => Promise<T>, args: string[] = []) {
    const billing = await startReceiver(() => 503);
    const delivery = { retrySeconds: 0.05, maxRetrySeconds: 0.2, maxAttempts: 1000 };
    const breaker = { breakerOpenSeconds: 0.2, breakerMaxOpenSeconds: 0.2 };
    const config = {
      partitions: 2,
      webhooks: [{ name: 'billing', url: billing.url, secret: hookSecret }],
      delivery: { ...delivery, ...breaker },
    };
    writeFileSync(this.path('config.json'), JSON.stringify(config));
    const clients: { close(): void }[] = [];
    const sdk = await apps.sdk();
    const starting = spawnServer(['--config', this.path('config.json'), ...args], this.env, build.program);
    try {
      const { url, stop } = await starting;
      await until('the server to be ready', async () => (await readiness({ url })) === 200);
      const as = <Client extends { close(): void }>(
        Kind: new (options: Sdk.ClientOptions) => Client,
        ...who: Parameters<typeof testToken>
      ) => {
        const client = new Kind({ url, token: () => testToken(...who) });
        clients.push(client);
        return client;
      };
      const result = await work({
        url,
        billing,
        desk: as(sdk.OperatorClient, 'operator', 'desk', 'admin'),
        rider: (id) => as(sdk.RiderClient, 'rider', id),
        driver: (id) => as(sdk.DriverClient, 'driver', id),
      });
      for (const client of clients) client.close();
      expect(await stop()).toBe(0);
      return result;
    } finally {
      for (const client of clients) client.close();
      await starting.then((server) => server.kill(), String);
      await billing.close();
    }
  }
}

export interface Served {
  readonly url: string;
  /** A webhook's receiver, which is down until its script is changed. */
  readonly billing: Awaited<ReturnType<typeof startReceiver>>;
  readonly desk: Sdk.OperatorClient;
  rider(id: string): Sdk.RiderClient;
  driver(id: string): Sdk.DriverClient;
}
