import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { HailstreamError, OperatorClient } from '../../api/client/index.js';
import { majorUnits, minorUnits } from '../../schemas/money.js';
import { explain } from '../../api/console/page/words/errors.js';
import { parsePoint, shareText } from '../../api/console/page/words/format.js';
import { fieldTime, momentsOf } from '../../api/console/page/words/times.js';
import { boundsAround, contains, grown, suits, wholeWorld } from '../../api/console/page/model/bounds.js';
import { DrawnFleet, spotAt, spotOf } from '../../api/console/page/model/fleet.js';
import { LiveCity } from '../../api/console/page/model/live-city.js';
import { movingMean, servedOutcomes, waits } from '../../api/console/page/model/trends.js';
import { needingAttention } from '../../api/console/page/model/urgency.js';
import { coalesced } from '../../api/console/page/timing.js';
import { closing, eventually, standIn } from '../client/stand-in.js';

const at = (seconds: number) => new Date(seconds * 1000).toISOString();
const town = { south: 40, west: -74, north: 41, east: -73 };
const move = (lat: number, seconds: number) =>
  ({
    driverId: 'ana',
    status: 'available',
    rideId: null,
    position: { lat, lng: -73.5, at: at(seconds) },
  }) as const;

test('a car glides to its latest fix, ignores an older one, and goes when it leaves or falls silent', () => {
  const fleet = new DrawnFleet(town);
  fleet.take(move(40.5, 0), 0);
  fleet.take(move(40.501, 4), 4000);
  fleet.take(move(40.4, 2), 5000);
  const [car] = fleet.cars.values();
  expect(spotAt(car, 6000).y).toBeCloseTo(spotOf({ lat: 40.5005, lng: -73.5 }).y, 9);
  expect(car.headingRadians).toBe(0);
  fleet.take(move(41.1, 8), 8000);
  expect(fleet.cars.size).toBe(0);
  fleet.take(move(40.9, 12), 12_000);
  fleet.dropSilentSince(12_000);
  expect(fleet.count(town).available).toBe(1);
  fleet.dropSilentSince(12_001);
  expect(fleet.cars.size).toBe(0);
});

test('only the view is watched, and a snapshot clears riders whose end was missed', async () => {
  const server = await standIn(() => 'cut');
  const desk = closing(new OperatorClient({ url: server.url, token: 'any' }));
  const city = new LiveCity(desk, () => false);
  await desk.connect();
  const ride = (id: string) => ({
    type: 'ride',
    ride: { id, version: 1, status: 'searching', pickup: { lat: 40.5, lng: -73.5 } },
  });
  for (const id of ['ends', 'stays']) server.send(ride(id));
  await eventually(() => expect(city.waiting.size).toBe(2));
  city.look(town);
  city.look({ ...town, north: 41.1, south: 40.1 });
  server.send(ride('stays'));
  server.send({ type: 'synced' });
  await eventually(() => expect([...city.waiting.keys()]).toEqual(['stays']));
  await eventually(() =>
    expect(server.messages.map(({ bounds }) => bounds)).toEqual([wholeWorld, grown(town, 0.15)]),
  );
});

test('a view may cross the antimeridian', () => {
  const view = grown({ south: -18, west: 179, north: -16, east: 181 }, 0);
  expect([179.5, -179.5, 0].map((lng) => contains(view, { lat: -17, lng }))).toEqual([true, true, false]);
  expect(suits(grown(view, 0.15), view)).toBe(true);
  expect(suits(grown(view, 0.15), { ...view, west: 179.5, east: -178.5 })).toBe(false);
  expect(boundsAround([179, -179].map((lng) => ({ lat: -17, lng })))).toMatchObject({ west: 179, east: 181 });
});

test('a flood of changes is drawn once in each gap, and the last is not lost', () => {
  vi.useFakeTimers();
  const draw = vi.fn();
  const ask = coalesced(250, draw);
  for (let ms = 0; ms < 1000; ms++) {
    ask();
    vi.advanceTimersByTime(1);
  }
  ask();
  vi.runAllTimers();
  vi.useRealTimers();
  expect(draw).toHaveBeenCalledTimes(6);
});

