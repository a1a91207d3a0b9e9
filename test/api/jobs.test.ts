import { expect, test } from 'vitest';
import { eventually, inQuery, matchedRide, newCity, newPlace, northOf, problem, signIn } from './callers.js';
import { brokenView, sharedServer, startReplica } from './servers.js';

const server = sharedServer();
const tomorrow = () => new Date(Date.now() + 86_400_000).toISOString();
const amend = (caller, { id }, body, headers = {}) =>
  caller.call('PATCH', `/v1/requests/${id}`, body, headers);

function detailed({ pickup, dropoff }) {
  return {
    pickup: { ...pickup, label: '<b>12 Rue Thérèse</b>' },
    dropoff: { ...dropoff, label: '=Gare du Nord' },
    stops: [{ ...northOf(pickup, 0.03), label: 'Pharmacy' }, northOf(pickup, 0.02)],
    note: 'Side door.\nRing twice.',
    passenger: { name: 'The guest in room 12', phone: '+1 555 0100' },
    metadata: { account: 'ACME-7', empty: '' },
  };
}

test('details come back as they were given, and each is shown only to those who need it', async () => {
  const { rider, driver, operator, trip } = await newCity(server);
  const socket = await driver.connect();
  const job = detailed(trip);
  const { passenger, metadata, ...offered } = job;
  const { body: ride } = await rider.request(job);
  expect(ride).toMatchObject(job);
  expect(ride.stops[1]).toEqual(job.stops[1]);
  const offer = await driver.awaitOffer();
  expect(offer).toMatchObject(offered);
  expect(JSON.stringify(offer)).not.toMatch(/room 12|ACME/);

  const path = `/v1/requests/${ride.id}`;
  const held = (await driver.post(`/v1/offers/${offer.id}/accept`)).body;
  expect([held.passenger, held.metadata]).toEqual([passenger, {}]);
  await socket.received({ type: 'ride', ride: { passenger } });
  await driver.act(ride, 'start');
  const ended = [
    (await driver.act(ride, 'complete')).body,
    (await driver.get(path)).body,
    ...(await driver.get('/v1/requests')).body.items,
  ];
  expect(ended.map((each) => each.passenger)).toEqual([null, null, null]);
  expect(JSON.stringify([ended, socket.messages])).not.toContain('ACME');
  expect((await operator.get(path)).body).toMatchObject(job);
});

test.each([
  ['stops', { stops: Array(11).fill({ lat: 1, lng: 1 }) }],
  ['stops[0]', { stops: [{ lat: 0, lng: 0 }] }],
  ['dropoff.label', { dropoff: { lat: 1, lng: 1, label: 'x'.repeat(201) } }],
  ['note', { note: 'x'.repeat(501) }],
  ['note', { note: `e${'\u0301'.repeat(5000)}` }],
  ['passenger.age', { passenger: { age: 7 } }],
  ['metadata', { metadata: Object.fromEntries(Array.from({ length: 21 }, (_, n) => [n, 'x'])) }],
  ['metadata.po', { metadata: { po: 'x'.repeat(201) } }],
  ['metadata.po', { metadata: { po: 7 } }],
  ['metadata', { metadata: { ['k'.repeat(65)]: 'x' } }],
  ['metadata', { metadata: JSON.parse('{"__proto__": "x"}') }],
  ['pickup', { pickup: null }],
])('a request or an amendment with a bad %s is refused by name, and changes nothing', async (name, bad) => {
  const rider = await signIn(server, 'rider');
  const good = { pickup: newPlace(), pickupAt: tomorrow(), note: '🚕'.repeat(500) };
  expect(await rider.request({ ...good, ...bad })).toMatchObject(problem(400, 'invalid-request', name));
  const { body: ride } = await rider.request(good);
  expect(await amend(rider, ride, { seats: 2, ...bad })).toMatchObject(problem(400, 'invalid-request', name));
  expect((await rider.get('/v1/requests')).body.items).toEqual([ride]);
});

