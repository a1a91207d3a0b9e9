import { expect, test } from 'vitest';
import { shardOf } from '../../geo/cells.js';
import { movePoint } from '../../geo/distance.js';
import { defaultVehicle } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import { disc } from '../support/areas.js';
import { testCity, timesSquare as terminal } from '../support/city.js';
import { asDriver, operator, settingsChanged } from '../support/messages.js';

const lot = movePoint(terminal, 0, 1500);
const outside = movePoint(lot, 90, 400);
const town = movePoint(lot, 270, 900);
const airport = { id: 'airport', area: disc(terminal, 300), rank: { waitingArea: disc(lot, 200) } };

/** The cars join a second apart. */
function rankCity(cars = ['first', 'second', 'third'], settings: object = {}, at = lot) {
  const city = testCity({ zones: [airport], matching: { windowMs: 0 }, ...settings });
  for (const id of cars) city.withDriver(id, at).wait(1);
  const queue = () =>
    cars
      .filter((id) => city.driver(id).rank)
      .sort((a, b) => (city.driver(a).rank.turn < city.driver(b).rank.turn ? -1 : 1));
  return { city, queue };
}

test.each(['batch', 'nearest'])(
  'under %s, a pickup goes to the longest-waiting suitable car, however near another is',
  (policy) => {
    const { city } = rankCity(undefined, { matching: { policy, windowMs: 0 } });
    city.withDriver('passing', terminal).withDriver('van', lot, { ...defaultVehicle, seats: 7 });
    const rides = [{ seats: 6 }, {}, {}, {}, {}].map((needs, at) =>
      city.request(`rider-${at}`, terminal, needs),
    );
    city.wait(4);
    expect(rides.flatMap((ride) => city.offers(ride))).toEqual(
      ['van', 'first', 'second', 'third', 'passing'].map((id) => `${id} offered`),
    );
  },
);

test('a waiting area far beyond the pickup radius, in another shard, still serves its zone', () => {
  const far = movePoint(terminal, 0, 40_000);
  const zones = [{ ...airport, rank: { waitingArea: disc(far, 200) } }];
  for (const isRideFirst of [false, true]) {
    const { city } = rankCity(
      isRideFirst ? [] : ['first'],
      { zones, matching: { maxPickupMeters: 500 } },
      far,
    );
    const ride = city.request('rider', terminal);
    if (isRideFirst) city.withDriver('first', far);
    expect(shardOf(far, 5)).not.toBe(shardOf(terminal, 5));
    expect(city.offers(ride)).toEqual(['first offered']);
  }
});

test('a queued car is drawn away only when no other can go, and then it is the last in the queue', () => {
  const { city, queue } = rankCity();
  city.withDriver('roaming', movePoint(town, 270, 3000));
  const rides = [city.request('one', town), city.request('two', town)];
  city.wait(4);
  expect(rides.flatMap((ride) => city.offers(ride))).toEqual(['roaming offered', 'third offered']);
  expect(queue()).toEqual(['first', 'second', 'third']);
});

test('a car keeps its place through a short absence, and loses it after the grace', () => {
  const { city, queue } = rankCity();
  const go = (place, seconds: number) => (
    city.advance(10_000),
    city.report('first', place),
    city.wait(seconds)
  );
  go(outside, 100);
  go(lot, 200);
  expect(queue()).toEqual(['first', 'second', 'third']);
  go(outside, 119);
  expect(queue()).toEqual(['first', 'second', 'third']);
  city.wait(6);
  expect(queue()).toEqual(['second', 'third']);
  go(lot, 0);
  expect(queue()).toEqual(['second', 'third', 'first']);
});

test('a silent car is passed over and keeps its place, until its track is forgotten', () => {
  const { city, queue } = rankCity();
  city.silence('first');
  city.wait(200);
  const ride = city.request('rider', terminal);
  expect([city.offers(ride), queue()[0]]).toEqual([['second offered'], 'first']);
  city.cancel(ride);
  city.wait(300);
  expect(queue()).toEqual(['second', 'third']);
});

const first = asDriver('first');
const accepted = (then: (city, ride: string) => unknown) => (city, ride: string) => (
  city.accept('first'),
  then(city, ride)
);
const back = ['first', 'second', 'third'];
const last = ['second', 'third', 'first'];

