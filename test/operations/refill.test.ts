import { expect, onTestFinished, test } from 'vitest';
import { startProjectors } from '../../cli/node/projectors.js';
import { topics } from '../../schemas/topics.js';
import { MemoryLiveView } from '../../state/views/live/memory-live-view.js';
import { silentLogger } from '../../streams/logger.js';
import { partitionsOf, positionsAt } from '../../streams/reading.js';
import { eventually } from '../api/callers.js';
import { pickup, recordedCity, startMs } from '../replay/recorded-city.js';
import { operator } from '../support/messages.js';

test('a refilled view has the bookings and drivers whose events retention has dropped, and nobody who was erased', async () => {
  const city = await recordedCity();
  const { log } = city.recording;
  const booking = await city.request('patient', pickup, { pickupAt: startMs + 30 * 86_400_000 });
  for (const driverId of ['barred', 'gone'])
    await city.send(topics.driversInbox, {
      type: 'SetDriverProfile',
      actor: operator,
      driverId,
      suspended: true,
    });
  await city.send(topics.driversInbox, { type: 'EraseDriver', actor: operator, driverId: 'gone' });
  const cut = await partitionsOf(log, [topics.rideEvents.name, topics.driverEvents.name]);
  for (const end of await positionsAt(log, cut, 'end')) log.dropBefore(end);

  const views = { live: new MemoryLiveView(), history: { apply: async () => undefined } };
  const storage = { ...city.recording, stampNow: city.clock.now };
  const sinks = await startProjectors(storage, views, silentLogger, () => undefined);
  onTestFinished(async () => void (await Promise.all(sinks.map((sink) => sink.stop()))));
  await eventually(async () => {
    expect(await views.live.openRides(9)).toMatchObject([{ id: booking, status: 'scheduled' }]);
    expect(await views.live.drivers('', 9)).toMatchObject([{ id: 'barred', suspended: true }]);
  });
});
