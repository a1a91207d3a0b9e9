// How long dispatch pauses for each fault of three brokers. Needs Linux, `npm run build` and
// `npm run services -- up`. An API and two workers run with their default settings. The argument is the rounds.
import { setTimeout as sleep } from 'node:timers/promises';
import { type NodeId, nodeIds } from '../../scripts/services/kafka.js';
import { Deployment } from '../../test/cluster/deployment.js';
import { others, ThreeBrokers } from '../../test/cluster/three-brokers.js';
import { Caller } from '../../test/storm/caller.js';
import { sharedCluster } from '../../test/support/cluster.js';
import { compiledProgram, loadAverage, progress } from '../../test/support/measuring.js';
import { patientSettings, Probes } from '../failover/probes.js';
import { heading, judge, median, ratios, show } from '../harness/report.js';

const processes = ['api', 'worker-1', 'worker-2'];
/** Long enough for a second stop to show, if a fault causes several. */
const faultLastsMs = 40_000;
const [timedCommands, warmUpMs] = [100, 30_000];

type Fault = (broker: NodeId) => Promise<unknown>;

function faultsOf(brokers: ThreeBrokers, nodes: Deployment): Record<string, Fault> {
  const lasting =
    (begin: Fault): Fault =>
    (broker) =>
      begin(broker).then(() => sleep(faultLastsMs));
  return {
    'left alone': () => sleep(5000),
    'its leaders moved': (broker) => brokers.lead(others(broker)),
    'stopped cleanly': (broker) => brokers.stop(broker),
    killed: lasting((broker) => brokers.kill(broker)),
    frozen: lasting((broker) => brokers.freeze(broker)),
    'cut off from its peers': lasting((broker) => brokers.cutFromPeers(broker)),
    'cut off from one worker': lasting(async (broker) =>
      brokers.clientRelay(broker).cut(nodes.pidsOf('worker-2')),
    ),
  };
}

/** The median time to answer a command, sent one at a time for drivers of every partition. */
async function commandMs(url: string): Promise<number> {
  const timesMs: number[] = [];
  for (let sent = 0; sent < timedCommands; sent++) {
    const driver = new Caller(() => url, 'driver', `timed-${sent}`);
    const startMs = performance.now();
    await driver.settle('PUT', '/v1/driver/status', { body: { status: 'offline' } });
    timesMs.push(performance.now() - startMs);
    await sleep(50);
  }
  return median(timesMs);
}

async function measure(brokers: ThreeBrokers, nodes: Deployment, rounds: number): Promise<void> {
  await nodes.start(...processes);
  const { url } = nodes.get('api');
  const probes = await Probes.open(url);
  await probes.longestPauseMs(() => sleep(warmUpMs));
  const faults = Object.entries(faultsOf(brokers, nodes)).filter(([name]) =>
    name.includes(process.argv[3] ?? ''),
  );
  const victims = Array.from({ length: rounds }, (_, round) => nodeIds[round % nodeIds.length] as NodeId);

  // The same leaders, by turns and one along, so that before and after differ only in the move.
  const delaysMs = { before: [] as number[], after: [] as number[] };
  for (const broker of victims) {
    delaysMs.before.push(await commandMs(url));
    const next = nodeIds.indexOf(broker) + 1;
    await brokers.lead([...nodeIds.slice(next), ...nodeIds.slice(0, next)]);
    await probes.longestPauseMs(async () => undefined);
    delaysMs.after.push(await commandMs(url));
  }
  heading('A command, before and after every leader and coordinator moves');
  show('before', delaysMs.before, 'ms');
  show('after', delaysMs.after, 'ms');
  judge('after ÷ before', ratios(delaysMs.after, delaysMs.before), '×', { atMost: 1.2 });

  const pauses = new Map(faults.map(([name]) => [name, [] as number[]]));
  for (const broker of victims) {
    for (const [name, fault] of faults) {
      await brokers.lead(nodeIds);
      for (const each of processes) await nodes.ready(each);
      const seconds = (await probes.longestPauseMs(() => fault(broker))) / 1000;
      pauses.get(name)?.push(seconds);
      progress(`broker ${broker} ${name}`, { seconds, loadAverage: loadAverage() });
      await brokers.heal();
    }
  }
  heading('The longest time between two offers at one place, with one broker');
  for (const [name, seconds] of pauses) show(name, seconds, 's');
  judge('frozen ÷ killed', ratios(pauses.get('frozen') ?? [], pauses.get('killed') ?? []), '×', {
    atMost: 1.5,
  });
}

const { env } = await sharedCluster('registry', 'redis', 'cassandra');
const brokers = await ThreeBrokers.start();
const place = { env: { ...env, HAILSTREAM_KAFKA: brokers.addresses().join() } };
const nodes = new Deployment(place, patientSettings, { HAILSTREAM_PARTITIONS: '6' }, compiledProgram());
try {
  await measure(brokers, nodes, Number(process.argv[2]) || 3);
} catch (error) {
  console.error(nodes.logs);
  throw error;
} finally {
  await nodes.close();
  await brokers.close();
}
