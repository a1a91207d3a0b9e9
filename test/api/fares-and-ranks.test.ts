import { afterAll, beforeAll, expect, test } from 'vitest';
import { OperatorClient } from '../../api/client/index.js';
import { movePoint } from '../../geo/distance.js';
import { disc } from '../support/areas.js';
import { type EmbeddedServer, startEmbedded } from '../support/embedded.js';
import { eventually, inQuery, problem, signIn } from './callers.js';
import { brokenView, patientRules, startReplica } from './servers.js';

const [airport, station, harbour] = [50, 51, 52].map((lat) => ({ lat, lng: 8 }));
const centre = movePoint(airport, 90, 9000);
const lot = movePoint(harbour, 0, 7000);
const inDays = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString();
const holiday = inDays(10);

const settings = {
  ...patientRules,
  zones: [
    { id: 'airport', area: disc(airport, 500) },
    { id: 'centre', area: disc(centre, 2000) },
    { id: 'station', area: disc(station, 200), rank: {} },
    { id: 'harbour', area: disc(harbour, 200), rank: { waitingArea: disc(lot, 200) } },
  ],
  tariffs: {
    standard: {
      rules: [
        { name: 'holiday', when: { dates: [holiday.slice(0, 10)] }, multiplier: 2 },
        { name: 'airport-fee', when: { pickupZone: 'airport' }, add: 300 },
      ],
    },
    van: { base: 900 },
  },
};

let server: EmbeddedServer;
beforeAll(async () => {
  server = await startEmbedded({
    settings,
    config: { limits: { userCallsPerSecond: 1e6, addressCallsPerSecond: 1e6 } },
  });
});
afterAll(() => server.stop());

const trip = { pickup: airport, dropoff: centre };
const estimate = async (caller, more = '', { pickup, dropoff } = trip) =>
  (await caller.get(`/v1/eta?pickup=${inQuery(pickup)}&dropoff=${inQuery(dropoff)}${more}`)).body;

test('a quote for a later pickup is the very price of booking it, and holds for no other time', async () => {
  const rider = await signIn(server, 'rider');
  const [now, later] = [await estimate(rider), await estimate(rider, `&pickupAt=${holiday}`)];
  expect(later.priceLines.map(({ name }) => name)).toEqual([
    'base',
    'distance',
    'time',
    'holiday',
    'airport-fee',
  ]);
  expect(later.price).toBe(2 * now.price - 300);
  const { price, priceLines } = later;
  for (const quote of [later.quote, undefined]) {
    const { body } = await rider.request({ ...trip, pickupAt: holiday, quote });
    expect(body).toMatchObject({ price, priceLines, pickupZones: ['airport'], dropoffZones: ['centre'] });
  }

  const otherTime = problem(400, 'invalid-request', 'another pickup time');
  expect(await rider.request({ ...trip, quote: later.quote })).toMatchObject(otherTime);
  expect(await rider.request({ ...trip, pickupAt: holiday, quote: now.quote })).toMatchObject(otherTime);
  // As a released app books.
  const { body: plain } = await rider.request({ ...trip, pickupAt: inDays(3), quote: now.quote });
  expect(plain.price).toBe(now.price);
  const moved = await rider.call('PATCH', `/v1/requests/${plain.id}`, { pickupAt: holiday });
  expect(moved.body).toMatchObject({ price, priceLines });
  expect((await estimate(rider, '&pickupAt=2030-01-31T08:15:00+01:00')).detail).toContain('%2B');
  expect((await estimate(rider, `&pickupAt=${inDays(500)}`)).detail).toContain('400 days');
});

test("the desk can complete a trip for its driver, and the meter's reading comes with it", async () => {
  const [rider, operator] = [await signIn(server, 'rider'), await signIn(server, 'operator')];
  const ts = Date.now();
  const driver = await (await signIn(server, 'driver')).startShift({ ...centre, ts });
  const { body: ride } = await rider.request({ pickup: centre });
  await driver.post(`/v1/offers/${(await driver.awaitOffer()).id}/accept`);
  await operator.act(ride, 'start');
  const heartbeats = [1, 2, 3, 4].map((at) => ({ ...movePoint(centre, 0, 500 * at), ts: ts + 30_000 * at }));
  await driver.post('/v1/driver/heartbeats', { heartbeats });
  expect((await operator.act(ride, 'complete')).body).toMatchObject({ drivenMeters: 2000, fare: null });
});

