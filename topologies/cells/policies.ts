import type { Timed } from '../../geo/travel.js';
import type { Car } from '../../schemas/types.generated.js';
import { solveAssignment } from './assignment.js';
import { listCandidate, type RoundSupply, type Seeker } from './candidates.js';
import { widen } from './widening.js';

const bidsPerCar = 16;

/** Too small to outweigh a millimetre for each place in the queue, but it gives a tie to the older ride. */
const queuePlaceSeconds = 1e-6;

// Seekers come in turn: by precedence, and then oldest first.

/** First come, quickest car. */
export function matchNearest(seekers: readonly Seeker[], supply: RoundSupply): void {
  const taken: Timed<Car>[] = [];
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

/** Rides that are left without a car take what is left of the drivers who missed their offers. */
export function giveSecondChances(seekers: readonly Seeker[], supply: RoundSupply): void {
  const hopeful = seekers.filter(({ ride, choice }) => !choice && ride.secondChances.length > 0);
  if (hopeful.length === 0) return;
  const taken = seekers.flatMap(({ choice }) => (choice?.value.freeAt === null ? choice : []));
  for (const { id } of taken) supply.cars.delete(id);
  try {
    matchNearest(hopeful, supply);
  } finally {
    for (const { id, value } of taken) supply.cars.set(id, value, value);
  }
}

/** Serves as many rides as can be served, those with precedence first, at the least cost that their lists allow. */
export function matchBatch(seekers: readonly Seeker[], supply: RoundSupply): void {
  const isCutShort = seekers.some(({ candidates }) => candidates.length === supply.listLength);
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
  favourPrecedence(seekers, bidsByRide);
  // Hundreds of bids for one car make every search long. Those that widening chose stay, so as many are served.
  if (isCutShort) for (const { bids } of columns.values()) keepCheapest(bids);

  const solution = solveAssignment(bidsByRide);
  seekers.forEach((seeker, row) => {
    seeker.choice = bidsByRide[row]?.find(({ column }) => column === solution[row])?.car;
  });
}

interface Bid {
  readonly car: Timed<Car>;
  readonly column: number;
  cost: number;
}

/** A step of precedence outweighs whatever could be saved by leaving that ride out. */
function favourPrecedence(seekers: readonly Seeker[], bidsByRide: readonly Bid[][]): void {
  if (seekers[0]?.ride.precedence === seekers.at(-1)?.ride.precedence) return;
  const dearest = bidsByRide.flat().reduce((most, { cost }) => Math.max(most, Math.abs(cost)), 0);
  const stepSeconds = (2 * dearest + 1) * seekers.length;
  seekers.forEach(({ ride }, row) => {
    for (const bid of bidsByRide[row] ?? []) bid.cost -= ride.precedence * stepSeconds;
  });
}

function keepCheapest(bids: Bid[]): void {
  if (bids.length <= bidsPerCar) return;
  for (const bid of bids.sort((a, b) => a.cost - b.cost).slice(bidsPerCar)) bid.cost = Infinity;
}
