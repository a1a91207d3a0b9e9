import { findMarket } from '../../geo/areas.js';
import { type Market, worldMarketId } from '../../schemas/settings.js';
import type { HeartbeatEvent } from '../../schemas/types.generated.js';
import { secondsSince } from './dispatch.js';
import type { Instruments } from './instruments.js';

const delayBuckets = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64];
/** The delay is the same across a frame, so a sample of the heartbeats says as much as all of them. */
const delaySampleEvery = 16;

/** Gives a function to call with heartbeats once the live view shows them. */
export function positionMeter(
  instruments: Instruments,
  markets: () => readonly Market[],
  now: () => number,
): (events: readonly HeartbeatEvent[]) => void {
  const fixes = instruments.counter('fixes', "GPS samples, by the filter's verdict.", ['market', 'verdict']);
  const delay = instruments.seconds(
    'heartbeat_to_visible',
    "From a heartbeat's append to the live view.",
    ['market'],
    delayBuckets,
  );
  const startedAtMs = now();
  return (events) => {
    const known = markets();
    const counts = new Map<string, Map<string, number>>();
    for (const event of events) {
      if (event.at < startedAtMs) continue;
      const market = findMarket(known, event.filtered ?? event.raw)?.id ?? worldMarketId;
      let verdicts = counts.get(market);
      if (!verdicts) counts.set(market, (verdicts = new Map<string, number>()));
      const count = verdicts.get(event.verdict) ?? 0;
      verdicts.set(event.verdict, count + 1);
      if (count % delaySampleEvery === 0) delay.observe({ market }, secondsSince(event.at, now()));
    }
    for (const [market, verdicts] of counts)
      for (const [verdict, count] of verdicts) fixes.inc({ market, verdict }, count);
  };
}
