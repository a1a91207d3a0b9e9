import { expect, test } from 'vitest';
import { explainDriver } from '../../replay/driver/explain-driver.js';
import { explainRide } from '../../replay/ride/explain-ride.js';
import { stateAt } from '../../replay/state/state-at.js';
import { verifyLog } from '../../replay/verify/verify.js';
import { catalogue } from '../../schemas/topics.js';
import type { Log } from '../../streams/log/log.js';
import type { MemoryLog } from '../../streams/log/memory/memory-log.js';
import { partitionsOf, positionsAt } from '../../streams/reading.js';
import { altered, cityWithRide, startMs } from './recorded-city.js';

const wholeLog = 'The log can be replayed from 2025-01-06T08:00:00.000Z to 2025-01-06T08:04:30.000Z.';
const refusal = (...parts: string[]) => ({
  name: 'InputError',
  message: expect.toSatisfy((text: string) => parts.every((part) => text.includes(part)), parts.join(' ')),
});

/** As retention does. */
async function dropBefore(log: Log, timeMs: number) {
  const aging = catalogue.filter(({ compacted }) => !compacted).map(({ name }) => name);
  const partitions = await partitionsOf(log, [
    ...aging,
    'rides.snapshots',
    'drivers.snapshots',
    'cells.snapshots',
  ]);
  for (const position of await positionsAt(log, partitions, timeMs)) (log as MemoryLog).dropBefore(position);
}

function withDamagedSnapshots(log: Log, isHit: (timeMs: number) => boolean): Log {
  return altered(log, (record) =>
    record.topic === 'cells.snapshots' && isHit(record.timeMs)
      ? { ...record, value: record.value.subarray(0, 12) }
      : record,
  );
}

test('an unknown id or a time outside the log is answered with what can be replayed', async () => {
  const { recording } = await cityWithRide();
  await expect(explainRide(recording, '1-00000000000000000000')).rejects.toMatchObject(
    refusal('no ride', wholeLog),
  );
  await expect(explainRide(recording, 'rider')).rejects.toMatchObject(
    refusal('begins with its partition', wholeLog),
  );
  await expect(explainDriver(recording, 'nobody')).rejects.toMatchObject(refusal('"nobody"', wholeLog));
  await expect(stateAt(recording, startMs - 1)).rejects.toMatchObject(refusal('outside the log', wholeLog));
  await expect(stateAt(recording, startMs + 86_400_000)).rejects.toMatchObject(
    refusal('outside the log', wholeLog),
  );
});

test('what retention has removed is no divergence, and what it has left is still told', async () => {
  const { recording, rideId } = await cityWithRide();
  await dropBefore(recording.log, startMs + 150_000);
  await expect(stateAt(recording, startMs + 100_000)).rejects.toMatchObject(
    refusal('outside the log', 'can be replayed from 2025-01-06T08:03:'),
  );
  const verdict = await verifyLog(recording);
  expect(verdict).toMatchObject({ divergences: 0, violations: 0 });
  expect(verdict.records).toBeGreaterThan(0);
  expect(verdict.notes.join()).toContain('It can be replayed from 2025-01-06T08:03:');
  const story = await explainRide(recording, rideId);
  expect(story.ride.status).toBe('completed');
  expect(story.notes[0]).toContain('aged out');
});

test('a damaged snapshot is named, and the one before it is used', async () => {
  const { recording, rideId } = await cityWithRide();
  const log = withDamagedSnapshots(recording.log, (timeMs) => timeMs > startMs + 100_000);
  const story = await explainRide({ ...recording, log }, rideId);
  expect(story.rounds).toEqual((await explainRide(recording, rideId)).rounds);
  expect(story.notes).toEqual([
    expect.stringMatching(/cells\.snapshots partition \d offset \d+\) is damaged.*left nothing out/),
  ]);
  const verdict = await verifyLog({ ...recording, log });
  expect(verdict).toMatchObject({ divergences: 0, skippedOffsets: 0 });
  expect(verdict.damagedSnapshots).toBeGreaterThan(0);
});

test('with no usable snapshot before it, a ride keeps its events, and says from when replay works again', async () => {
  const { recording, rideId } = await cityWithRide();
  const log = withDamagedSnapshots(recording.log, (timeMs) => timeMs < startMs + 150_000);
  const story = await explainRide({ ...recording, log }, rideId);
  expect(story.rounds).toEqual([]);
  expect(story.timeline.map(({ text }) => text)).toContain('The matcher proposed far.');
  expect(story.notes.at(-1)).toMatch(/cannot be replayed from .* It can be replayed from 2025-01-06T08:03:/);
  const state = await stateAt({ ...recording, log }, startMs + 131_000);
  expect(state.drivers).toHaveLength(2);
  expect(state.notes.at(-1)).toMatch(/This leaves out cells\/\d.*can be replayed from 2025-01-06T08:03:/);
});