test('the trends count on-demand rides over the last five minutes', () => {
  const blank = { pickupAt: null, matchedAt: null, arrivedAt: null, startedAt: null, endedAt: null };
  const ride = (times: object) => ({ ...blank, requestedAt: at(0), searchStartedAt: at(0), ...times });
  const rides = [
    ride({ matchedAt: at(5), arrivedAt: at(100), startedAt: at(130) }),
    ride({ matchedAt: at(5), startedAt: at(200) }),
    ride({ endedAt: at(60) }),
    ride({}),
    ride({ pickupAt: at(150), matchedAt: at(5), arrivedAt: at(10) }),
    ride({ searchStartedAt: null, matchedAt: at(0), startedAt: at(0) }),
  ];
  expect(movingMean(servedOutcomes(rides), 200_000).at(-1)?.value).toBe(2 / 3);
  expect([200, 450].map((now) => movingMean(waits(rides), now * 1000).at(-1)?.value)).toEqual([150, 200]);
  expect(movingMean(waits(rides), 900_000).at(-1)?.atMs).toBe(495_000);
});

test('what the desk types is read exactly, or not at all', () => {
  expect(['12.5', '12,50', '1,250', '-1', ''].map((text) => minorUnits(text, 'USD'))).toEqual([
    1250,
    1250,
    null,
    null,
    null,
  ]);
  expect(['USD', 'JPY', 'KWD'].map((currency) => majorUnits(5, currency))).toEqual(['0.05', '5', '0.005']);
  expect(['40.7, -74', '91, 0', 'Main St'].map(parsePoint)).toEqual([{ lat: 40.7, lng: -74 }, null, null]);
});

test('a place may have a label after its coordinates, and an address is never taken for coordinates', () => {
  expect(parsePoint(' 40.7 −74.1  Hotel, side door ')).toEqual({
    lat: 40.7,
    lng: -74.1,
    label: 'Hotel, side door',
  });
  expect(['12 5', '5 42nd Street', '12, 5 Avenue', '40.7, -74.1x'].map(parsePoint)).toEqual([
    null,
    null,
    null,
    null,
  ]);
});

test("any moment, written on any market's clock, reads back as itself", () => {
  const zones = fc.constantFrom(
    'America/New_York',
    'Europe/London',
    'Australia/Lord_Howe',
    'Asia/Kathmandu',
    'America/Santiago',
  );
  // Half of the moments lie in hours when some of these clocks change.
  const changes = ['2027-11-07T04:00Z', '2027-10-31T00:00Z', '2027-04-03T14:00Z', '2027-04-04T02:00Z'].map(
    (time) => Date.parse(time) / 60_000,
  );
  const minutes = fc.oneof(
    fc.integer({ min: 29_000_000, max: 33_000_000 }),
    fc.tuple(fc.constantFrom(...changes), fc.nat(180)).map(([start, after]) => start + after),
  );
  fc.assert(
    fc.property(zones, minutes, (zone, minute) =>
      momentsOf(fieldTime(minute * 60_000, zone), zone).includes(minute * 60_000),
    ),
    { seed: 1, numRuns: 1000 },
  );
  expect(
    ['2027-03-14T02:30', '2027-11-07T01:30', ''].map((time) => momentsOf(time, 'America/New_York').length),
  ).toEqual([0, 2, 0]);
});

test('a rider who stands waiting is more urgent than one who is aboard', () => {
  const ride = (id: string, alerts: string[], more = {}) => ({
    id,
    alerts,
    startedAt: null,
    pickupAt: at(600),
    priority: false,
    ...more,
  });
  const inOrder = [
    ride('late', ['uncovered', 'late']),
    ride('silent', ['driver-silent']),
    ride('stopped', ['driver-stopped']),
    ride('priority', ['uncovered'], { priority: true }),
    ride('sooner', ['uncovered'], { pickupAt: at(300) }),
    ride('later', ['uncovered']),
    ride('aboard', ['driver-silent'], { startedAt: at(0) }),
  ];
  expect(needingAttention([ride('fine', []), ...inOrder.toReversed()])).toEqual(inOrder);
});

test("shares are rounded, and the API's refusals are put in the desk's words", () => {
  expect([29 / 50, 2 / 3, 0.999, 1].map(shareText)).toEqual(['58%', '67%', '99%', '100%']);
  const refusals = [
    'The rider is not due before pickupAt, 2027-01-01T10:00:00.000Z.',
    'The ride is in_progress, and must be arrived for this.',
    'driverId names a driver who has another ride.',
  ];
  expect(refusals.map((detail) => explain(new HailstreamError('invalid-transition', detail)))).toEqual([
    'The rider is not due before the pickup time.',
    'The ride is “On trip”, and must be arrived for this.',
    'That driver has another ride.',
  ]);
});