test.each<[string, string[], (city, ride: string) => unknown]>([
  ['a decline', last, (city) => city.decline('first')],
  ['an offer left to run out', last, (city) => city.wait(15)],
  [
    'going offline',
    last,
    (city) => (city.setStatus('first', 'offline'), city.setStatus('first', 'available')),
  ],
  ['taking the ride', ['second', 'third'], accepted(() => undefined)],
  ['finishing the ride at the rank', last, accepted((city, ride) => city.finish(ride))],
  ['giving the ride up', last, accepted((city, ride) => city.cancel(ride, first))],
  ['a hail', last, (city) => city.cancel(city.hail('first')().ride.id, operator)],
  ['a withdrawn offer', back, (city, ride) => city.cancel(ride)],
  ["the rider's cancel", back, accepted((city, ride) => city.cancel(ride))],
  [
    "the rider's cancel, with the release lost",
    back,
    accepted((city, ride) => (city.loseNext('ReleaseDriver'), city.cancel(ride), city.wait(40))),
  ],
  [
    'a no-show',
    back,
    accepted(
      (city, ride) => (
        city.onRide('MarkArrived', ride, first),
        city.wait(600),
        city.onRide('MarkNoShow', ride, first)
      ),
    ),
  ],
  ["the desk's choice of another", back, accepted((city, ride) => city.assign(ride, 'third'))],
])('after %s the queue is %j', (_, order, happen) => {
  const { city, queue } = rankCity();
  happen(city, city.request('rider', terminal));
  expect(queue()).toEqual(order);
});

test('a car that is back from a no-show has the grace to return to the waiting area', () => {
  const { city, queue } = rankCity();
  const ride = city.request('rider', terminal);
  city.accept('first');
  city.advance(100_000);
  city.report('first', terminal);
  city.wait(300);
  city.cancel(ride);
  city.wait(119);
  expect(queue()).toEqual(back);
  city.wait(6);
  expect(queue()).toEqual(['second', 'third']);
});

test('after a long outage nobody has lost a place, and the first phone to report does not jump the queue', async () => {
  const { city, queue } = rankCity();
  city.advance(10_000);
  city.report('first', outside);
  const topologies = ['rides', 'drivers', 'cells'];
  for (const name of topologies) city.pause(name);
  city.advance(900_000);
  for (const name of topologies) await city.restart(name);
  for (const name of topologies) city.resume(name);
  const ride = city.request('rider', terminal);
  city.withDriver('passing', terminal);
  for (const id of back.toReversed()) {
    city.report(id, lot);
    city.advance(1000);
  }
  city.wait(4);
  expect([city.offers(ride), queue()]).toEqual([['first offered'], back]);
});

test('a rank that the settings drop lets its cars go', () => {
  const { city, queue } = rankCity();
  city.broadcast(topics.driversInbox, settingsChanged({}, 2));
  expect(queue()).toEqual([]);
});

test('tasks on both sides of a shard border serve one queue of 300 in order, through restarts', async () => {
  let meters = 0;
  while (shardOf(movePoint(terminal, 90, meters), 5) === shardOf(terminal, 5)) meters += 100;
  const border = movePoint(terminal, 90, meters);
  const kerbs = [movePoint(border, 270, 400), movePoint(border, 90, 400)];
  const owners = kerbs.map((kerb) => topics.cellsInbox.partitionOf({ shard: shardOf(kerb, 5) } as never, 4));
  expect(owners[0]).not.toBe(owners[1]);

  const city = testCity({
    zones: [{ id: 'airport', area: disc(border, 600), rank: {} }],
    positionTtlSeconds: 600,
    offerTtlSeconds: 600,
  });
  const cars = Array.from({ length: 300 }, (_, at) => `car-${(at * 7) % 300}`);
  for (const [at, id] of cars.entries()) city.withDriver(id, kerbs[at % 2]).advance(1);
  for (let pair = 0; pair < 150; pair++) {
    if (pair % 40 === 20) await Promise.all([city.restart('drivers'), city.restart('cells')]);
    // So that both sides propose the head.
    city.pause('drivers');
    for (const side of [0, 1]) city.tryRequest(`rider-${pair}-${side}`, kerbs[side]);
    city.advance(300);
    city.resume('drivers');
    city.advance(300);
  }
  expect(city.read(topics.dispatchEvents).map(({ offer }) => offer.driverId)).toEqual(cars);
});
