import { expect, test } from 'vitest';
import { verdictLines } from '../../replay/verify/verdict-text.js';
import { verifyLog } from '../../replay/verify/verify.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { LogRecord } from '../../streams/log/log.js';
import type { DriverContext } from '../../topologies/drivers/state.js';
import { operator } from '../support/messages.js';
import { altered, cityWithRide, north, recordedCity, startMs, withHandler } from './recorded-city.js';

const clean = { divergences: 0, violations: 0, damagedSnapshots: 0, skippedOffsets: 0, notes: [] };

const dearer = withHandler<Avro.RequestRide>('RequestRide', (request, real) =>
  real({ ...request, pricing: { ...request.pricing, price: 9999 } }),
);

const cancel = (rideId: string) =>
  ({ type: 'CancelRide', rideId, actor: operator, reason: null, reply: null }) as const;

/** A recording in which the ride's last event has been meddled with. */
async function withCompletion(alter: (record: LogRecord, event: Avro.RideEvent, encode) => LogRecord[]) {
  const { recording } = await cityWithRide();
  const { codec } = recording;
  const met: LogRecord[] = [];
  const log = altered(recording.log, (record) => {
    const event = record.topic === topics.rideEvents.name && codec.decode(topics.rideEvents, record.value);
    if (!event || event.cause !== 'completed') return record;
    met.push(record);
    return alter(record, event, (message) => codec.encode(message));
  });
  return { verdict: await verifyLog({ ...recording, log }), record: met[0] };
}

test('an untouched log has no divergence, through snapshots and a restart', async () => {
  const { city, recording } = await cityWithRide();
  await city.restart();
  await city.request('second');
  await city.wait(70);
  const verdict = await verifyLog(recording);
  expect(verdict).toMatchObject({ ...clean, tasks: 6, recordedCodeVersions: ['v1'] });
  expect(verdict.outputs).toBeGreaterThan(200);
  expect(verdict.snapshots).toBeGreaterThan(6);
});

test('a window is verified from the snapshot before it, and nothing outside it is judged', async () => {
  const { recording } = await cityWithRide();
  const whole = await verifyLog(recording);
  const after = await verifyLog({ ...recording, fromMs: startMs + 200_000, toMs: startMs + 240_000 });
  expect(after).toMatchObject(clean);
  expect(after.records).toBeGreaterThan(0);
  expect(after.records).toBeLessThan(whole.records / 4);
  expect(await verifyLog({ ...recording, topologies: dearer, toMs: startMs + 120_000 })).toMatchObject(clean);
});

test('a tampered output is shown with its topic, partition, offset and field', async () => {
  const { verdict, record } = await withCompletion((record, event, encode) => [
    { ...record, value: encode({ ...event, ride: { ...event.ride, fare: 1 } }) },
  ]);
  expect(verdict).toMatchObject({ divergences: 1, faults: 1 });
  expect(verdict.firstDivergences[0]).toMatchObject({
    kind: 'changed',
    cause: 'fault',
    topic: 'ride.events',
    partition: record.partition,
    offset: record.offset,
    differences: [{ field: 'ride.fare', recorded: 1, replayed: 1200 }],
  });
  expect(verdictLines(verdict).join('\n')).toContain(
    `ride.events partition ${record.partition} offset ${record.offset}`,
  );
});

test.each([
  ['removed', 'missing', () => []],
  ['doubled', 'extra', (record) => [record, record]],
  ['turned to garbage', 'changed', (record) => [{ ...record, value: Buffer.from('garbage') }]],
  ['forged by no task', 'extra', (record) => [record, { ...record, headers: {} }]],
])('an output that was %s is one divergence, of the kind %s', async (_, kind, alter) => {
  const { verdict } = await withCompletion(alter);
  expect(verdict.firstDivergences).toMatchObject([{ kind, cause: 'fault', topic: 'ride.events' }]);
});

test('an altered rule is a fault under the same code version, and a change of code under another', async () => {
  const { recording } = await cityWithRide();
  const same = await verifyLog({ ...recording, topologies: dearer });
  expect(same.divergences).toBeGreaterThan(0);
  expect(same.faults).toBe(same.divergences);
  expect(same.firstDivergences.flatMap(({ differences }) => differences)).toContainEqual({
    field: 'ride.price',
    recorded: 1200,
    replayed: 9999,
  });

  const newer = await verifyLog({ ...recording, topologies: dearer, codeVersion: 'v2' });
  expect(newer).toMatchObject({ divergences: same.divergences, faults: 0 });
  expect(verdictLines(newer).join('\n')).toContain('a change of code: v1 wrote the log and this is v2');
});

