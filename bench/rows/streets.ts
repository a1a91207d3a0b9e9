// Road times against real OSRM. BENCH_OSM and BENCH_TRIPS name an extract and trips on it. Without them, a town is made up.
import { strict as assert } from 'node:assert';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Point } from '../../geo/distance.js';
import { NearestIndex } from '../../geo/nearest-index.js';
import { osmFile } from '../../geo/streets/build/osm-file.js';
import { mapCovering, StreetTravel } from '../../geo/streets/street-travel.js';
import { Town } from '../../replay/simulator/demand/town-plan.js';
import { Random } from '../../replay/simulator/random.js';
import { readTrips } from '../../replay/simulator/trips/read-trips.js';
import { defaultMatching } from '../../schemas/matching-settings.js';
import { lossesAgainst, seenOn } from '../../test/support/against-osrm.js';
import { writeOsmFile } from '../../test/support/osm-files.js';
import { startOsrm } from '../../test/support/osrm.js';
import { mapFrom } from '../../test/support/street-maps.js';
import { scoped, scratchFolder } from '../harness/cleanup.js';
import { cpuMicrosOf, startCpuClock } from '../harness/cpu.js';
import { cityCenter, pointInSquare } from '../harness/fleet.js';
import { alternate, heading, judge, ratios, show } from '../harness/report.js';

const [cars, listed, ridersPerFleet, fleets] = [300, 12, 200, 10];
const { BENCH_OSM: extract, BENCH_TRIPS: tripFile } = process.env;
const radiusMeters = defaultMatching.maxPickupMeters;
const random = new Random('bench', 'streets');

await scoped(async () => {
  const path = join(await scratchFolder(), 'city.osm.pbf');
  if (extract) await copyFile(extract, path);
  else await writeOsmFile(path, new Town({ center: cityCenter, avenues: 45, streets: 65 }).source);
  const { map } = await mapFrom(osmFile(path, () => undefined));
  const trips: { pickup: Point; dropoff: Point }[] = [];
  if (tripFile)
    await readTrips(
      tripFile,
      {},
      (trip) => void (mapCovering([map], trip.pickup, trip.dropoff) && trips.push(trip)),
    );
  const anywhere = (): Point =>
    extract ? map.point(random.below(map.pointLink.length)) : pointInSquare(random, 8000);
  const draw = (count: number, end: 'pickup' | 'dropoff'): Point[] =>
    Array.from({ length: count }, () => trips[random.below(trips.length)]?.[end] ?? anywhere());
  const trials = Array.from({ length: fleets }, () => ({
    cars: draw(cars, 'dropoff'),
    riders: draw(ridersPerFleet, 'pickup'),
  }));

  const osrm = await startOsrm(path);
  try {
    heading(`Seconds lost against OSRM's quickest of ${cars} cars, for ${fleets * ridersPerFleet} riders`);
    for (const { noiseMeters, straightSeconds, roadsSeconds, wonBack } of await lossesAgainst(
      osrm,
      map,
      trials,
      [0, 10],
    )) {
      show(`${noiseMeters} m of noise: by straight line`, [straightSeconds], 's');
      show('by road', [roadsSeconds], 's');
      judge('won back', [100 * wonBack], '%', { atLeast: noiseMeters === 0 ? 90 : 80 });
    }

    heading(`The ${listed} quickest of ${cars} cars, against OSRM's table for the ${listed} nearest`);
    const among = new NearestIndex<Point>();
    trials[0]?.cars.forEach((car, at) => among.set(String(at), car, seenOn(map, car)));
    const riders = trials
      .flatMap((trial) => trial.riders)
      .filter((rider) => among.nearest(rider, 1, radiusMeters)[0]);
    const travel = new StreetTravel(map, defaultMatching);
    const sides = {
      ours: () =>
        cpuMicrosOf(() => {
          for (const rider of riders)
            assert.ok(travel.quickest(rider, { among, limit: listed, radiusMeters })[0]);
        }) / riders.length,
      // The server's CPU alone, and not this process's for asking.
      async theirs() {
        const spent = startCpuClock(osrm.pid);
        for (const rider of riders)
          await osrm.secondsTo(
            rider,
            among.nearest(rider, listed, radiusMeters).map(({ value }) => value),
          );
        return spent() / riders.length;
      },
    };
    await alternate(1, sides);
    const { ours, theirs } = await alternate(5, sides);
    show('Hailstream', ours, 'µs');
    show('OSRM, with contraction hierarchies', theirs, 'µs');
    judge('ratio', ratios(ours, theirs), '×', { atMost: 0.1 });
  } finally {
    osrm.stop();
  }
});
