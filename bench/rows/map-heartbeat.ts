// What map matching adds to a heartbeat. The fleet takes no notice of the streets, so cars keep joining and leaving them.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { blockMeters } from '../../replay/simulator/demand/town-plan.js';
import { testTown } from '../../test/support/street-maps.js';
import { scoped, scratchFolder } from '../harness/cleanup.js';
import { cityCenter, Fleet } from '../harness/fleet.js';
import { compareHeartbeats } from '../harness/heartbeat-cost.js';
import { figure, heading } from '../harness/report.js';

const sockets = 10_000;
/** Room for the cars to wander. */
const sideMeters = 1.3 * new Fleet(sockets).sideMeters;

await scoped(async () => {
  const size = {
    avenues: Math.ceil(sideMeters / blockMeters.across),
    streets: Math.ceil(sideMeters / blockMeters.up),
  };
  const { bytes, map } = await testTown(cityCenter, size);
  const path = join(await scratchFolder(), 'town.map');
  await writeFile(path, bytes);
  heading(`A heartbeat on a map of ${figure(map.linkCount)} links, embedded, ${figure(sockets)} sockets`);
  await compareHeartbeats('with the map', `--maps=${path}`, sockets, { atMost: 1.15 });
});
