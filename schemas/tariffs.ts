// A tariff and its rules, and which of them hold for a ride.
import { IANAZone } from 'luxon';
import { isSameName } from './needs.js';

/** What a rule can replace. Amounts are in minor units of the market's currency. */
export interface Rates {
  readonly base: number;
  readonly perKm: number;
  readonly perMinute: number;
  readonly minimum: number;
  readonly perStop: number;
  readonly perWaitingMinute: number;
  readonly freeWaitingSeconds: number;
  readonly cancellationFee: number;
  readonly freeCancellationSeconds: number;
  readonly noShowFee: number;
}

export interface Conditions {
  readonly days?: readonly string[];
  readonly hours?: string;
  readonly dates?: readonly string[];
  readonly pickupZone?: string;
  readonly dropoffZone?: string;
}

export interface TariffRule {
  readonly name: string;
  readonly when?: Conditions;
  readonly rates?: Partial<Rates>;
  readonly multiplier?: number;
  readonly flat?: number;
  readonly add?: number;
}

export interface Tariff extends Rates {
  readonly roundTo: number;
  readonly useMeter: boolean;
  readonly rules: readonly TariffRule[];
}

/** By vehicle class. The others hold only what was written for them, so they follow a change of `standard`. */
export type Tariffs = Readonly<Record<string, Partial<Tariff>>> & { readonly standard: Tariff };

export const defaultTariff: Tariff = {
  base: 300,
  perKm: 150,
  perMinute: 30,
  minimum: 600,
  perStop: 0,
  perWaitingMinute: 0,
  freeWaitingSeconds: 0,
  cancellationFee: 0,
  freeCancellationSeconds: 120,
  noShowFee: 0,
  roundTo: 1,
  useMeter: false,
  rules: [],
};

/** Settings may hold two spellings of one class, and then each keeps its own tariff. */
function writtenFor(tariffs: Tariffs, vehicleClass: string): Partial<Tariff> {
  const name = Object.hasOwn(tariffs, vehicleClass)
    ? vehicleClass
    : Object.keys(tariffs).find((each) => isSameName(each, vehicleClass));
  return name === undefined || name === 'standard' ? {} : { ...tariffs[name] };
}

export function tariffFor({ tariffs }: { readonly tariffs: Tariffs }, vehicleClass: string | null): Tariff {
  return { ...tariffs.standard, ...writtenFor(tariffs, vehicleClass ?? 'standard') };
}

export function overrideTariffs(
  tariffs: Tariffs,
  overrides: Readonly<Record<string, Partial<Tariff>>> = {},
): Tariffs {
  const merged = Object.entries(overrides).map(
    ([name, tariff]) => [name, { ...writtenFor(tariffs, name), ...tariff }] as const,
  );
  return {
    ...tariffs,
    ...Object.fromEntries(merged),
    standard: { ...tariffs.standard, ...overrides.standard },
  };
}

/** In the order of `getUTCDay`. */
export const dayNames: readonly string[] = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const dayMs = 86_400_000;

/** From midnight. Null unless it is `HH:MM-HH:MM` with two different times, of which the second may be 24:00. */
export function readHours(hours: string): { readonly fromMs: number; readonly toMs: number } | null {
  const [fromMs = NaN, toMs = NaN] = (/^(\d\d?:[0-5]\d) ?- ?(\d\d?:[0-5]\d)$/.exec(hours) ?? [])
    .slice(1)
    .map((time) => 60_000 * (60 * parseInt(time) + Number(time.slice(-2))));
  return fromMs < dayMs && toMs <= dayMs && fromMs !== toMs ? { fromMs, toMs } : null;
}

/** What the market's clock reads, as if that were UTC. */
export function localTimeMs(timeMs: number, timeZone: string): number {
  return timeMs + IANAZone.create(timeZone).offset(timeMs) * 60_000;
}

function isTimeFor({ days, hours, dates }: Conditions, localMs: number): boolean {
  const { fromMs = 0, toMs = dayMs } = readHours(hours ?? '') ?? {};
  // Counted from their start, hours that pass midnight stay within the day on which they began.
  const shifted = new Date(localMs - fromMs);
  if (shifted.getTime() % dayMs >= (toMs > fromMs ? toMs : toMs + dayMs) - fromMs) return false;
  if (days && !days.includes(dayNames[shifted.getUTCDay()] ?? '')) return false;
  const date = shifted.toISOString().slice(0, 10);
  return !dates || dates.some((each) => date.endsWith(each));
}

/** All that a rule can ask of a ride. */
export interface Occasion {
  readonly pickupTimeMs: number;
  readonly pickupZones: readonly string[];
  readonly dropoffZones: readonly string[];
}

/** In the order in which they were written. */
export function applyingRules({ rules }: Tariff, timeZone: string, occasion: Occasion): TariffRule[] {
  if (rules.length === 0) return [];
  const localMs = localTimeMs(occasion.pickupTimeMs, timeZone);
  return rules.filter(
    ({ when = {} }) =>
      (when.pickupZone === undefined || occasion.pickupZones.includes(when.pickupZone)) &&
      (when.dropoffZone === undefined || occasion.dropoffZones.includes(when.dropoffZone)) &&
      isTimeFor(when, localMs),
  );
}
