import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { parse } from 'csv-parse/sync';
import { expect, onTestFinished, test } from 'vitest';
import { historyFolder } from '../../cli/storage/data-folder.js';
import { changelogTopic } from '../../streams/names.js';
import { partitionsOf, readTable } from '../../streams/reading.js';
import { eventually, newCity, northOf } from '../api/callers.js';
import { patientRules } from '../api/servers.js';
import { webhook } from '../delivery/rig.js';
import { runCli } from '../support/cli.js';
import { startEmbedded, testSecret } from '../support/embedded.js';
import { scratchFolder } from '../support/task-bench.js';

const trace = /Quillon/;

test("a rider's text stays text in the export, and after an erasure none of it is kept or delivered", async () => {
  const [dataDir, hook] = [join(scratchFolder(), 'data'), await webhook('billing')];
  const webhooks = [{ ...hook.config, events: ['ride.*', 'ride.changed', 'offer.*', 'driver.*'] }];
  const server = await startEmbedded({ settings: patientRules, config: { dataDir, webhooks } });
  onTestFinished(server.stop);
  const { rider, driver, operator, trip } = await newCity(server);
  const job = {
    pickup: { ...trip.pickup, label: '=Quillon()' },
    dropoff: { ...trip.dropoff, label: '<i>Quillon</i>' },
    stops: [{ ...northOf(trip.pickup, 0.005), label: 'a;=Quillon' }],
    note: 'Ring;\n@Quillon',
    passenger: { name: 'Quillon', phone: '+1 555 0100' },
    metadata: { Quillon: '-1' },
  };
  const keyed = { 'idempotency-key': 'Quillon' };
  const { body: ride } = await rider.request(job, 'Quillon');
  const first = await driver.awaitOffer();
  await rider.call('PATCH', `/v1/requests/${ride.id}`, { note: `${job.note}!`, reason: 'Quillon' }, keyed);
  await eventually(async () => expect((await driver.awaitOffer()).id).not.toBe(first.id));
  await driver.post(`/v1/offers/${(await driver.awaitOffer()).id}/accept`);
  await driver.act(ride, 'start');
  await driver.act(ride, 'complete');
  const { body: booking } = await rider.request({ ...job, pickupAt: new Date(Date.now() + 86_400_000) });
  await operator.act(booking, 'assign', { driverId: driver.id, reserve: true });

  const exported = async () =>
    (
      await runCli(['export', 'rides', '--data-dir', dataDir, '--time-field', 'endedAt'], {
        HAILSTREAM_JWT_SECRET: testSecret,
      })
    ).stdout;
  const [row, another] = parse(await exported(), { bom: true, columns: true });
  expect([row, another]).toMatchObject([
    {
      pickupLabel: "'=Quillon()",
      dropoffLabel: '<i>Quillon</i>',
      note: "Ring;'\n'@Quillon!",
      passengerPhone: "'+1 555 0100",
    },
    undefined,
  ]);
  expect(row.stops).not.toContain(';');
  expect([JSON.parse(row.stops), JSON.parse(row.metadata)]).toEqual([job.stops, job.metadata]);

  const { log } = server.storage;
  const taskState = async () => {
    const changelogs = await partitionsOf(log, ['rides', 'drivers', 'cells'].map(changelogTopic));
    const tables = await Promise.all(changelogs.map((changelog) => readTable(log, changelog)));
    return tables.flatMap((table) => [...table].map(([key, { value }]) => `${key} ${value}`)).join();
  };
  expect(await taskState()).toMatch(trace);
  await operator.call('DELETE', `/v1/riders/${rider.id}`);
  expect((await operator.act(ride, 'fare', { fare: 5, reason: 'goodwill' })).body).toMatchObject({
    fare: 5,
    riderId: null,
  });

  const later = await eventually(() => {
    const bodies = hook.calls
      .map(({ body }) => body)
      .filter((body) => /"cause":"(cancelled|fare-corrected)"/.test(body));
    expect(bodies).toHaveLength(2);
    return bodies;
  });
  expect(later.join()).not.toMatch(trace);
  await eventually(async () => {
    const reads = [ride, booking].flatMap(({ id }) => [`/v1/requests/${id}`, `/v1/requests/${id}/timeline`]);
    const answers = await Promise.all([...reads, '/v1/requests', '/v1/drivers'].map(operator.get));
    expect(JSON.stringify(answers.map(({ body }) => body)) + (await taskState())).not.toMatch(trace);
  });
  const after = await exported();
  expect([after.match(trace), parse(after, { bom: true, columns: true }).length]).toEqual([null, 2]);
  await server.stop();
  const history = new ClassicLevel(historyFolder(dataDir));
  onTestFinished(() => history.close());
  const traces = (await history.iterator().all()).filter((entry) =>
    new RegExp(`Quillon|${rider.id}`).test(entry.join()),
  );
  expect(traces.map(([key]) => key)).toEqual([`erased/rider:${rider.id}`]);
});
