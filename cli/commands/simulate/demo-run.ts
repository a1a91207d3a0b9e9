import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OperatorClient } from '../../../api/client/index.js';
import { type City, cityFor } from '../../../replay/simulator/demand/cities.js';
import { generatedScenario } from '../../../replay/simulator/demand/generated.js';
import { driveServer } from '../../../replay/simulator/live/drive-server.js';
import type { Behaviour, Scenario } from '../../../replay/simulator/world/scenario.js';
import { InputError } from '../../../schemas/input-error.js';
import { completedSettings } from '../../../schemas/stored-settings.js';
import type { ConfigFlags } from '../../config/flags.js';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { createLogger } from '../../logging.js';
import { type RunningNode, startNode } from '../../node/node.js';
import { untilSignalled } from '../../signals.js';
import { Narrator } from './demo-narrator.js';
import { type DemoStreets, openDemoStreets } from './demo-streets.js';
import { signerFor } from './server.js';

export interface DemoFlags extends ConfigFlags {
  readonly drivers: number;
  readonly speed: number;
  readonly seed: string;
}

const behaviour: Partial<Behaviour> = {
  declineRate: 0.08,
  answerDelaySeconds: 6,
  boardingDelaySeconds: 15,
  riderCancelRate: 0.03,
  followRate: 0.8,
  gpsNoiseMeters: 3,
};
const demoSettings = completedSettings({
  timeZone: 'America/New_York',
  matching: { nextRideSeconds: 30 },
  repositioning: { enabled: true },
});
/** Any quicker by the real clock, and the GPS filter would take a car's fixes for jumps. */
const believableMetersPerSecond = 52;
const wholeWorld = { south: -90, west: -180, north: 90, east: 180 };

export async function runDemo(flags: DemoFlags): Promise<void> {
  const stopping = new AbortController();
  void untilSignalled().then(() => stopping.abort());
  const scratch = await mkdtemp(join(tmpdir(), 'hailstream-demo-'));
  try {
    const config = await loadConfig(flags, {
      HAILSTREAM_LOG_LEVEL: 'warn',
      HAILSTREAM_DRAIN_WINDOW_SECONDS: '0',
      ...process.env,
      HAILSTREAM_DATA_DIR: process.env.HAILSTREAM_DATA_DIR || scratch,
    });
    if (config.kafka)
      throw new InputError('The demo runs embedded. To drive a cluster, use `simulate --url`.');
    // A folder that is kept may have rules of its own, and may go on to serve a real fleet.
    const ownSettings =
      config.settings === undefined && config.dataDir === scratch ? demoSettings : undefined;
    const node = await startNode(config, createLogger(config.logLevel), ownSettings);
    await runFleet(node, config, flags, stopping.signal).finally(() => node.stop());
  } catch (error) {
    if (error !== stopping.signal.reason) throw error;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Keeps about half of the fleet busy, so that there are cars left for a crowd and for the visitor. */
function endlessDay(city: City, { drivers, seed, speed }: DemoFlags): Scenario {
  // Surge is counted over real seconds, so a crowd is timed in them too.
  const crowds = { everyMs: 180_000 * speed, lastMs: 25_000 * speed, size: drivers / 3 };
  const demand = { requestsPerHour: 2.5 * Math.max(1, drivers), openingRequests: drivers / 12, crowds };
  return generatedScenario({ city, seed, drivers, ...demand, startMs: Date.now(), endMs: Infinity });
}

async function runFleet(
  node: RunningNode,
  config: Config,
  flags: DemoFlags,
  signal: AbortSignal,
): Promise<void> {
  const { url, jwtSecret } = node;
  if (jwtSecret === undefined)
    throw new InputError(
      'The demo signs its own tokens, so it needs HAILSTREAM_JWT_SECRET beside a JWKS URL.',
    );
  const sign = signerFor(jwtSecret, config.auth);
  const tokens = { operator: await sign('operator', 'desk'), rider: await sign('rider', 'you') };
  const desk = new OperatorClient({ url, token: tokens.operator });
  let streets: DemoStreets | undefined;
  try {
    const settings = completedSettings(await desk.getSettings());
    streets = await openDemoStreets(node.storage, config, cityFor(settings));
    const city = cityFor(settings, streets.maps);
    const narrator = new Narrator(url, tokens, city);
    desk.on('ride', (ride) => signal.aborted || narrator.tell(ride));
    desk.watch(wholeWorld);
    await desk.connect();
    await driveServer({
      url,
      sign,
      signal,
      behaviour,
      streets: streets.maps,
      topMetersPerSecond: believableMetersPerSecond / flags.speed,
      scenario: endlessDay(city, flags),
      seed: flags.seed,
      speed: flags.speed,
      idPrefix: '',
      deviceClock: 'real',
      keepsIdleTime: true,
      onReady: () => narrator.welcome(flags),
    });
  } finally {
    desk.close();
    await streets?.close();
  }
}
