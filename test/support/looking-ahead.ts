import type { Point } from '../../geo/distance.js';
import { unlabelled } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type { SuggestMove } from '../../schemas/types.generated.js';
import type { EmbeddedServer } from './embedded.js';

export const lookingAhead = {
  matching: { nextRideSeconds: 1800, windowMs: 10 },
  repositioning: { enabled: true },
};

/** A booking this near is not held for a busy car, but offered to it at once. */
export const shortly = () => new Date(Date.now() + 280_000).toISOString();

/** As a round would send, for tests that cannot wait a minute for one. */
export function advice(driverId: string, target: Point, plannedAt: number): SuggestMove {
  const balance = { district: '', expectedRides: 1, knownRides: 0, wantedCars: 1, cars: 0 };
  const grounds = {
    from: unlabelled(target),
    seconds: 1,
    worthSeconds: 2,
    origin: balance,
    destination: balance,
  };
  return { type: 'SuggestMove', driverId, marketId: 'world', target: unlabelled(target), grounds, plannedAt };
}

export async function advise(
  { storage: { log, codec, partitions } }: EmbeddedServer,
  driverId: string,
  target: Point,
) {
  await log.append([codec.record(topics.driversInbox, advice(driverId, target, Date.now()), partitions)]);
}
