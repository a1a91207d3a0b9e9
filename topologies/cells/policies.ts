import type { Neighbour } from '../../geo/nearest-index.js';
import type { Car } from '../../schemas/types.generated.js';
import { solveAssignment } from './assignment.js';
import { listCandidate, type RoundSupply, type Seeker } from './candidates.js';
import { widen } from './widening.js';

/** How many cars are on a ride's list to begin with. */
export const shortlistLength = 12;
const bidsPerCar = 16;

/** Too small to outweigh a millimetre for each place in the queue, but it gives a tie to the older ride. */
const queuePlaceSeconds = 1e-6;

/** First come, nearest car. Seekers are oldest first. */
export function matchNearest(seekers: readonly Seeker[], supply: RoundSupply): void {
  const taken: Neighbour<Car>[] = [];
  try {
    for (const seeker of seekers) {
      const [nearest] = supply.candidatesFor(seeker.ride, supply.cars, 1);
      if (!nearest) continue;
      seeker.choice = listCandidate(nearest, seeker);
      // Lifted out of the index for the round, so that later searches need not step over it.
      supply.cars.delete(nearest.id);
      taken.push(nearest);
    }
  } finally {
    for (const { id, value } of taken) supply.cars.set(id, value, value);
  }
}

/** Serves as many rides as can be served, at the least cost that their lists allow. Seekers are oldest first. */
export function matchBatch(seekers: readonly Seeker[], supply: RoundSupply): void {
  const isCutShort = seekers.some(({ candidates }) => candidates.length === shortlistLength);
  if (isCutShort) widen(seekers, supply);

  const columns = new Map<string, { readonly column: number; readonly bids: Bid[] }>();
  const bidsByRide = seekers.map(({ candidates, choice }, place) =>
    candidates.map((car): Bid => {
      let rivalry = columns.get(car.id);
      if (!rivalry) columns.set(car.id, (rivalry = { column: columns.size, bids: [] }));
      const bid = { car, column: rivalry.column, cost: supply.costOf(car) + place * queuePlaceSeconds };
      if (car !== choice) rivalry.bids.push(bid);
      return bid;
    }),
  );
  // Hundreds of bids for one car make every search long. Those that widening chose stay, so as many are served.
  if (isCutShort) for (const { bids } of columns.values()) keepCheapest(bids);

  const solution = solveAssignment(bidsByRide);
  seekers.forEach((seeker, row) => {
    seeker.choice = bidsByRide[row]?.find(({ column }) => column === solution[row])?.car;
  });
}

interface Bid {
  readonly car: Neighbour<Car>;
  readonly column: number;
  cost: number;
}

function keepCheapest(bids: Bid[]): void {
  if (bids.length <= bidsPerCar) return;
  for (const bid of bids.sort((a, b) => a.cost - b.cost).slice(bidsPerCar)) bid.cost = Infinity;
}