test('drivers see their places change, the desk corrects one, and a replica that starts later agrees', async () => {
  const operator = await signIn(server, 'operator');
  const cars = [];
  for (const place of [1, 2, 3]) {
    const car = await (await signIn(server, 'driver')).startShift(station);
    const rank = { zoneId: 'station', place, since: expect.any(String) };
    await eventually(async () => expect((await car.get('/v1/driver')).body.rank).toEqual(rank));
    cars.push(car);
  }
  const [first, second, third] = cars;
  const order = async (desk = operator) =>
    (await desk.get('/v1/ranks/station')).body.items.map(({ id, rank }) => [rank.place, id]);
  expect((await first.get('/v1/ranks')).body.items).toContainEqual({ zoneId: 'station', cars: 3 });
  const socket = await second.connect();
  await socket.received({ type: 'driver', driver: { rank: { place: 2 } } });

  const move = (driverId: string, place: number, headers = {}) =>
    operator.call('POST', '/v1/ranks/station/move', { driverId, place, reason: 'was sent away' }, headers);
  expect((await move(third.id, 1, { 'idempotency-key': 'once' })).body.rank.place).toBe(1);
  await socket.received({ type: 'driver', driver: { rank: { place: 3 } } });
  expect((await move(third.id, 2)).body.rank.place).toBe(2);
  expect((await move(third.id, 1, { 'idempotency-key': 'once' })).body.rank.place).toBe(2);
  expect(await move(third.id, 4)).toMatchObject(problem(409, 'invalid-transition', 'at most 3'));
  expect(await move('nobody', 1)).toMatchObject(problem(409, 'invalid-transition', 'not in the queue'));
  expect(await operator.get('/v1/ranks/airport')).toMatchObject(problem(404, 'not-found', 'zoneId'));
  const expected = [first, third, second].map(({ id }, ahead) => [ahead + 1, id]);
  expect(await order()).toEqual(expected);
  expect(await order(operator.at(await startReplica(server)))).toEqual(expected);

  const blind = await startReplica(server, { live: brokenView() });
  expect(await operator.at(blind).get('/v1/ranks')).toMatchObject(problem(503, 'unavailable'));
  expect((await first.at(blind).get('/v1/driver')).body.rank).toMatchObject({
    zoneId: 'station',
    place: null,
  });

  await first.put('/v1/driver/status', { status: 'offline' });
  const { body: ride } = await (await signIn(server, 'rider')).request({ pickup: station });
  expect((await third.awaitOffer()).rideId).toBe(ride.id);
});

test('a quote at a rank gives the wait for the head of its queue, not for the car that is passing', async () => {
  await (await signIn(server, 'driver')).startShift(harbour);
  await (await signIn(server, 'driver')).startShift(lot);
  const rider = await signIn(server, 'rider');
  await eventually(async () =>
    expect((await estimate(rider, '', { pickup: harbour, dropoff: lot })).etaSeconds).toBe(1820),
  );
});

test('200 zones of 500 points are taken and given back, and a class follows the standard rate that is put back', async () => {
  const desk = new OperatorClient({
    url: server.url,
    token: await server.token('operator', 'desk', 'admin'),
  });
  const zones = Array.from({ length: 196 }, (_, at) => ({
    id: `z${at}`,
    area: disc({ lat: at / 10, lng: 9 }, 900, 500),
  }));
  await desk.replaceSettings({ ...settings, zones: [...settings.zones, ...zones] });
  const read = await desk.getSettings();
  expect([read.zones.length, read.tariffs.van.perKm]).toEqual([200, 150]);
  await desk.replaceSettings({
    ...read,
    tariffs: { ...read.tariffs, standard: { ...read.tariffs.standard, perKm: 300 } },
  });
  const { priceLines } = await desk.estimate({ ...trip, vehicleClass: 'van' });
  expect(priceLines.slice(0, 2)).toEqual([
    { name: 'base', amount: 900 },
    { name: 'distance', amount: 3510 },
  ]);

  await expect(desk.replaceSettings({ ...read, zones: [] })).rejects.toThrow('"airport-fee"');
  expect((await desk.getSettings()).zones).toHaveLength(200);
});
