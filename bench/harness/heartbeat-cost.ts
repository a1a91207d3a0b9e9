import { hailstreamSide, type Side } from './ingest.js';
import { judge, ratios, show, type Target } from './report.js';
import { embeddedPlace } from './servers.js';

const rounds = 3;
/** A single turn is swayed by whether a compaction falls in it. */
const turnsInRound = 14;

async function meanOfTurns({ turn }: Side): Promise<number> {
  let micros = 0;
  for (let turns = 0; turns < turnsInRound; turns++) micros += await turn();
  return micros / turnsInRound;
}

/** The CPU of a heartbeat on an embedded server with one more flag, against one without. */
export async function compareHeartbeats(
  label: string,
  flag: string,
  sockets: number,
  target: Target,
): Promise<void> {
  const [flagged, plain] = [await embeddedPlace(), await embeddedPlace()];
  const flags = [...flagged.flags, flag];
  const sides = [await hailstreamSide({ ...flagged, flags }, sockets), await hailstreamSide(plain, sockets)];
  const [ours, theirs]: [number[], number[]] = [[], []];
  // Until both have aged, and as many cars leave any queues as join them.
  await Promise.all(sides.map(meanOfTurns));
  // Both at once, since a queue's timers go by the clock and not by heartbeats.
  for (let round = 0; round < rounds; round++) {
    const [own = NaN, other = NaN] = await Promise.all(sides.map(meanOfTurns));
    ours.push(own);
    theirs.push(other);
  }
  await Promise.all(sides.map(({ finish }) => finish()));
  show(label, ours, 'µs');
  show('without', theirs, 'µs');
  judge('ratio', ratios(ours, theirs), '×', target);
}
