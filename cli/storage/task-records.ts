// Rides and drivers as their tasks keep them, read from the changelogs. Those are compacted and never cut, so they
// still hold a booking or a driver whose last event the public topics have dropped.
import { hasEnded, newDriver, system } from '../../schemas/entities.js';
import { storedDriverPart } from '../../schemas/fields.js';
import { storedRecord } from '../../schemas/stored.js';
import type { DriverEvent, RideEvent } from '../../schemas/types.generated.js';
import type { Log } from '../../streams/log/log.js';
import { changelogTopic } from '../../streams/names.js';
import { readRange } from '../../streams/reading.js';

/** Each of these topologies has a store of its own name. Only what `keep` gives is held in memory. */
async function storedIn<T>(
  log: Log,
  name: 'rides' | 'drivers',
  partition: number,
  keep: (json: string) => T | null,
): Promise<T[]> {
  const topic = changelogTopic(name);
  const kept = new Map<string, T>();
  const { start, end } = await log.bounds(topic, partition);
  for await (const { records } of readRange(log, { topic, partition, offset: start }, end)) {
    for (const { key, value } of records) {
      if (!key?.startsWith(`${name}/`)) continue;
      const wanted = value && keep(value.toString());
      if (wanted) kept.set(key, wanted);
      else kept.delete(key);
    }
  }
  return [...kept.values()];
}

const rideRecords = storedRecord('RideRecord');
const driverRecords = storedRecord('DriverRecord');
/** Dated so that every real event outranks it. */
const standIn = { id: '', at: 0, actor: system, reason: null };

/** As events for a view. */
export function unfinishedRidesIn(log: Log, partition: number): Promise<RideEvent[]> {
  return storedIn(log, 'rides', partition, (json): RideEvent | null => {
    const { ride } = rideRecords.parse(json);
    if (hasEnded(ride)) return null;
    return { type: 'RideEvent', ...standIn, cause: 'booked', ride, releasedDriverId: null, changed: [] };
  });
}

/** As events for a view. */
export function driversIn(log: Log, partition: number): Promise<DriverEvent[]> {
  return storedIn(log, 'drivers', partition, (json): DriverEvent => {
    const record = driverRecords.parse(json);
    const driver = {
      ...newDriver(record.id),
      ...storedDriverPart(record),
      rideId: record.lock?.rideId ?? null,
    };
    return { type: 'DriverEvent', ...standIn, driver, previousStatus: null };
  });
}
