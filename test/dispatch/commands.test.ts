import { describe, expect, test } from 'vitest';
import { topics } from '../../schemas/topics.js';
import { bryantPark, matchedCity, testCity, timesSquare } from '../support/city.js';
import { asDriver, operator } from '../support/messages.js';

describe('a command under a key', () => {
  const key = { digest: 'once', fingerprint: 'body' };

  test('acts once whatever has happened since, even across a restart and with an old version', async () => {
    const { city, ride } = matchedCity();
    const call = { key, ifVersion: city.ride(ride)?.version };
    city.assign(ride, 'far', call);
    city.assign(ride, 'near');
    city.accept('near');
    await city.restart('rides');
    expect(city.assign(ride, 'far', call)()?.ride).toMatchObject({ status: 'matched', driverId: 'near' });
    const other = { key: { ...key, fingerprint: 'other' } };
    expect(city.assign(ride, 'far', other)()?.refusal?.code).toBe('idempotency-key-reused');
  });

  test('that was refused is refused again, and the key is free for a corrected one', () => {
    const { city, ride } = matchedCity();
    city.assign(ride, 'late', { key });
    city.withDriver('late', timesSquare);
    expect(city.assign(ride, 'late', { key })()?.refusal?.code).toBe('driver-unavailable');
    expect(city.assign(ride, 'far', { key: { ...key, fingerprint: 'other' } })()?.refusal).toBeNull();
  });

  test("does not undo a later change of a driver's status, and is forgotten after a day", async () => {
    const city = testCity();
    city.setStatus('ana', 'available', { key });
    city.setStatus('ana', 'offline');
    expect(city.setStatus('ana', 'available', { key })()?.driver?.status).toBe('offline');
    city.advance(25 * 3_600_000);
    expect((await city.state('drivers')).filter(([name]) => name.startsWith('usedKeys'))).toEqual([]);
  });
});

describe('fares', () => {
  test('a second completion with another fare is refused, and an operator corrects it', () => {
    const { city, ride } = matchedCity();
    const complete = (fare: number) => city.onRide('CompleteRide', ride, operator, { fare })();
    const correct = () => city.onRide('CorrectFare', ride, operator, { fare: 784, reason: 'a slip' })();
    city.onRide('StartRide', ride, operator);
    expect(correct()?.refusal?.code).toBe('invalid-transition');
    expect([78_400, 78_400, 784].map((fare) => complete(fare)?.refusal?.code)).toEqual([
      undefined,
      undefined,
      'invalid-transition',
    ]);
    expect([correct()?.ride?.fare, correct()?.ride?.version]).toEqual([784, 5]);
    expect(city.read(topics.rideEvents).at(-1)).toMatchObject({
      actor: operator,
      reason: 'a slip',
      changed: ['fare', 'fareLines'],
    });
  });

  test('a ride that its task has forgotten is taken back for a correction, and can still be erased', async () => {
    const { city, ride } = matchedCity();
    const recalled = city.finish(ride)()?.ride;
    city.advance(3 * 86_400_000);
    const correct = (more: object) => city.onRide('CorrectFare', ride, operator, { fare: 5, ...more })();
    expect(correct({})?.refusal?.code).toBe('not-found');
    expect(correct({ recalled })?.ride).toMatchObject({ fare: 5, version: 5 });
    expect(correct({ recalled, fare: 6 })?.ride).toMatchObject({ fare: 6, version: 6 });
    city.command(topics.ridesInbox, { type: 'EraseRider', actor: operator, riderId: 'rider' });
    expect(JSON.stringify(await city.state('rides'))).not.toMatch(/\blat\b/);
  });
});

describe('a no-show', () => {
  test('is refused before the booked time', () => {
    const city = testCity().withDriver('near', timesSquare);
    const ride = city.request('rider', bryantPark, { pickupAt: city.now + 600_000 });
    city.accept('near');
    city.onRide('MarkArrived', ride, asDriver('near'));
    expect(city.onRide('MarkNoShow', ride, operator)()?.refusal?.detail).toContain('pickupAt');
    city.wait(600);
    expect(city.onRide('MarkNoShow', ride, asDriver('near'))()?.ride?.status).toBe('no_show');
  });

  test('from a driver needs the wait and the nearness that the settings ask for', () => {
    const { city, ride } = matchedCity({ noShow: { waitSeconds: 60, withinMeters: 100 } });
    const noShow = { type: 'ReportNoShow', rideId: ride, driverId: 'near', actor: asDriver('near') };
    const report = () => city.command(topics.driversInbox, noShow)();
    city.onRide('MarkArrived', ride, asDriver('near'));
    expect(report()?.refusal?.detail).toContain('noShow.waitSeconds asks for 60 s more');
    city.wait(60);
    expect(report()?.refusal?.detail).toMatch(/noShow.withinMeters .* is 5\d\d m away/);
    city.report('near', bryantPark);
    city.wait(20);
    expect(report()?.ride?.status).toBe('no_show');
  });
});
