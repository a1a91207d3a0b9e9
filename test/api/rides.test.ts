import { expect, test } from 'vitest';
import {
  eventually,
  inQuery,
  matchedRide,
  newCity,
  newPlace,
  northOf,
  offeredRide,
  problem,
  signIn,
} from './callers.js';
import { sharedServer } from './servers.js';

const server = sharedServer();
const tomorrow = () => new Date(Date.now() + 86_400_000).toISOString();
const etaPath = ({ pickup, dropoff }) => `/v1/eta?pickup=${inQuery(pickup)}&dropoff=${inQuery(dropoff)}`;

test('a quoted ride goes from request to completion, and each step can be repeated', async () => {
  const { rider, driver, trip } = await newCity(server);
  const { body: estimate } = await rider.get(`${etaPath(trip)}&vehicleClass=`);
  const requested = await rider.request({ ...trip, quote: estimate.quote });
  expect(requested).toMatchObject({
    status: 201,
    body: { status: 'searching', price: estimate.price, driverId: null },
  });
  const ride = requested.body;
  const offer = await driver.awaitOffer();
  expect(offer).toMatchObject({ rideId: ride.id, status: 'offered', price: estimate.price });
  expect(offer.expiresInMs).toBeGreaterThan(0);

  for (const [path, status] of [
    [`/v1/offers/${offer.id}/accept`, 'matched'],
    [`/v1/requests/${ride.id}/arrive`, 'arrived'],
    [`/v1/requests/${ride.id}/start`, 'in_progress'],
    [`/v1/requests/${ride.id}/complete`, 'completed'],
  ]) {
    const answers = await Promise.all([driver.post(path), driver.post(path), driver.post(path, {})]);
    for (const answer of answers)
      expect(answer).toMatchObject({ status: 200, body: { ...answers[0].body, status } });
    expect((await rider.get(`/v1/requests/${ride.id}`)).body).toEqual(answers[0].body);
  }
  expect((await driver.get(`/v1/requests/${ride.id}`)).body.fare).toBe(estimate.price);
});

test('simultaneous repeats of a request make one ride, whatever the order of their fields', async () => {
  const rider = await signIn(server, 'rider');
  const { lat, lng } = newPlace();
  const bodies = [
    { pickup: { lat, lng }, seats: 2 },
    { seats: 2, dropoff: null, pickup: { lng, lat } },
  ];
  const answers = await Promise.all(
    Array.from({ length: 10 }, (_, at) => rider.request(bodies[at % 2], 'key')),
  );
  for (const answer of answers) expect(answer).toMatchObject({ status: 201, body: answers[0].body });
  expect(answers[0].body.price).toBeNull();
  expect(await rider.request({ ...bodies[0], seats: 3 }, 'key')).toMatchObject(
    problem(422, 'idempotency-key-reused'),
  );
  expect(await rider.request(bodies[0])).toMatchObject(problem(409, 'ride-in-progress'));
});

test('a quote buys only its own trip', async () => {
  const { rider, trip } = await newCity(server);
  const { quote } = (await rider.get(etaPath(trip))).body;
  const refused = problem(400, 'invalid-request', 'quote');
  expect(await rider.request({ ...trip, dropoff: northOf(trip.dropoff), quote })).toMatchObject(refused);
  expect(await rider.request({ ...trip, quote: `${quote}x` })).toMatchObject(refused);
});

test('the wait is that of the nearest car that suits', async () => {
  const { rider, driver, trip } = await newCity(server);
  await driver.put('/v1/driver/status', {
    status: 'available',
    vehicle: { seats: 6, features: ['ramp', 'pet'] },
  });
  const wait = async (needs: string) => (await rider.get(`${etaPath(trip)}&${needs}`)).body.etaSeconds;
  await eventually(async () => expect(await wait('seats=6&features=ramp,pet')).toBeTypeOf('number'));
  expect([
    await wait('seats=7'),
    await wait('features=ramp&features=roof'),
    await wait('vehicleClass=xl'),
  ]).toEqual([null, null, null]);
});

