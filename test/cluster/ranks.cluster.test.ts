import { randomUUID } from 'node:crypto';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { shardOf } from '../../geo/cells.js';
import { movePoint } from '../../geo/distance.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import { mapBounded } from '../../state/views/batches.js';
import { Caller, until } from '../storm/caller.js';
import { disc } from '../support/areas.js';
import { runCli } from '../support/cli.js';
import { sharedCluster } from '../support/cluster.js';
import { Deployment } from './deployment.js';

const cars = 300;
const ridersAtOnce = 20;

const ownerOf = (place) => partitionOfKey(shardOf(place, 5), 4);
let border = { lat: 40.64, lng: -73.78 };
while (ownerOf(movePoint(border, 270, 300)) === ownerOf(movePoint(border, 90, 300)))
  border = movePoint(border, 90, 100);
const kerbs = [270, 90].map((heading) => movePoint(border, heading, 300));

test("a queue of 300 cars across a shard border is served in exact order through a worker's death", async () => {
  // No deadline passes by itself, however slow the machine.
  const patient = { offerTtlSeconds: 600, searchTimeoutSeconds: 600, positionTtlSeconds: 600 };
  const zones = [{ id: 'airport', area: disc(border, 500), rank: {} }];
  const nodes = new Deployment(await sharedCluster(), { ...patient, zones, matching: { windowMs: 20 } });
  onTestFinished(() => nodes.close());
  onTestFailed(() => console.error(nodes.logs));
  await nodes.start('api', 'worker-1', 'worker-2');
  const url = () => nodes.get('api').url;
  const desk = new Caller(url, 'operator', 'desk');
  const queue = async () => (await desk.settle('GET', '/v1/ranks/airport')).body.items;

  const ids = Array.from({ length: cars }, (_, at) => `car-${at}`);
  await mapBounded(ids, 50, (id) =>
    new Caller(url, 'driver', id).settle('PUT', '/v1/driver/status', { body: { status: 'available' } }),
  );
  const heartbeats = ids.map((driverId, at) => ({ driverId, ...kerbs[at % 2] }));
  await until(
    'the whole queue',
    async () => {
      await desk.once('POST', '/v1/heartbeats', { body: { heartbeats } });
      return (await queue()).length === cars;
    },
    500,
  );
  const order = (await queue()).map(({ id }) => id);

  for (let served = ridersAtOnce; served <= cars; served += ridersAtOnce) {
    const requests = Array.from({ length: ridersAtOnce }, (_, at) =>
      new Caller(url, 'rider', `rider-${served}-${at}`).settle('POST', '/v1/requests', {
        key: randomUUID(),
        body: { pickup: kerbs[at % 2] },
      }),
    );
    if (served === 140) await nodes.get('worker-1').kill();
    await Promise.all(requests);
    const offered = await until(
      `${served} offers`,
      async () => {
        const holders = (await queue()).filter(({ status }) => status === 'offered').map(({ id }) => id);
        return holders.length >= served && holders;
      },
      200,
    );
    expect(offered).toEqual(order.slice(0, served));
  }
  expect(await runCli(['replay', 'verify'], nodes.place)).toMatchObject({ code: 0 });
}, 600_000);
