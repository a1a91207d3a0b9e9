import fc from 'fast-check';
import { expect, test } from 'vitest';
import { disc } from '../test/support/areas.js';
import { type Journey, priceOf, totalOf } from './fare.js';
import { majorUnits, minorUnits, money, moneyWithSymbol } from './money.js';
import { parseSettings } from './settings-validation.js';
import { dayNames } from './tariffs.js';

const zones = ['airport', 'centre'].map((id) => ({ id, area: disc({ lat: 1, lng: 1 }, 100) }));
const noon = Date.parse('2026-06-10T12:00Z');
const journey: Journey = {
  meters: 4230,
  seconds: 850,
  stops: 0,
  vehicleClass: null,
  pickupTimeMs: noon,
  pickupZones: [],
  dropoffZones: [],
};
const market = (standard: object, more = {}) => parseSettings({ tariffs: { standard }, zones, ...more });
const linesOf = (standard: object, change: Partial<Journey> = {}, surge = 1) =>
  Object.fromEntries(
    priceOf(market(standard), { ...journey, ...change }, surge).priceLines.map(({ name, amount }) => [
      name,
      amount,
    ]),
  );

test.each([
  ['dollars', {}, { basePrice: 1360, price: 1904 }],
  ['yen', { base: 500, perKm: 392.5, perMinute: 0, minimum: 500 }, { basePrice: 2160, price: 3024 }],
  ['dinars', { base: 350, perKm: 125, perMinute: 40, minimum: 1000 }, { basePrice: 1445, price: 2023 }],
])('a fare in %s is a whole number of minor units', (_, tariff, fare) => {
  expect(priceOf(market(tariff), journey, 1.4)).toMatchObject(fare);
});

test('surge multiplies the minimum', () => {
  expect(linesOf({}, { meters: 10, seconds: 5 }, 2)).toEqual({
    base: 300,
    distance: 2,
    time: 2,
    minimum: 296,
    surge: 600,
  });
});

test('a class with no tariff of its own pays the standard one', () => {
  const rules = parseSettings({ tariffs: { van: { base: 5000, perKm: 0, perMinute: 0, minimum: 0 } } });
  const prices = ['van', 'limo', 'constructor'].map(
    (vehicleClass) => priceOf(rules, { ...journey, vehicleClass }).price,
  );
  expect(prices).toEqual([5000, 1360, 1360]);
});

test('the first rule of each kind counts, and every add does', () => {
  const rules = [
    { name: 'fee', add: 300 },
    { name: 'night', rates: { base: 450, perKm: 200 } },
    { name: 'holiday', multiplier: 2 },
    { name: 'later rates', rates: { base: 9000 } },
    { name: 'later multiplier', multiplier: 3, add: 7 },
  ];
  expect(linesOf({ perStop: 100, roundTo: 50, rules }, { stops: 2 }, 1.5)).toEqual({
    base: 300,
    distance: 635,
    time: 425,
    stops: 200,
    night: 361,
    holiday: 1921,
    surge: 1921,
    fee: 300,
    'later multiplier': 7,
    rounding: -20,
  });
});

test('a flat price needs all of its conditions, and takes adds but no multiplier or surge', () => {
  const rules = [
    { name: 'holiday', multiplier: 2 },
    { name: 'run', when: { pickupZone: 'airport', dropoffZone: 'centre' }, flat: 2400 },
    { name: 'fee', when: { pickupZone: 'airport' }, add: 300 },
  ];
  const between = { pickupZones: ['centre', 'airport'], dropoffZones: ['centre'] };
  expect(linesOf({ rules }, between, 3)).toEqual({ run: 2400, fee: 300 });
  expect(priceOf(market({ rules }), { ...journey, ...between }, 3).surgeMultiplier).toBe(1);
  expect(linesOf({ rules }, { pickupZones: ['airport'] })).toMatchObject({ holiday: 1360, fee: 300 });
});