test('stops are priced, and signed in the quote', async () => {
  const { rider, trip } = await newCity(server);
  const stops = [northOf(trip.pickup, 0.05)];
  const query = `/v1/eta?pickup=${inQuery(trip.pickup)}&dropoff=${inQuery(trip.dropoff)}&vehicleClass=Standard`;
  const [direct, by] = [
    (await rider.get(query)).body,
    (await rider.get(`${query}&stops=${inQuery(stops[0])}`)).body,
  ];
  expect(by.tripMeters / direct.tripMeters).toBeCloseTo(9, 1);
  expect(await rider.request({ ...trip, stops, quote: direct.quote })).toMatchObject(
    problem(400, 'invalid-request', 'stops'),
  );
  const labelled = [{ ...stops[0], label: 'School' }];
  expect((await rider.request({ ...trip, stops: labelled, quote: by.quote })).body.price).toBe(by.price);
});

test("a price and priority are an operator's to give", async () => {
  const { rider, operator, trip } = await newCity(server);
  const booking = { ...trip, pickupAt: tomorrow() };
  const { body: ride } = await operator.request({ ...booking, riderId: rider.id, price: 0, priority: true });
  expect(ride).toMatchObject({ price: 0, priority: true });
  for (const [name, value] of Object.entries({ price: 1, priority: true })) {
    expect(await rider.request({ ...booking, [name]: value })).toMatchObject(problem(403, 'forbidden', name));
    expect(await amend(rider, ride, { [name]: value })).toMatchObject(problem(403, 'forbidden', name));
  }
  expect((await amend(operator, ride, { price: null })).body.price).toBeGreaterThan(0);
});

test('a changed route is priced afresh, unless a price or a quote is given, and the driver hears at once', async () => {
  const { rider, driver, operator, ride, trip } = await matchedRide(server);
  const socket = await driver.connect();
  const [far, farther] = [northOf(trip.pickup, 0.1), northOf(trip.pickup, 0.2)];
  const quoteTo = async (place) =>
    (await rider.get(`/v1/eta?pickup=${inQuery(trip.pickup)}&dropoff=${inQuery(place)}`)).body;
  const blind = rider.at(await startReplica(server, { live: brokenView(), history: brokenView() }));
  const { body: moved } = await amend(blind, ride, { dropoff: far, reason: 'a change of plan' });
  expect(moved).toMatchObject({ id: ride.id, dropoff: far, driverId: driver.id });
  expect(moved.price).toBe((await quoteTo(far)).basePrice);
  await socket.received({ type: 'ride', ride: { dropoff: far } });

  const { quote, price } = await quoteTo(farther);
  expect(await amend(rider, ride, { quote })).toMatchObject(problem(400, 'invalid-request', 'quote'));
  expect((await amend(rider, ride, { dropoff: farther, quote })).body.price).toBe(price);
  expect((await amend(operator, ride, { dropoff: far, price: 5 })).body.price).toBe(5);
  expect((await amend(rider, ride, { dropoff: null })).body.price).toBeNull();
  expect(await amend(operator, ride, { riderId: 'another' })).toMatchObject(
    problem(400, 'invalid-request', 'riderId'),
  );
  expect(await amend(await signIn(server, 'rider'), ride, { note: 'x' })).toMatchObject(
    problem(404, 'not-found'),
  );
  expect((await operator.get(`/v1/requests/${ride.id}/timeline`)).body.items).toContainEqual(
    expect.objectContaining({
      cause: 'amended',
      reason: 'a change of plan',
      changed: ['dropoff', 'price', 'priceLines'],
    }),
  );
});

test('the key is checked before the version, and a repeat changes nothing', async () => {
  const { rider, operator, ride } = await matchedRide(server);
  const etag = (await rider.get(`/v1/requests/${ride.id}`)).headers.get('etag');
  const first = { 'idempotency-key': 'k', 'if-match': etag };
  expect((await amend(rider, ride, { note: 'first', seats: 2 }, first)).status).toBe(200);
  await amend(operator, ride, { note: 'second' }, { 'idempotency-key': 'k' });
  expect((await amend(rider, ride, { seats: 2, note: 'first' }, first)).body.note).toBe('second');
  expect(await amend(rider, ride, { note: 'other' }, first)).toMatchObject(
    problem(422, 'idempotency-key-reused'),
  );
  const bodies = {
    cancel: {},
    arrive: {},
    start: {},
    'no-show': {},
    complete: {},
    fare: { fare: 1, reason: 'x' },
    assign: { driverId: 'x' },
  };
  for (const [action, body] of Object.entries(bodies)) {
    const stale = await operator.call('POST', `/v1/requests/${ride.id}/${action}`, body, {
      'if-match': etag,
    });
    expect(stale).toMatchObject(problem(412, 'version-conflict'));
  }
  expect(await amend(rider, ride, {}, { 'if-match': '"1", "2"' })).toMatchObject(
    problem(400, 'invalid-request', 'If-Match'),
  );
});