test('after an upgrade, only what the earlier code wrote is put down to it', async () => {
  const { city, recording } = await cityWithRide();
  await city.restart(dearer, 'v2');
  await city.request('second');
  const asNew = { ...recording, topologies: dearer, codeVersion: 'v2' };
  const verdict = await verifyLog(asNew);
  expect(verdict).toMatchObject({ faults: 0, recordedCodeVersions: ['v1', 'v2'] });
  expect(verdict.stretches).toMatchObject([
    { codeVersion: 'v1', from: '2025-01-06T08:00:00.000Z', divergences: verdict.divergences },
    { codeVersion: 'v2', from: '2025-01-06T08:04:30.000Z', divergences: 0 },
  ]);
  expect(verdictLines(verdict).join('\n')).toMatch(
    /Other code than this \(v2\).*\n +v1 +2025-01-06T08:00:00/,
  );
  expect((await verifyLog({ ...asNew, topologies: undefined })).faults).toBeGreaterThan(0);
});

test.each(['v1', 'v2'])(
  'the audit by %s finds a double dispatch that every task of v1 repeats',
  async (codeVersion) => {
    const topologies = withHandler<Avro.OpenOffer, DriverContext>('OpenOffer', (offer, real, ctx) => {
      const driver = ctx.drivers.get(offer.driverId);
      if (driver) ctx.drivers.put(driver.id, { ...driver, status: 'available', lock: null });
      real(offer);
    });
    const city = await recordedCity({}, topologies);
    await city.addDriver('ana', north(100));
    const first = await city.request('bo');
    await city.wait(1);
    await city.answer('ana', 'AcceptOffer');
    const rideId = await city.request('cy');
    const assign = {
      type: 'AssignDriver',
      rideId,
      driverId: 'ana',
      actor: operator,
      reason: 'x',
      reply: null,
    };
    await city.send(topics.ridesInbox, assign as never);
    await city.answer('ana', 'AcceptOffer');

    // The later code has no such bug, so it cannot replay this stretch. The audit does not depend on that.
    const isMended = codeVersion === 'v2';
    const verdict = await verifyLog({
      ...city.recording,
      codeVersion,
      topologies: isMended ? undefined : topologies,
    });
    expect([verdict.faults, verdict.divergences > 0]).toEqual([0, isMended]);
    expect(verdict.firstViolations).toContainEqual(
      expect.objectContaining({ driverId: 'ana', rideIds: [first, rideId], topic: 'drivers.inbox' }),
    );
  },
);

test('a ride from before a start is carried across it, though the start did not snapshot it', async () => {
  const city = await recordedCity();
  const rideId = await city.request('bo');
  await city.restart();
  await city.restart();
  await city.wait(1);
  const fromMs = city.clock.now();
  await city.send(topics.ridesInbox, cancel(rideId));
  for (const window of [{}, { fromMs }]) {
    const verdict = await verifyLog({ ...city.recording, ...window });
    expect(verdict).toMatchObject(clean);
    expect(verdict.outputs).toBeGreaterThan(1);
  }
});

test('state that other code left is blamed on it until a whole snapshot has been met', async () => {
  const city = await recordedCity();
  const rideId = await city.request('bo');
  await city.restart(dearer, 'v2');
  await city.send(topics.ridesInbox, cancel(rideId));
  const asNew = { ...city.recording, topologies: dearer, codeVersion: 'v2' };
  const cancellation = ({ kind, differences }) =>
    kind === 'changed' && differences.some(({ field }) => field === 'ride.price');
  const cancellations = async (log) =>
    (await verifyLog({ ...asNew, log })).firstDivergences.filter(cancellation).map(({ cause }) => cause);
  // As if v2 had been killed each time before its whole snapshot was finished.
  const unfinished = altered(asNew.log, (record) =>
    /"v2".*"periodic"/.test(record.headers.snapshot ?? '') ? [] : record,
  );
  expect(await cancellations(asNew.log)).toEqual(['code-version']);
  expect(await cancellations(unfinished)).toEqual(['code-version', 'code-version']);
});