test.each([
  [{ days: ['fri'], hours: '22:00-06:00' }, '2026-06-12T21:59:59-04:00', false],
  [{ days: ['fri'], hours: '22:00-06:00' }, '2026-06-12T22:00:00-04:00', true],
  [{ days: ['fri'], hours: '22:00-06:00' }, '2026-06-13T05:59:59-04:00', true],
  [{ days: ['fri'], hours: '22:00-06:00' }, '2026-06-13T06:00:00-04:00', false],
  [{ days: ['fri'], hours: '22:00-06:00' }, '2026-06-12T03:00:00-04:00', false],
  [{ dates: ['12-31'], hours: '20:00-06:00' }, '2027-01-01T02:00:00-05:00', true],
  [{ dates: ['12-25'] }, '2026-12-25T23:59:00-05:00', true],
  [{ dates: ['12-25'] }, '2026-12-24T23:59:00-05:00', false],
  [{ dates: ['2027-03-29'] }, '2026-03-29T12:00:00-04:00', false],
  [{ hours: '18:00-24:00' }, '2026-06-12T23:59:59-04:00', true],
  [{ hours: '18:00-00:00' }, '2026-06-13T00:00:00-04:00', false],
  [{ hours: '01:00-02:00' }, '2026-11-01T01:30:00-04:00', true],
  [{ hours: '01:00-02:00' }, '2026-11-01T01:30:00-05:00', true],
  [{ hours: '22:00-03:00' }, '2026-03-08T03:00:00-04:00', false],
])('in New York, %j at %s is %s', (when, time, applies) => {
  const rules = market({ rules: [{ name: 'extra', when, add: 50 }] }, { timeZone: 'America/New_York' });
  expect(priceOf(rules, { ...journey, pickupTimeMs: Date.parse(time) }).price).toBe(applies ? 1410 : 1360);
});

const amount = fc.nat(200_000);
const rate = fc.nat(2_000_000).map((tenths) => tenths / 10);
const rates = { base: amount, perKm: rate, perMinute: rate, minimum: amount };
const surge = fc.integer({ min: 100, max: 2000 }).map((percent) => percent / 100);
const route = fc.record({ meters: fc.nat(300_000), seconds: fc.nat(20_000), stops: fc.nat(10) });
const halfHour = (halves: number) => `${String(halves >> 1).padStart(2, '0')}:${halves % 2 ? '30' : '00'}`;
const hours = fc
  .uniqueArray(fc.nat(47), { minLength: 2, maxLength: 2 })
  .map((ends) => ends.map(halfHour).join('-'));
const days = fc.subarray([...dayNames], { minLength: 1 });

/** Within a day of each change of the clocks in 2026, which passes two midnights. Lord Howe's is half an hour. */
const occasion = fc
  .tuple(
    fc.constantFrom(
      ['America/New_York', '2026-03-08T07:00Z'],
      ['America/New_York', '2026-11-01T06:00Z'],
      ['America/Santiago', '2026-09-06T04:00Z'],
      ['America/Santiago', '2026-04-05T03:00Z'],
      ['Australia/Lord_Howe', '2026-10-03T15:30Z'],
      ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
    ),
    fc.integer({ min: -48, max: 48 }),
    fc.constantFrom(-1, 0, 600_000),
  )
  .map(([[timeZone, change], halves, ms]) => ({
    timeZone,
    pickupTimeMs: Date.parse(change) + halves * 1_800_000 + ms,
  }));

