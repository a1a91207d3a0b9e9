// What zones add to a heartbeat. Only a rank's are looked at for each position, so it matters how many have one.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { movePoint } from '../../geo/distance.js';
import { Random } from '../../replay/simulator/random.js';
import type { Zone } from '../../schemas/settings.js';
import { scoped, scratchFolder } from '../harness/cleanup.js';
import { Fleet, pointInSquare } from '../harness/fleet.js';
import { hailstreamSide, type Side } from '../harness/ingest.js';
import { figure, heading, judge, ratios, show } from '../harness/report.js';
import { embeddedPlace } from '../harness/servers.js';

const sockets = 10_000;
const rounds = 3;
/** A single turn is swayed by whether a compaction falls in it. */
const turnsInRound = 14;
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

async function meanOfTurns({ turn }: Side): Promise<number> {
  let micros = 0;
  for (let turns = 0; turns < turnsInRound; turns++) micros += await turn();
  return micros / turnsInRound;
}

async function compare(ranks: number): Promise<void> {
  heading(
    `A heartbeat with ${zoneCount} zones of ${corners} points and ${ranks} ranks, embedded, ${figure(sockets)} sockets`,
  );
  const [zoned, plain] = [await embeddedPlace(), await embeddedPlace()];
  const settings = join(await scratchFolder(), 'settings.json');
  await writeFile(settings, JSON.stringify({ zones: zonesWith(ranks) }));
  const flags = [...zoned.flags, `--settings=${settings}`];
  const sides = [await hailstreamSide({ ...zoned, flags }, sockets), await hailstreamSide(plain, sockets)];
  const [ours, theirs]: [number[], number[]] = [[], []];
  // Until as many cars leave the queues as join them.
  await Promise.all(sides.map(meanOfTurns));
  // Both at once, since a queue's timers go by the clock and not by heartbeats.
  for (let round = 0; round < rounds; round++) {
    const [own = NaN, other = NaN] = await Promise.all(sides.map(meanOfTurns));
    ours.push(own);
    theirs.push(other);
  }
  await Promise.all(sides.map(({ finish }) => finish()));
  show('with the zones', ours, 'µs');
  show('without', theirs, 'µs');
  judge('ratio', ratios(ours, theirs), '×', { atMost: 1.1 });
}

for (const ranks of [20, zoneCount]) await scoped(() => compare(ranks));
