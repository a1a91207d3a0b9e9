import type { Needs } from '../../../../schemas/needs.js';
import type { Passenger, Point, Ride, Trip } from '../../../client/index.js';

/** What a caller wants, as the form holds it. */
export interface Wish extends Needs {
  readonly pickup: Point | null;
  readonly stops: readonly Point[];
  readonly dropoff: Point | null;
  readonly pickupAt: string | null;
  readonly passenger: Passenger | null;
  readonly note: string | null;
  readonly priority: boolean;
  /** An agreed one. Null leaves it to the tariff. */
  readonly price: number | null;
}

export const blankWish: Wish = {
  pickup: null,
  stops: [],
  dropoff: null,
  pickupAt: null,
  vehicleClass: null,
  seats: 1,
  features: [],
  passenger: null,
  note: null,
  priority: false,
  price: null,
};

const names = Object.keys(blankWish) as (keyof Wish)[];

export function wishOf(ride: Ride): Wish {
  const price = ride.priceLines.every(({ name }) => name === 'agreed') ? ride.price : null;
  return { ...blankWish, ...differences(blankWish, ride), price };
}

/** The fields of `after` that differ. */
export function differences(before: Wish, after: Wish): Partial<Wish> {
  const changed = names.filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
  return Object.fromEntries(changed.map((name) => [name, after[name]]));
}

/** What the tariff's price depends on. A label does not count. */
export function pricedPart({ pickup, stops, dropoff, vehicleClass, pickupAt }: Wish): string {
  const places = [pickup, ...stops, dropoff].map((place) => place && [place.lat, place.lng]);
  return JSON.stringify([places, vehicleClass?.toLowerCase(), pickupAt]);
}

/** Null unless it has both ends. */
export function tripOf({
  pickup,
  stops,
  dropoff,
  vehicleClass,
  seats,
  features,
  pickupAt,
}: Wish): Trip | null {
  if (!pickup || !dropoff) return null;
  const bare = ({ lat, lng }: Point): Point => ({ lat, lng });
  return {
    pickup: bare(pickup),
    stops: stops.map(bare),
    dropoff: bare(dropoff),
    vehicleClass: vehicleClass ?? undefined,
    seats,
    features,
    pickupAt: pickupAt ?? undefined,
  };
}
