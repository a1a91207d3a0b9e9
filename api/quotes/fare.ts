import { tariffFor, type Rules } from '../../schemas/settings.js';

/** In minor units of the currency, so its number of decimals never enters the sums. */
export interface Fare {
  readonly basePrice: number;
  readonly price: number;
}

const multiplierSteps = 10_000;

/** Surge applies after the minimum. Halves round up. */
export function fareFor(
  rules: Pick<Rules, 'tariffs'>,
  vehicleClass: string | null,
  route: { readonly meters: number; readonly seconds: number },
  surgeMultiplier = 1,
): Fare {
  const { base, perKm, perMinute, minimum } = tariffFor(rules, vehicleClass);
  // Each sum divides last, since 1.15 × 610 in floating point falls just short of its half.
  const metered =
    (perKm * Math.round(route.meters) * 60 + perMinute * Math.round(route.seconds) * 1000) / 60_000;
  const basePrice = Math.max(minimum, base + Math.round(metered));
  const price = Math.round((basePrice * Math.round(surgeMultiplier * multiplierSteps)) / multiplierSteps);
  return { basePrice, price };
}
