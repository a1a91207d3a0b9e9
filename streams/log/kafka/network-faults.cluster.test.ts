import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { describe, test, vi, type TestContext } from 'vitest';
import { patience, readToEnd, record, texts } from '../../../test/contracts/log.js';
import { sharedCluster, uniqueNamespace } from '../../../test/support/cluster.js';
import { topicSettings } from '../../../test/support/kafka-admin.js';
import { FencedError } from '../errors.js';
import type { TopicPartition } from '../log.js';
import { openKafkaLog } from './kafka-log.js';
import { parseAddress } from './options.js';

const { kafka } = await sharedCluster('kafka');
const api = { produce: 0, findCoordinator: 10, addPartitions: 24, endTransaction: 26 };

type Fate = 'pass' | 'loseAnswer' | 'withholdAnswer' | 'loseRequest' | 'delayRequest';

/** Stands between a log and the real broker, and puts its own port in the addresses that the broker gives. */
async function startRelay() {
  const { host, port } = parseAddress(kafka);
  const onWire = (port: number) => Buffer.from([...Buffer.from(host), 0, 0, port >> 8, port & 0xff]);
  const sockets = new Set<Socket>();
  const relay = {
    address: '',
    requests: [] as number[],
    fateOf: (_apiKey: number): Fate => 'pass',
    delayed: [] as Buffer[],
    /** Changes a request on its way, or an answer. */
    rewrite: (message: Buffer, _isRequest: boolean) => message,
  };

  const server = createServer({ noDelay: true }, (client) => {
    const broker = connect({ host, port, noDelay: true });
    let fate: Fate = 'pass';
    for (const socket of [client, broker]) {
      sockets.add(socket.on('error', () => undefined));
      socket.on('close', () => [client, broker].forEach((either) => either.destroy()));
    }
    // Every message in these tests is small enough to arrive in one piece.
    client.on('data', (request) => {
      relay.requests.push(request.readInt16BE(4));
      fate = relay.fateOf(request.readInt16BE(4));
      if (fate === 'delayRequest') relay.delayed.push(request);
      if (fate === 'loseRequest' || fate === 'delayRequest') client.destroy();
      else broker.write(relay.rewrite(request, true));
    });
    broker.on('data', (answer) => {
      const at = answer.indexOf(onWire(port));
      if (at >= 0) onWire(ownPort).copy(answer, at);
      if (fate === 'loseAnswer') client.destroy();
      else if (fate === 'pass') client.write(relay.rewrite(answer, false));
    });
  });
  await once(server.listen(0, host), 'listening');
  const ownPort = (server.address() as AddressInfo).port;
  return Object.assign(relay, {
    address: `${host}:${ownPort}`,
    once(apiKey: number, fate: Fate) {
      relay.fateOf = (asked) => {
        if (asked !== apiKey) return 'pass';
        relay.fateOf = () => 'pass';
        return fate;
      };
    },
    /** Resolves once the broker has answered. */
    async deliverDelayed() {
      const broker = connect({ host, port });
      sockets.add(broker);
      broker.write(Buffer.concat(relay.delayed));
      await once(broker, 'data');
    },
    close() {
      server.close();
      sockets.forEach((socket) => socket.destroy());
    },
  });
}

/** Two logs on one namespace: `log` goes through the relay, and `direct` does not. */
async function setUp({ onTestFinished }: Pick<TestContext, 'onTestFinished'>) {
  const relay = await startRelay();
  const namespace = uniqueNamespace();
  const direct = await openKafkaLog({ brokers: [kafka], namespace });
  const log = await openKafkaLog({ brokers: [relay.address], namespace, sessionTimeoutMs: 3000 });
  onTestFinished(async () => {
    await Promise.all([log.close(), direct.close()]);
    relay.close();
  });
  await direct.ensureTopics([{ name: 'events', partitions: 2, retention: { ms: 3_600_000 } }]);
  return { relay, log, direct, namespace, written: async () => texts(await readToEnd(direct, 'events')) };
}

const event = (value: string) => [record('events', 0, value)];