test('a repeat of a change of settings, or of an erasure, leaves alone what came after it', async () => {
  const { rider, operator, trip } = await newCity(server);
  const once = { 'idempotency-key': 'k' };
  const { body: settings } = await operator.get('/v1/settings');
  const replace = () => operator.call('PUT', '/v1/settings', { ...settings, bookingGraceSeconds: 1 }, once);
  const erase = () => operator.call('DELETE', `/v1/riders/${rider.id}`, undefined, once);
  await Promise.all([replace(), erase()]);
  await operator.put('/v1/settings', settings);
  const { body: ride } = await rider.request({ ...trip, pickupAt: tomorrow() });
  expect([(await replace()).body, (await erase()).status]).toEqual([settings, 202]);
  expect(await operator.call('PUT', '/v1/settings', settings, once)).toMatchObject(
    problem(422, 'idempotency-key-reused'),
  );
  expect((await rider.get(`/v1/requests/${ride.id}`)).body).toEqual(ride);
});

test('a reserved driver can read the booking but not its passenger, and hears when it is lifted', async () => {
  const { driver, operator, trip } = await newCity(server);
  const socket = await driver.connect();
  const { body: ride } = await operator.request({
    ...detailed(trip),
    riderId: 'caller',
    pickupAt: tomorrow(),
  });
  await operator.act(ride, 'assign', { driverId: driver.id, reserve: true });
  const seen = { id: ride.id, status: 'scheduled', reservedDriverId: driver.id, passenger: null };
  await socket.received({ type: 'ride', ride: seen });
  expect((await driver.get('/v1/requests')).body.items).toMatchObject([seen]);
  expect(await driver.act(ride, 'cancel')).toMatchObject(problem(404, 'not-found'));
  await operator.act(ride, 'assign', { driverId: null });
  await socket.received({ type: 'ride', ride: { reservedDriverId: null } });
  expect(await driver.get(`/v1/requests/${ride.id}`)).toMatchObject(problem(404, 'not-found'));
});

test("a rider sees the car's heading and its time to go, and nothing once the ride has ended", async () => {
  const { rider, driver, ride, trip } = await matchedRide(server);
  const socket = await rider.connect();
  const look = async () => (await rider.get(`/v1/requests/${ride.id}/position`)).body;
  expect(ride.vehicle).toMatchObject({ class: 'standard', seats: 4 });
  await driver.post('/v1/driver/heartbeats', {
    heartbeats: [{ ...northOf(trip.pickup, 0.0002), heading: 181.6 }],
  });
  const { type, rideId, ...sighting } = await socket.received({
    type: 'position',
    heading: 182,
    etaSeconds: 6,
  });
  await eventually(async () => expect(await look()).toEqual(sighting));
  await driver.act(ride, 'start');
  expect((await look()).etaSeconds).toBe(283);
  await driver.act(ride, 'complete');
  expect(await look()).toEqual({ position: null, heading: null, etaSeconds: null });
});

test('the desk finds live rides by their text or their alerts, and lists by any of three times', async () => {
  const operator = await signIn(server, 'operator');
  const riderId = 'searcher';
  const book = async (aheadMs: number, more = {}) =>
    (
      await operator.request({
        pickup: newPlace(),
        riderId,
        pickupAt: new Date(Date.now() + aheadMs).toISOString(),
        ...more,
      })
    ).body;
  const late = await book(2 * 86_400_000, {
    passenger: { name: 'Zoë of Søndervig', phone: '+45 (20) 12-34-56' },
  });
  const early = await book(86_400_000, { metadata: { po: 'ZOE-1' } });
  const uncovered = await book(60_000);
  const gone = await book(3_600_000, { metadata: { po: 'zoe' } });
  await operator.act(gone, 'cancel');
  const listed = async (query: string) => {
    const ids = [];
    for (let cursor = ''; cursor !== null;) {
      const { body } = await operator.get(
        `/v1/requests?riderId=${riderId}&limit=1&${query}&cursor=${cursor}`,
      );
      ids.push(...body.items.map(({ id }) => id));
      cursor = body.nextCursor;
    }
    return ids;
  };
  const expected = {
    'q=zoe&timeField=pickupAt': [late, early],
    'q=2012%203456': [late],
    'alert=true': [uncovered],
    'timeField=endedAt': [gone],
    [`timeField=pickupAt&from=${gone.pickupAt}`]: [late, early, gone],
  };
  for (const [query, rides] of Object.entries(expected))
    await eventually(async () => expect(await listed(query), query).toEqual(rides.map(({ id }) => id)));
  expect(await (await signIn(server, 'rider')).get('/v1/requests?q=zoe')).toMatchObject(
    problem(403, 'forbidden', 'q'),
  );
  const blind = operator.at(await startReplica(server, { live: brokenView() }));
  expect(await blind.get('/v1/requests?alert=true')).toMatchObject(problem(503, 'unavailable'));
});

