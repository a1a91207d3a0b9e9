import { DateTime } from 'luxon';
import { Type } from 'typebox';
import { dayNames, readHours, type TariffRule } from './tariffs.js';

const closed = { additionalProperties: false } as const;
const amount = Type.Integer({ minimum: 0, maximum: 1_000_000_000 });
const rate = Type.Number({ minimum: 0, maximum: 1_000_000_000 });
const seconds = Type.Number({ minimum: 0, maximum: 86_400 });
const word = (description: string): Type.TString => Type.String({ maxLength: 64, description });

const rates = Type.Object({
  base: amount,
  perKm: rate,
  perMinute: rate,
  minimum: amount,
  perStop: amount,
  perWaitingMinute: rate,
  freeWaitingSeconds: seconds,
  cancellationFee: amount,
  freeCancellationSeconds: seconds,
  noShowFee: amount,
});

const conditions = Type.Object({
  days: Type.Array(word(`One of ${dayNames.join(', ')}.`), { maxItems: 7 }),
  hours: word('As `22:00-06:00`, with the start and without the end.'),
  dates: Type.Array(word('As `12-25` for every year, or `2027-03-29`.'), { maxItems: 366 }),
  pickupZone: word("A zone's id."),
  dropoffZone: word("A zone's id."),
});

const rule = Type.Object(
  {
    name: Type.String({ minLength: 1, maxLength: 64 }),
    when: Type.Optional(Type.Partial(conditions, closed)),
    rates: Type.Optional(Type.Partial(rates, closed)),
    multiplier: Type.Optional(Type.Number({ minimum: 0.01, maximum: 20 })),
    flat: Type.Optional(amount),
    add: Type.Optional(amount),
  },
  closed,
);

export const tariffSchema = Type.Partial(
  Type.Object({
    ...rates.properties,
    roundTo: Type.Integer({ minimum: 1, maximum: 1_000_000 }),
    useMeter: Type.Boolean(),
    rules: Type.Array(rule, { maxItems: 100 }),
  }),
  closed,
);

/** A leap year, so that 02-29 is a date. */
const anyYear = '2028';

function isDate(date: string): boolean {
  if (!/^(\d{4}-)?\d\d-\d\d$/.test(date)) return false;
  return DateTime.fromISO(`${anyYear}-${date}`.slice(-10), { zone: 'utc' }).isValid;
}

/** What is wrong with a rule that fits the schema, as the rest of a sentence about it. */
export function ruleProblem(
  { name, when = {}, rates: newRates, multiplier, flat, add }: TariffRule,
  zoneIds: ReadonlySet<string>,
): string | null {
  const { days, hours, dates, pickupZone, dropoffZone } = when;
  // The schema counts a letter with any number of accents as one character.
  if ([...name].length > 64 || /\p{Cc}/u.test(name)) return 'needs a name of one line and 64 characters';
  const zone = [pickupZone, dropoffZone].find((id) => id !== undefined && !zoneIds.has(id));
  if (zone !== undefined) return `names the unknown zone "${zone}"`;
  const day = days?.find((each) => !dayNames.includes(each));
  if (day !== undefined) return `has "${day}" in days, which is not one of ${dayNames.join(', ')}`;
  const date = dates?.find((each) => !isDate(each));
  if (date !== undefined) return `has the impossible date "${date}"; write one as 12-25 or 2027-03-29`;
  if (days?.length === 0 || dates?.length === 0)
    return 'has an empty list of days or dates, and so no effect';
  if (hours !== undefined && !readHours(hours))
    return `has the hours "${hours}"; write two different times, as 22:00-06:00 or 00:00-24:00`;
  if (newRates && Object.keys(newRates).length === 0) return 'has empty rates, which have no effect';
  const hasEffect = newRates !== undefined || multiplier !== undefined || flat !== undefined || !!add;
  return hasEffect ? null : 'has no effect; give it rates, multiplier, flat or add';
}
