// What zones add to a heartbeat. Only a rank's are looked at for each position, so it matters how many have one.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { movePoint } from '../../geo/distance.js';
import { Random } from '../../replay/simulator/random.js';
import type { Zone } from '../../schemas/settings.js';
import { scoped, scratchFolder } from '../harness/cleanup.js';
import { Fleet, pointInSquare } from '../harness/fleet.js';
import { compareHeartbeats } from '../harness/heartbeat-cost.js';
import { figure, heading } from '../harness/report.js';

const sockets = 10_000;
const zoneCount = 200;
const corners = 500;

/** Ragged discs about 500 m across, which cover a tenth of the fleet's ground. */
function zonesWith(ranks: number): Zone[] {
  const random = new Random('bench', 'zones');
  const { sideMeters } = new Fleet(sockets);
  return Array.from({ length: zoneCount }, (_, index) => {
    const center = pointInSquare(random, sideMeters);
    const ring = Array.from({ length: corners }, (_, at) =>
      movePoint(center, (360 * at) / corners, 225 + random.below(50)),
    );
    const coordinates = [ring.map(({ lat, lng }) => [lng, lat])];
    return {
      id: `zone-${index}`,
      area: { type: 'Polygon', coordinates },
      ...(index < ranks && { rank: {} }),
    };
  });
}

async function compare(ranks: number): Promise<void> {
  heading(
    `A heartbeat with ${zoneCount} zones of ${corners} points and ${ranks} ranks, embedded, ${figure(sockets)} sockets`,
  );
  const settings = join(await scratchFolder(), 'settings.json');
  await writeFile(settings, JSON.stringify({ zones: zonesWith(ranks) }));
  await compareHeartbeats('with the zones', `--settings=${settings}`, sockets, { atMost: 1.1 });
}

for (const ranks of [20, zoneCount]) await scoped(() => compare(ranks));
