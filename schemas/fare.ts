// Every price and fare, with its lines. Amounts are in minor units, so a currency's decimals never enter the sums.
import type { Rules } from './settings.js';
import { applyingRules, type Occasion, type Rates, type Tariff, tariffFor } from './tariffs.js';
import type { Line } from './types.generated.js';

type TariffSource = Pick<Rules, 'tariffs' | 'timeZone'>;

export interface ClassedOccasion extends Occasion {
  readonly vehicleClass: string | null;
}

export interface Journey extends ClassedOccasion {
  readonly meters: number;
  readonly seconds: number;
  readonly stops: number;
}

export interface Price {
  /** What it would be without surge. */
  readonly basePrice: number;
  readonly price: number;
  readonly priceLines: readonly Line[];
  /** The surge included, which a flat price has none of. */
  readonly surgeMultiplier: number;
}

const multiplierSteps = 10_000;

export function totalOf(lines: readonly Line[]): number {
  return lines.reduce((sum, { amount }) => sum + amount, 0);
}

/** No line for nothing. */
export function lineFor(name: string, amount: number): Line[] {
  return amount === 0 ? [] : [{ name, amount }];
}

/** One line for each name. */
export function merged(lines: readonly Line[]): Line[] {
  const amounts = new Map<string, number>();
  for (const { name, amount } of lines) amounts.set(name, (amounts.get(name) ?? 0) + amount);
  return [...amounts].map(([name, amount]) => ({ name, amount }));
}

/** The lines of a total. One that the first release set has none of its own. */
export function linesOf(total: number | null, lines: readonly Line[]): readonly Line[] {
  if (total === null) return [];
  return totalOf(lines) === total ? lines : [{ name: 'total', amount: total }];
}

/** In integers, since 1.15 × 610 in floating point falls just short of its half. Halves round up. */
function multiplied(amount: number, first: number, second: number): number {
  const steps = (factor: number): bigint => BigInt(Math.round(factor * multiplierSteps));
  const whole = steps(1) * steps(1);
  return Number((BigInt(amount) * steps(first) * steps(second) + whole / 2n) / whole);
}

function ratedLines(rates: Rates, { meters, seconds, stops }: Journey): Line[] {
  // Distance and time are rounded together, and each sum divides last.
  const distanceShare = rates.perKm * Math.round(meters) * 60;
  const metered = Math.round((distanceShare + rates.perMinute * Math.round(seconds) * 1000) / 60_000);
  const distance = Math.round(distanceShare / 60_000);
  const lines = [
    ...lineFor('base', rates.base),
    ...lineFor('distance', distance),
    ...lineFor('time', metered - distance),
    ...lineFor('stops', rates.perStop * stops),
  ];
  return [...lines, ...lineFor('minimum', Math.max(0, rates.minimum - totalOf(lines)))];
}

export function priceOf(market: TariffSource, journey: Journey, surge = 1): Price {
  const tariff = tariffFor(market, journey.vehicleClass);
  const rules = applyingRules(tariff, market.timeZone, journey);
  const [rated, multiplying, flat] = (['rates', 'multiplier', 'flat'] as const).map((effect) =>
    rules.find((rule) => rule[effect] !== undefined),
  );

  function tripLines(surgeMultiplier: number): Line[] {
    if (flat) return [{ name: flat.name, amount: flat.flat ?? 0 }];
    // Each rule's line is what it adds to the lines above it.
    const lines = ratedLines(tariff, journey);
    const subtotal = totalOf(rated ? ratedLines({ ...tariff, ...rated.rates }, journey) : lines);
    if (rated) lines.push({ name: rated.name, amount: subtotal - totalOf(lines) });
    const { multiplier = 1 } = multiplying ?? {};
    if (multiplying)
      lines.push({ name: multiplying.name, amount: multiplied(subtotal, multiplier, 1) - subtotal });
    return [
      ...lines,
      ...lineFor('surge', multiplied(subtotal, multiplier, surgeMultiplier) - totalOf(lines)),
    ];
  }

  function allLines(surgeMultiplier: number): Line[] {
    const added = rules.flatMap(({ name, add = 0 }) => lineFor(name, add));
    const lines = [...tripLines(surgeMultiplier), ...added];
    const total = totalOf(lines);
    const rounded = tariff.roundTo * Math.round(total / tariff.roundTo);
    return merged([...lines, ...lineFor('rounding', rounded - total)]);
  }

  const priceLines = allLines(surge);
  const price = totalOf(priceLines);
  const basePrice = surge === 1 ? price : totalOf(allLines(1));
  return { basePrice, price, priceLines, surgeMultiplier: flat ? 1 : surge };
}

/** The tariff with the rates of the first rule that has any, which is where waiting and fees come from. */
export function tariffInForce(market: TariffSource, occasion: ClassedOccasion): Tariff {
  const tariff = tariffFor(market, occasion.vehicleClass);
  const rated = applyingRules(tariff, market.timeZone, occasion).find(({ rates }) => rates);
  return { ...tariff, ...rated?.rates };
}

export function waitingLines({ perWaitingMinute, freeWaitingSeconds }: Rates, seconds: number): Line[] {
  return lineFor('waiting', Math.round((perWaitingMinute * Math.max(0, seconds - freeWaitingSeconds)) / 60));
}
