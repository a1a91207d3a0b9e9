import { afterAll, beforeAll, expect, test } from 'vitest';
import { DriverClient } from '../../api/client/index.js';
import { distanceMeters, movePoint } from '../../geo/distance.js';
import { closing } from '../client/stand-in.js';
import { type EmbeddedServer, startEmbedded } from '../support/embedded.js';
import { advise, lookingAhead, shortly } from '../support/looking-ahead.js';
import { eventually, matchedRide, newCity, problem, signIn } from './callers.js';
import { patientRules } from './servers.js';

let server: EmbeddedServer;
beforeAll(async () => {
  const limits = { userCallsPerSecond: 1e6, addressCallsPerSecond: 1e6 };
  server = await startEmbedded({ settings: { ...patientRules, ...lookingAhead }, config: { limits } });
});
afterAll(() => server.stop());

const metrics = async () => (await (await signIn(server, 'operator', 'admin')).get('/metrics')).body;
const optIn = { status: 'available', acceptsNextRide: true };

test("a driver's app opts in with each change of status, and the desk's change leaves that be", async () => {
  const { driver, operator } = await newCity(server);
  const accepts = async (answer) => (await answer).body.acceptsNextRide;
  expect(await accepts(driver.get('/v1/driver'))).toBe(false);
  expect(await accepts(driver.put('/v1/driver/status', optIn))).toBe(true);
  expect(await accepts(operator.put(`/v1/drivers/${driver.id}/status`, { status: 'available' }))).toBe(true);
  expect(await accepts(driver.put('/v1/driver/status', { status: 'available' }))).toBe(false);
  expect(await driver.put('/v1/driver/status', { ...optIn, acceptsNextRide: 'yes' })).toMatchObject(
    problem(400, 'invalid-request', 'acceptsNextRide'),
  );
});

test("the next rider's time includes the rest of the first ride, and neither rider learns of the other", async () => {
  const { driver, rider, ride, place, trip } = await matchedRide(server);
  await driver.put('/v1/driver/status', optIn);
  await driver.act(ride, 'start');
  const second = await signIn(server, 'rider');
  const [firstSocket, socket] = [await rider.connect(), await second.connect()];
  const { body: next } = await second.request({
    pickup: movePoint(trip.dropoff, 90, 500),
    pickupAt: shortly(),
  });
  const offer = await driver.awaitOffer();
  expect((await driver.post(`/v1/offers/${offer.id}/accept`)).body).toMatchObject({
    id: next.id,
    status: 'matched',
  });
  expect((await driver.get('/v1/driver')).body).toMatchObject({
    status: 'busy',
    rideId: ride.id,
    nextRideId: next.id,
  });
  expect(await driver.act(next, 'arrive')).toMatchObject(problem(409, 'invalid-transition', 'first finish'));

  const shown = await socket.received({ type: 'position', rideId: next.id });
  const { body: asked } = await second.get(`/v1/requests/${next.id}/position`);
  const rest = (await rider.get(`/v1/requests/${ride.id}/position`)).body.etaSeconds;
  for (const { etaSeconds, position, heading } of [shown, asked]) {
    expect([etaSeconds, heading]).toEqual([rest + 130, null]);
    expect(distanceMeters(position, place)).toBeGreaterThan(1);
    expect(distanceMeters(position, place)).toBeLessThan(700);
  }
  const told = JSON.stringify([socket.messages, (await second.get(`/v1/requests/${next.id}/timeline`)).body]);
  for (const secret of [ride.id, rider.id, `"lat":${trip.dropoff.lat},"lng":${trip.dropoff.lng}`])
    expect(told).not.toContain(secret);
  expect(JSON.stringify(firstSocket.messages)).not.toContain(next.id);

  await driver.act(ride, 'complete');
  expect((await driver.act(next, 'arrive')).status).toBe(200);
  expect((await second.get(`/v1/requests/${next.id}/position`)).body.position).toMatchObject(place);
  expect(await metrics()).toContain('hailstream_next_rides_total{market="world"} 1');
});

test('a suggestion comes on the socket, also after connecting anew, and through the SDK until it ends', async () => {
  const { driver, place } = await newCity(server);
  const client = closing(new DriverClient({ url: server.url, token: driver.token }));
  const heard: unknown[] = [];
  client.on('suggestion', (suggestion) => heard.push(suggestion));
  await client.connect();
  await eventually(async () => expect((await client.getDriver()).position).not.toBeNull());
  const socket = await driver.connect();
  const target = movePoint(place, 0, 2000);
  await advise(server, driver.id, target);

  const { suggestion } = await socket.received({ type: 'suggestion' });
  expect(suggestion).toEqual({ id: expect.any(String), target, expiresAt: expect.stringMatching(/Z$/) });
  expect((await driver.connect()).ofType('suggestion')).toEqual([{ type: 'suggestion', suggestion }]);
  expect((await client.getDriver()).suggestion).toEqual(suggestion);
  await client.goOffline();
  await socket.received({ type: 'suggestion', suggestion: null });
  expect(heard).toEqual([suggestion, null]);
  await eventually(async () =>
    expect(await metrics()).toContain('hailstream_suggestions_total{market="world",status="withdrawn"} 1'),
  );
});
