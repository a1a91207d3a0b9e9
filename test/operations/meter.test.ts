import { expect, onTestFinished, test } from 'vitest';
import { signIn } from '../api/callers.js';
import { spawnServer } from '../support/cli.js';
import { NoisyDrive, townDrive } from '../support/noisy-drives.js';
import { scratchFolder } from '../support/task-bench.js';
import { until } from '../storm/caller.js';
import { readiness } from '../cluster/deployment.js';

test('kill -9 in mid-trip changes the reading by under 2%', async () => {
  const dataDir = scratchFolder();
  async function start() {
    const started = await spawnServer(['--data-dir', dataDir]);
    onTestFinished(async () => void (await started.kill()));
    await until('the server', async () => (await readiness(started)) === 200, 50);
    return started;
  }
  let server = await start();
  const { fixes, meters } = new NoisyDrive(townDrive, 1).roam(4000);

  async function trip(midway: () => Promise<void>) {
    const driver = await (await signIn(server, 'driver')).startShift(fixes[0]);
    const { body: ride } = await driver.call('POST', '/v1/driver/rides', {}, { 'idempotency-key': 'hail' });
    await driver.post('/v1/driver/heartbeats', { heartbeats: fixes.slice(1, 100) });
    // A command after them, so that the task has committed those positions.
    await driver.put('/v1/driver/status', { status: 'available' });
    await midway();
    for (let from = 100; from < fixes.length; from += 100)
      await driver.at(server).post('/v1/driver/heartbeats', { heartbeats: fixes.slice(from, from + 100) });
    return (await driver.at(server).act(ride, 'complete')).body.drivenMeters;
  }

  const calm = await trip(async () => undefined);
  const killed = await trip(async () => {
    await server.kill();
    server = await start();
  });
  expect(Math.abs(calm / meters - 1)).toBeLessThan(0.03);
  expect(Math.abs(killed / calm - 1)).toBeLessThan(0.02);
});
