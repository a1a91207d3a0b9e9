import { beforeAll, describe, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { Deployment } from '../cluster/deployment.js';
import { scratchPaths } from '../contracts/scratch.js';
import { expectPromisesKept } from '../storm/evidence.js';
import { fullCrowd, releasedStormSettings, Storm } from '../storm/storm.js';
import { type Cluster, sharedCluster, uniqueNamespace } from '../support/cluster.js';
import { expectNoFault, openDay, writeDay } from './day.js';
import { editedBuild, storedDataBreaks } from './planted-breaks.js';
import { type Build, buildRelease, releases, thisCode } from './releases.js';
import { Site } from './site.js';

const freshPath = scratchPaths();

describe.each(releases)('from $name', ({ commit }) => {
  let release: Build;
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await sharedCluster();
    release = buildRelease(commit);
  }, 600_000);

  async function writeAndOpenDay(build: Build): Promise<void> {
    const site = new Site(freshPath(), { ...cluster.env, HAILSTREAM_NAMESPACE: uniqueNamespace() });
    await openDay(site, await writeDay(site, release), release, build);
  }

  test('what Kafka, Redis and Cassandra hold opens whole, and its rides are finished', () =>
    writeAndOpenDay(thisCode));

  test('the loss shows if a store is renamed', async () => {
    const broken = editedBuild(...storedDataBreaks['a store is renamed']);
    await expect(writeAndOpenDay(broken)).rejects.toThrow(/a repeat/);
  });

  test('a rolling upgrade in a storm, with one step back, loses nothing', async () => {
    const nodes = new Deployment(cluster, releasedStormSettings, undefined, release.program);
    onTestFailed(() => console.error(nodes.logs));
    onTestFinished(() => nodes.close());
    await nodes.start('api', 'worker-1', 'worker-2');
    const storm = new Storm(() => nodes.get('api').url, { ...fullCrowd, hasDesk: false });
    // Each restart hands the worker's tasks to the other and back, so they cross between releases both ways.
    const steps = [
      ['worker-1', thisCode],
      ['worker-1', release],
      ['worker-1', thisCode],
      ['worker-2', thisCode],
      ['api', thisCode],
    ] as const;
    await storm.blow(async () => {
      for (const [name, build] of steps) {
        expect(await nodes.get(name).stop()).toBe(0);
        nodes.program = build.program;
        await nodes.start(name);
        await storm.fullService();
      }
    });
    await expectPromisesKept(storm, nodes.place);
    await expectNoFault(nodes.place, thisCode);
  }, 600_000);
});