test.each(['JPY', 'USD', 'KWD'])(
  'lines add up to the price in %s, whatever the rules and the hour',
  (currency) => {
    const effect = fc.oneof(
      fc.record({ rates: fc.record(rates) }),
      fc.record({ multiplier: fc.integer({ min: 1, max: 500 }).map((percent) => percent / 100) }),
      fc.record({ flat: amount }),
      fc.record({ add: amount.map((each) => each + 1) }),
    );
    const when = fc.record({ hours, days }, { requiredKeys: [] });
    const rule = fc
      .tuple(fc.constantFrom('a', 'b', 'base'), when, effect)
      .map(([name, when, effect]) => ({ name, when, ...effect }));
    const tariff = fc.record({
      ...rates,
      perStop: amount,
      roundTo: fc.constantFrom(1, 5, 10, 250),
      rules: fc.array(rule),
    });
    const property = fc.property(
      tariff,
      route,
      occasion,
      surge,
      (tariff, route, { timeZone, pickupTimeMs }, surge) => {
        const { price, priceLines } = priceOf(
          market(tariff, { currency, timeZone }),
          { ...journey, ...route, pickupTimeMs },
          surge,
        );
        expect(totalOf(priceLines)).toBe(price);
        expect([price >= 0, price % tariff.roundTo]).toEqual([true, 0]);
        const shown = priceLines.map((line) => BigInt(majorUnits(line.amount, currency).replace('.', '')));
        expect(Number(shown.reduce((a, b) => a + b, 0n))).toBe(
          minorUnits(majorUnits(price, currency), currency),
        );
      },
    );
    fc.assert(property, { seed: 15, numRuns: 400 });
  },
);

test("a rule's hours go by the market's wall clock, across midnight and both changes of the clocks", () => {
  const property = fc.property(hours, days, occasion, (hours, days, { timeZone, pickupTimeMs }) => {
    const parts = { weekday: 'short', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
    const [day, time] = new Intl.DateTimeFormat('en-US', { timeZone, ...parts })
      .format(pickupTimeMs)
      .toLowerCase()
      .split(/,?\s/);
    const [from, to] = hours.split('-');
    const dayBefore = dayNames.at(dayNames.indexOf(day) - 1);
    const applies =
      from < to
        ? days.includes(day) && time >= from && time < to
        : (days.includes(day) && time >= from) || (days.includes(dayBefore) && time < to);
    const rules = market({ rules: [{ name: 'extra', when: { hours, days }, add: 50 }] }, { timeZone });
    expect(priceOf(rules, { ...journey, pickupTimeMs }).price).toBe(applies ? 1410 : 1360);
  });
  fc.assert(property, { seed: 15, numRuns: 1500 });
});

test('settings without the new keys price exactly as the first release did', () => {
  const property = fc.property(
    fc.record(rates),
    route,
    occasion,
    surge,
    (tariff, route, { timeZone, pickupTimeMs }, surge) => {
      const metered = (tariff.perKm * route.meters * 60 + tariff.perMinute * route.seconds * 1000) / 60_000;
      const basePrice = Math.max(tariff.minimum, tariff.base + Math.round(metered));
      const price = Math.round((basePrice * Math.round(surge * 10_000)) / 10_000);
      const rules = parseSettings({ tariffs: { standard: tariff }, timeZone });
      expect(priceOf(rules, { ...journey, ...route, pickupTimeMs }, surge)).toMatchObject({
        basePrice,
        price,
      });
    },
  );
  const half = [
    { base: 610, perKm: 0, perMinute: 0, minimum: 0 },
    journey,
    { timeZone: 'UTC', pickupTimeMs: noon },
    1.15,
  ];
  fc.assert(property, { seed: 5, numRuns: 1500, examples: [half as never] });
});

test('money has the decimals of ISO 4217, even where they are seldom shown', () => {
  expect(['IDR', 'IQD', 'JPY', 'XCG'].map((currency) => money(1_500_000, currency))).toEqual([
    '15000.00 IDR',
    '1500.000 IQD',
    '1500000 JPY',
    '15000.00 XCG',
  ]);
  expect(moneyWithSymbol(1_500_000, 'IDR')).toMatch(/^IDR\s15,000\.00$/);
  expect(majorUnits(-5, 'USD')).toBe('-0.05');
});