test('the desk lists every driver, and sees why a car gets no offers, as its driver does', async () => {
  const [operator, driver] = [await signIn(server, 'operator'), await signIn(server, 'driver')];
  const tracker = await signIn(server, 'tracker');
  const track = (fix: object) =>
    tracker.post('/v1/heartbeats', { heartbeats: [{ driverId: driver.id, ...fix }] });
  const [socket, place] = [await driver.connect(), newPlace()];
  const van = { class: 'van', seats: 8, features: [], alsoServes: ['standard'] };
  await operator.put(`/v1/drivers/${driver.id}/profile`, { vehicle: van });
  await operator.put('/v1/drivers/never-seen/profile', { suspended: true });
  const { body: online } = await driver.put('/v1/driver/status', {
    status: 'available',
    vehicle: { seats: 2 },
  });
  expect(online).toMatchObject({ vehicle: van, problem: 'no-position' });
  await track({ ...place, accuracy: 2500 });
  await socket.received({ type: 'driver', driver: { problem: 'inaccurate-position' } });

  const all = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await operator.get(`/v1/drivers?limit=3&cursor=${cursor}`);
    all.push(...body.items);
    cursor = body.nextCursor;
  }
  expect(all.map(({ id }) => id)).toEqual([...new Set(all.map(({ id }) => id))].sort());
  expect(all.filter(({ id }) => id === driver.id || id === 'never-seen')).toMatchObject([
    { problem: 'inaccurate-position' },
    { status: 'offline', suspended: true },
  ]);
  await track(place);
  await eventually(async () => expect((await driver.get('/v1/driver')).body.problem).toBeNull());
  const later = operator.at(await startReplica(server, { now: () => Date.now() + 601_000 }));
  expect((await later.get(`/v1/drivers/${driver.id}`)).body.problem).toBe('stale-position');
  expect(await operator.get('/v1/drivers?cursor=x')).toMatchObject(problem(400, 'invalid-request', 'cursor'));
});

test('a driver who went online before the first fix is told on the socket when that problem has gone', async () => {
  const driver = await signIn(server, 'driver');
  const socket = await driver.connect();
  const { body } = await driver.put('/v1/driver/status', { status: 'available' });
  await socket.received({ type: 'driver', driver: { problem: 'no-position' } });
  socket.send({ type: 'heartbeat', ...newPlace() });
  await socket.received({ type: 'driver', driver: { version: body.version, problem: null } });
});

test('the desk alone lists unfinished rides, and those that a driver has lost', async () => {
  const { driver, rider, operator, ride } = await matchedRide(server);
  const idsIn = async (query: string) =>
    (await operator.get(`/v1/requests?${query}`)).body.items.map(({ id }) => id);
  await driver.act(ride, 'cancel');
  await eventually(async () => expect(await idsIn(`driverId=${driver.id}`)).toEqual([]));
  await eventually(async () => expect(await idsIn(`everDriverId=${driver.id}`)).toEqual([ride.id]));
  expect(await idsIn(`unfinished=true&riderId=${rider.id}`)).toEqual([ride.id]);
  await rider.act(ride, 'cancel');
  await eventually(async () => expect(await idsIn(`unfinished=true&riderId=${rider.id}`)).toEqual([]));

  for (const query of [`everDriverId=${driver.id}`, 'unfinished=true'])
    expect(await driver.get(`/v1/requests?${query}`)).toMatchObject(
      problem(403, 'forbidden', query.split('=')[0]),
    );
  expect(await operator.get('/v1/requests?everDriverId=a&riderId=b')).toMatchObject(
    problem(400, 'invalid-request', 'everDriverId'),
  );
  expect(await operator.get('/v1/drivers?silent=true')).toMatchObject(
    problem(400, 'invalid-request', 'near'),
  );
});