test('a declined or expired offer cannot be accepted', async () => {
  const { driver, operator, offer, place } = await offeredRide(server);
  expect((await driver.post(`/v1/offers/${offer.id}/decline`)).body.status).toBe('declined');
  expect(await driver.post(`/v1/offers/${offer.id}/accept`)).toMatchObject(problem(409, 'offer-closed'));

  const next = await (await signIn(server, 'driver')).startShift(place);
  const { id } = await next.awaitOffer();
  expect((await operator.post(`/v1/offers/${id}/expire`, { reason: 'no answer' })).body.status).toBe(
    'expired',
  );
  expect(await next.post(`/v1/offers/${id}/accept`)).toMatchObject(problem(409, 'offer-closed'));
});

test('a no-show needs an arrival, and only an operator cancels a ride in progress', async () => {
  const first = await matchedRide(server);
  expect(await first.driver.act(first.ride, 'no-show')).toMatchObject(problem(409, 'invalid-transition'));
  await first.driver.act(first.ride, 'arrive');
  expect((await first.driver.act(first.ride, 'no-show')).body.status).toBe('no_show');

  const { rider, operator, ride } = await matchedRide(server);
  await operator.act(ride, 'start');
  expect(await rider.act(ride, 'cancel')).toMatchObject(problem(409, 'invalid-transition'));
  expect((await operator.act(ride, 'cancel')).body).toMatchObject({
    status: 'cancelled',
    cancelledBy: 'operator',
  });
});

test('a street hail is in progress at once, and its driver can go offline after it', async () => {
  const { driver } = await newCity(server);
  const hail = () => driver.call('POST', '/v1/driver/rides', undefined, { 'idempotency-key': 'hail' });
  const [first, second] = await Promise.all([hail(), hail()]);
  expect(first).toMatchObject({
    status: 201,
    body: { status: 'in_progress', riderId: null, id: second.body.id },
  });
  expect(await driver.put('/v1/driver/status', { status: 'offline' })).toMatchObject(
    problem(409, 'ride-in-progress'),
  );
  expect((await driver.put('/v1/driver/status', { status: 'offline', afterRide: true })).body.status).toBe(
    'busy',
  );
  expect((await driver.act(first.body, 'complete', { fare: 1250 })).body.fare).toBe(1250);
  await eventually(async () => expect((await driver.get('/v1/driver')).body.status).toBe('offline'));
});

test("a reassignment is on the timeline with the operator's reason", async () => {
  const { operator, ride, driver } = await matchedRide(server);
  const far = await (await signIn(server, 'driver')).startShift(newPlace());
  const reason = '<b>closer</b>';
  expect((await operator.act(ride, 'assign', { driverId: far.id, reason })).body.status).toBe('searching');
  await far.post(`/v1/offers/${(await far.awaitOffer()).id}/accept`);

  await eventually(async () => {
    const { items } = (await operator.get(`/v1/requests/${ride.id}/timeline`)).body;
    const causes = (type: string) => items.filter((item) => item.type === type).map((item) => item.cause);
    expect(causes('ride')).toEqual(['requested', 'matched', 'reassigned', 'matched']);
    expect(causes('offer')).toEqual(['offered', 'accepted', 'offered', 'accepted']);
    expect(items.find((item) => item.cause === 'offered').choice.driverId).toBe(driver.id);
    expect(items.find((item) => item.cause === 'reassigned')).toMatchObject({
      actor: { role: 'operator', id: operator.id },
      reason,
      releasedDriverId: driver.id,
    });
  });
});