describe.concurrent('between the log and the broker', () => {
  test('an append whose answer is lost is written once, and so are those behind it', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, written } = await setUp({ onTestFinished });
    relay.once(api.produce, 'loseAnswer');
    const first = log.append(event('a'));
    await vi.waitUntil(() => relay.requests.includes(api.produce), { ...patience, interval: 1 });
    await Promise.all([first, log.append(event('b')), log.append(event('c'))]);
    expect(await written()).toEqual(['a', 'b', 'c']);
  });

  test('an append after one that timed out is not taken for its duplicate', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, written } = await setUp({ onTestFinished });
    relay.fateOf = (apiKey) => (apiKey === api.produce ? 'loseAnswer' : 'pass');
    await expect(log.append(event('unknown'))).rejects.toThrow('Kafka');
    relay.fateOf = () => 'pass';
    await log.append(event('acknowledged'));
    expect(await written()).toEqual(['unknown', 'acknowledged']);
  });

  test('a best-effort append that hangs delays no other', async ({ expect, onTestFinished }) => {
    const { relay, log, written } = await setUp({ onTestFinished });
    relay.once(api.produce, 'withholdAnswer');
    const failed = vi.fn();
    const hanging = log.append(event('heartbeat'), { bestEffort: true }).catch(failed);
    await vi.waitFor(async () => expect(await written()).toEqual(['heartbeat']), patience);
    await log.append(event('command'));
    expect(failed).not.toHaveBeenCalled();
    await hanging;
    expect(failed).toHaveBeenCalled();
  });

  test.for(['addPartitions', 'produce', 'endTransaction'] as const)(
    'a commit that loses the answer to %s is written once',
    async (step, { expect, onTestFinished }) => {
      const { relay, log, written } = await setUp({ onTestFinished });
      const writer = await log.openWriter('task');
      relay.once(api[step], 'loseAnswer');
      expect(await writer.commit(event('a'))).toEqual([{ topic: 'events', partition: 0, offset: 1 }]);
      await writer.commit(event('b'));
      expect(await written()).toEqual(['a', 'b']);
    },
  );

  test('a request to commit that arrives late does not commit half of the next transaction', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, direct, written } = await setUp({ onTestFinished });
    const writer = await log.openWriter('task');
    relay.once(api.endTransaction, 'delayRequest');
    await writer.commit(event('committed at the second asking'));
    relay.fateOf = (apiKey) => (apiKey === api.endTransaction ? 'loseRequest' : 'pass');
    relay.requests.length = 0;
    const outcome = writer.commit(event('never committed')).catch((error: unknown) => error);
    await vi.waitUntil(() => relay.requests.includes(api.endTransaction), patience);
    await relay.deliverDelayed();
    await direct.openWriter('task');
    expect(await written()).toEqual(['committed at the second asking']);
    relay.fateOf = () => 'pass';
    expect(await outcome).toBeInstanceOf(FencedError);
  });

  test('a writer that needs a new epoch after such a commit cannot take it from its successor', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, direct, written } = await setUp({ onTestFinished });
    const writer = await log.openWriter('task');
    relay.once(api.endTransaction, 'delayRequest');
    await writer.commit(event('a'));
    const successor = await direct.openWriter('task');
    await expect(writer.commit(event('stale'))).rejects.toThrow(FencedError);
    await successor.commit(event('b'));
    expect(await written()).toEqual(['a', 'b']);
  });

  test('a setting that the brokers keep to themselves is left out, unless the topic needs it', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, namespace } = await setUp({ onTestFinished });
    // The broker refuses a name that it does not know, much as a managed one refuses a name that it does.
    const refuse = (name: string) =>
      (relay.rewrite = (message, isRequest) => {
        const [from, to] = isRequest ? [name, name.toUpperCase()] : [name.toUpperCase(), name];
        return Buffer.from(message.toString('latin1').replaceAll(from, to), 'latin1');
      });
    refuse('segment.bytes');
    await log.ensureTopics([{ name: 'managed', partitions: 1, retention: 'compact' }]);
    expect(await topicSettings(kafka, `${namespace}.managed`)).toMatchObject({
      'segment.bytes': String(1 << 30),
      'max.compaction.lag.ms': '86400000',
    });
    refuse('cleanup.policy');
    await expect(log.ensureTopics([{ name: 'unfit', partitions: 1, retention: 'compact' }])).rejects.toThrow(
      /create .*unfit: .*cleanup.policy/,
    );
  });

  test('a batch that is damaged on its way is reported, and then read whole', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, direct } = await setUp({ onTestFinished });
    await direct.append(event('fare 784'));
    relay.rewrite = (message) =>
      Buffer.from(message.toString('latin1').replace('fare 784', 'fare 984'), 'latin1');
    const reader = log.openReader([{ topic: 'events', partition: 0, offset: 0 }]);
    await expect(reader.poll(60_000)).rejects.toThrow('fails its checksum');
    relay.rewrite = (message) => message;
    expect(texts((await reader.poll(60_000))[0].records)).toEqual(['fare 784']);
  });

  test('a commit is three requests', async ({ expect, onTestFinished }) => {
    const { relay, log, written } = await setUp({ onTestFinished });
    const writer = await log.openWriter('task');
    await writer.commit(event('warms the caches'));
    await written();
    relay.requests.length = 0;
    await writer.commit([record('events', 0, 'a'), record('events', 1, 'b')]);
    // The first is repeated if the last commit's markers are still being written.
    expect(relay.requests.slice(relay.requests.lastIndexOf(api.addPartitions))).toEqual([
      api.addPartitions,
      api.produce,
      api.endTransaction,
    ]);
    expect(relay.requests).not.toContain(api.findCoordinator);
  });

  test('a writer cut off in a transaction is timed out, frees the readers and is fenced', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, direct, written } = await setUp({ onTestFinished });
    const writer = await log.openWriter('task');
    relay.fateOf = (apiKey) => (apiKey === api.endTransaction ? 'loseRequest' : 'pass');
    const outcome = writer.commit(event('never committed')).catch((error: unknown) => error);
    await vi.waitUntil(() => relay.requests.includes(api.endTransaction), patience);
    await direct.append(event('held back'));
    expect(await written()).toEqual(['held back']);
    relay.fateOf = () => 'pass';
    expect(await outcome).toBeInstanceOf(FencedError);
    await expect(writer.commit(event('spent'))).rejects.toThrow(FencedError);
  });

  test('a member that is cut off gives up its share, and gets one again when it is back', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, direct } = await setUp({ onTestFinished });
    const shares: (readonly TopicPartition[])[] = [[], []];
    const expectSizes = (sizes: number[]) =>
      vi.waitFor(() => expect(shares.map(({ length }) => length)).toEqual(sizes), patience);
    await log.join('tasks', ['events'], (share) => (shares[0] = share));
    await direct.join('tasks', ['events'], (share) => (shares[1] = share));
    await expectSizes([1, 1]);
    relay.fateOf = () => 'withholdAnswer';
    await vi.waitUntil(() => shares[0].length === 0, patience);
    relay.fateOf = () => 'loseRequest';
    await expectSizes([0, 2]);
    relay.fateOf = () => 'pass';
    await expectSizes([1, 1]);
  });

  test('a reader reports an outage, and then goes on from where it was', async ({
    expect,
    onTestFinished,
  }) => {
    const { relay, log, direct } = await setUp({ onTestFinished });
    const reader = log.openReader([{ topic: 'events', partition: 0, offset: 0 }]);
    await direct.append(event('before'));
    expect(await reader.poll(60_000)).toMatchObject([{ nextOffset: 1 }]);
    relay.fateOf = () => 'loseAnswer';
    await direct.append(event('during'));
    await expect(reader.poll(60_000)).rejects.toThrow(`Kafka at ${relay.address}`);
    relay.fateOf = () => 'pass';
    expect(texts((await reader.poll(60_000))[0].records)).toEqual(['during']);
  });
});
