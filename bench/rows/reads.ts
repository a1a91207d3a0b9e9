// The desk's lists and searches, with some history and with ten times as much. What is live is the same in both.
import { strict as assert } from 'node:assert';
import { searchRides } from '../../api/reads/ride-search.js';
import type { RideEvent } from '../../schemas/types.generated.js';
import { inSlices } from '../../state/views/batches.js';
import { openCassandraHistoryView } from '../../state/views/history/cassandra-history-view.js';
import { openLevelHistoryView } from '../../state/views/history/level-history-view.js';
import { MemoryLiveView } from '../../state/views/live/memory-live-view.js';
import { openRedisLiveView } from '../../state/views/live/redis-live-view.js';
import type { HistoryView, LiveView, RideQuery } from '../../state/views/views.js';
import { details, driverEvent, rideEvent, t0 } from '../../test/contracts/view-events.js';
import { afterwards, scoped, scratchFolder } from '../harness/cleanup.js';
import { alternate, figure, heading, judge, ratios, show } from '../harness/report.js';
import { startServers } from '../harness/servers.js';

const sizes = { little: 5000, much: 50_000 };
const [drivers, unfinished] = [100, 1000];
const minuteMs = 60_000;
const rounds = 9;
const readsPerRound = 20;

/** A ride a minute, back from now. One in five was booked a day ahead. */
function endedRides(count: number): RideEvent[] {
  return Array.from({ length: count }, (_, n) => {
    const endedAt = t0 - n * minuteMs;
    const pickupAt = n % 5 === 0 ? endedAt - 20 * minuteMs : null;
    const requestedAt = endedAt - (pickupAt === null ? 30 : 1440) * minuteMs;
    const people = { riderId: `rider-${n % 2000}`, driverId: `driver-${n % drivers}` };
    return rideEvent(`0-${n}`, 5, {
      ...details,
      ...people,
      status: 'completed',
      requestedAt,
      pickupAt,
      endedAt,
    });
  });
}

type Reads<View> = Record<string, (view: View) => Promise<readonly unknown[]>>;

const page =
  (query: Partial<RideQuery>) =>
  async (view: HistoryView): Promise<readonly unknown[]> =>
    (await view.rides({ fromMs: t0 - 3000 * minuteMs, toMs: t0 - 1000 * minuteMs, limit: 50, ...query }))
      .items;

const historyReads: Reads<HistoryView> = {
  'a page by endedAt': page({ timeField: 'endedAt' }),
  'a page by pickupAt': page({ timeField: 'pickupAt' }),
  "a driver's rides by endedAt": page({ timeField: 'endedAt', driverId: 'driver-7' }),
};

const liveReads: Reads<LiveView> = {
  'alert=true': async (view) =>
    searchRides(await view.openRides(1e5, true), { alertedOnly: true, limit: 50 }).items,
  q: async (view) =>
    searchRides(await view.openRides(1e5), { alertedOnly: false, text: 'clinic', limit: 50 }).items,
  'every driver': (view) => view.drivers('', 1000),
};

async function compare<View extends HistoryView | LiveView>(
  store: string,
  open: (size: string) => View | Promise<View>,
  reads: Reads<View>,
): Promise<void> {
  heading(`${store}: ${figure(sizes.much)} ended rides against ${figure(sizes.little)}`);
  const views = { little: await open('little'), much: await open('much') };
  const live = Array.from({ length: unfinished }, (_, n) =>
    rideEvent(`1-${n}`, 1, { ...details, riderId: `waiting-${n}`, alerts: n % 50 ? [] : ['late'] }),
  );
  for (const size of ['little', 'much'] as const) {
    const view = views[size];
    afterwards(() => view.close());
    for (const slice of inSlices([...endedRides(sizes[size]).reverse(), ...live], 500))
      await view.apply(slice);
    if ('drivers' in view)
      await view.apply(Array.from({ length: drivers }, (_, n) => driverEvent(`driver-${n}`, 1, t0)));
  }
  for (const [name, read] of Object.entries(reads)) {
    const [few, many] = [await read(views.little), await read(views.much)];
    assert.ok(few.length > 0, `${name} found nothing.`);
    assert.deepEqual(many, few);
    const timed = (view: View) => async (): Promise<number> => {
      const startMs = performance.now();
      for (let done = 0; done < readsPerRound; done++) await read(view);
      return (performance.now() - startMs) / readsPerRound;
    };
    const ms = await alternate(rounds, { little: timed(views.little), much: timed(views.much) });
    show(name, ms.much, 'ms');
    judge('  ratio', ratios(ms.much, ms.little), '×', { atMost: 1.25 });
  }
}

await scoped(async () => {
  await compare(
    'LevelDB',
    async () => openLevelHistoryView({ directory: await scratchFolder(), sync: false }),
    historyReads,
  );
  await compare<LiveView>('Memory', () => new MemoryLiveView(), liveReads);
  const { redis, cassandra } = await startServers('redis', 'cassandra');
  await compare('Redis', (namespace) => openRedisLiveView({ url: redis.address, namespace }), liveReads);
  await compare<HistoryView>(
    'Cassandra',
    async (namespace) => {
      const view = openCassandraHistoryView({ hosts: [cassandra.address], namespace });
      await view.ready();
      return view;
    },
    historyReads,
  );
});