test("bookings are listed newest first, in pages, and by an operator's filters", async () => {
  const [rider, operator] = [await signIn(server, 'rider'), await signIn(server, 'operator')];
  const booked = [];
  for (let count = 0; count < 5; count++) {
    booked.unshift(
      (await operator.request({ pickup: newPlace(), pickupAt: tomorrow(), riderId: rider.id })).body,
    );
  }
  expect(booked[0]).toMatchObject({ status: 'scheduled', riderId: rider.id });
  const listed = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await rider.get(`/v1/requests?limit=2&cursor=${cursor}`);
    listed.push(...body.items);
    cursor = body.nextCursor;
  }
  expect(listed.map(({ requestedAt }) => requestedAt)).toEqual(booked.map(({ requestedAt }) => requestedAt));
  expect(listed).toEqual(expect.arrayContaining(booked));

  await rider.act(booked[1], 'cancel', { reason: 'plans changed' });
  const ids = async (filter: string) =>
    (await operator.get(`/v1/requests?riderId=${rider.id}&${filter}`)).body.items.map(({ id }) => id);
  expect(await ids('status=cancelled')).toEqual([booked[1].id]);
  expect(await ids(`to=${booked[4].requestedAt}`)).toEqual([]);
  expect(await ids('from=2020-01-01&to=2999-01-01T00:00:00+02:00')).toHaveLength(5);
});

test("an operator sees a tracker's cars, their surge cell, and can end a shift", async () => {
  const { operator, rider, place, driver, trip } = await newCity(server);
  const heartbeats = [{ driverId: 'cab/7', ...northOf(place) }, northOf(place)];
  expect(await operator.post('/v1/heartbeats', { heartbeats })).toMatchObject({
    status: 202,
    body: { accepted: 1, rejected: [{ index: 1, detail: expect.stringContaining('driverId') }] },
  });
  const near = async (more: string) =>
    (await operator.get(`/v1/drivers?near=${inQuery(place)}&${more}`)).body.items.map(({ id }) => id);
  await eventually(async () => expect(await near('radiusMeters=2000')).toEqual([driver.id, 'cab/7']));
  expect([await near('radiusMeters=500'), await near('limit=1')]).toEqual([[driver.id], [driver.id]]);
  expect((await operator.get('/v1/drivers/cab%2F7')).body).toMatchObject({
    status: 'offline',
    position: northOf(place),
  });
  expect(await operator.get('/v1/drivers/nobody')).toMatchObject(problem(404, 'not-found'));
  expect((await operator.put(`/v1/drivers/${driver.id}/status`, { status: 'offline' })).body.status).toBe(
    'offline',
  );

  const rules = (await operator.get('/v1/settings')).body;
  const changed = await operator.put('/v1/settings', {
    ...rules,
    surge: { windowSeconds: 6, slideSeconds: 1 },
  });
  expect((await operator.get('/v1/settings')).body).toEqual(changed.body);
  await rider.request(trip);
  await eventually(async () => {
    const [cell] = (await operator.get(`/v1/surge?near=${inQuery(place)}&radiusMeters=10`)).body.items;
    expect(cell.multiplier).toBe(1);
    expect(cell.boundary.length).toBeGreaterThanOrEqual(6);
  });
});

test('erasure waits for the ride to end, and then leaves only amounts and times', async () => {
  const { operator, rider, driver, ride } = await matchedRide(server);
  const paths = [`/v1/riders/${rider.id}`, `/v1/drivers/${driver.id}`];
  expect((await driver.put('/v1/driver/device', { platform: 'fcm', token: 'abc' })).status).toBe(204);
  for (const path of paths)
    expect(await operator.call('DELETE', path)).toMatchObject(problem(409, 'ride-in-progress'));
  await driver.act(ride, 'start');
  const { body: ended } = await driver.act(ride, 'complete');
  for (const path of paths)
    await eventually(async () => expect((await operator.call('DELETE', path)).status).toBe(202));

  const erased = { ...ended, riderId: null, driverId: null, vehicle: null, pickup: null, dropoff: null };
  expect((await operator.get(`/v1/requests/${ride.id}`)).body).toEqual(erased);
  expect((await rider.get('/v1/requests')).body.items).toEqual([]);
  await eventually(async () => expect((await operator.get(paths[1])).status).toBe(404));
});
