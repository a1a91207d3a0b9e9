// A real broker and real processes, with their wall clocks stepped by libfaketime.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runCli, spawnServer } from '../support/cli.js';
import { privateCluster, sharedCluster, uniqueNamespace } from '../support/cluster.js';
import { fakeWall } from '../support/fake-wall.js';
import { scratchFolder } from '../support/task-bench.js';
import { callsTo, hour, patience, ready, readyBut, rules } from './clock-checks.js';

test("a broker's clock goes forward an hour and back: dispatch goes on, says so, and replays", async () => {
  const shared = await sharedCluster('registry', 'redis', 'cassandra');
  const brokerWall = fakeWall(scratchFolder(), { isCached: true });
  for (const [name, value] of Object.entries(brokerWall.env)) vi.stubEnv(name, value);
  const own = await privateCluster('kafka').finally(vi.unstubAllEnvs);
  onTestFinished(own.close);
  const env = { ...shared.env, HAILSTREAM_KAFKA: own.kafka, HAILSTREAM_NAMESPACE: uniqueNamespace() };
  const settings = join(scratchFolder(), 'rules.yaml');
  writeFileSync(settings, rules);
  async function serve(args: string[], more = {}) {
    const usual = ['--data-dir', scratchFolder(), '--settings', settings, '--partitions', '2'];
    const server = await spawnServer([...usual, ...args], { ...env, ...more });
    onTestFinished(() => server.kill().then());
    return { ...server, ...callsTo(() => server.url) };
  }
  const all = await serve([]);
  await expect.poll(all.readiness, patience).toEqual(ready);
  await all.ride();

  // A replica that is alone in its error still dispatches by the log's time, and asks to be left out.
  const replicaWall = fakeWall(scratchFolder());
  replicaWall.set(hour);
  const replica = await serve(['--roles', 'api'], replicaWall.env);
  await replica.ride({ isQuoted: true });
  await expect.poll(replica.readiness, patience).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining("off the brokers' and another replica's") },
  });
  expect(await all.readiness()).toEqual(ready);
  replicaWall.set(0);
  expect(await replica.readiness()).toEqual(ready);

  brokerWall.set(hour);
  await expect.poll(all.readiness, patience).toEqual(readyBut(/1 hour ahead|(59 minutes.*|1 hour) behind/));
  await all.call('driver passing', 'PUT /v1/driver/status', { status: 'available' });
  brokerWall.set(0);
  const carried = {
    status: 200,
    body: { warnings: expect.arrayContaining([expect.stringMatching(/broker's.*behind/)]) },
  };
  // Logged once the first carried ticks are sent. A position from before them would turn an hour old.
  await expect.poll(() => all.logs.join('\n'), patience).toMatch(/"clock":"brokers","aheadMs":-/);
  for (const each of [all, replica]) await expect.poll(each.readiness, patience).toMatchObject(carried);
  expect(Date.parse((await replica.ride({ isQuoted: true })).endedAt)).toBeGreaterThan(
    Date.now() + 0.9 * hour * 1000,
  );
  await all.ride();

  const verified = await runCli(['replay', 'verify', '--json'], env);
  expect(JSON.parse(verified.stdout)).toMatchObject({ divergences: 0, violations: 0, skippedOffsets: 0 });
  expect(verified.code).toBe(0);
});
