import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { deliveryConfigSchema } from '../../delivery/config.js';
import { offerJson, rideJson } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import { validated } from '../../schemas/validation.js';
import { driverEvent, offerEvent, rideEvent, t0 } from '../contracts/view-events.js';
import { hookSecret } from './receiver.js';
import { eventually, idsOf, openRig, quickly, rides, webhook } from './rig.js';

test('the reference library verifies each call, with the old secret and the new', async () => {
  const [rig, hook] = [await openRig(), await webhook('billing')];
  const newSecret = `whsec_${Buffer.alloc(32, 0xfb).toString('base64')}`;
  await rig.start({ webhooks: [{ ...hook.config, secret: newSecret, previousSecret: hookSecret }] });
  const ride = rideEvent('r', 2, { status: 'completed', riderId: 'Zoë 🚕' });
  const offer = offerEvent('r', 2, { status: 'accepted' });
  await rig.publish([ride, offer]);
  await rig.until('billing', { delivered: 2 });

  const bySystem = { actor: { role: 'system', id: null }, reason: null };
  for (const secret of [hookSecret, newSecret]) {
    const bodies = hook.calls.map(({ body, headers }) => new Webhook(secret).verify(body, headers as never));
    expect(bodies).toEqual(
      expect.arrayContaining([
        {
          id: 'r_2',
          type: 'ride.completed',
          timestamp: new Date(ride.at).toISOString(),
          data: rideJson(ride.ride),
          cause: 'requested',
          changed: [],
          releasedDriverId: null,
          ...bySystem,
        },
        {
          id: 'r-offer1_2',
          type: 'offer.accepted',
          timestamp: new Date(offer.at).toISOString(),
          data: offerJson(offer.offer, 0),
          ...bySystem,
        },
      ]),
    );
  }
  expect(hook.accepted.sort()).toEqual(idsOf([ride, offer]));
});

test('changes, alerts and drivers reach only a hook that lists them, with who and why', async () => {
  const [rig, usual, keen] = [await openRig(), await webhook('usual'), await webhook('keen')];
  const events = ['ride.*', 'ride.changed', 'ride.alert', 'driver.offline'];
  await rig.start({ webhooks: [usual.config, { ...keen.config, events }] });
  const why = { actor: { role: 'operator', id: 'desk' }, reason: 'phoned in' } as const;
  await rig.publish([
    rideEvent('r', 2, { note: 'Gate 2' }, { cause: 'amended', changed: ['note'], ...why }),
    rideEvent('r', 3, { alerts: ['late'] }, { cause: 'alerts-changed', changed: ['alerts'] }),
    rideEvent(
      'r',
      4,
      { status: 'scheduled' },
      { cause: 'amended', changed: ['pickupAt', 'status', 'alerts'] },
    ),
    rideEvent('r', 6, { status: 'completed', fare: 7 }, { cause: 'fare-corrected', changed: ['fare'] }),
    { ...driverEvent('王.1', 2, t0, { status: 'offline' }), ...why, previousStatus: 'available' },
    { ...driverEvent('王.1', 3, t0, { status: 'offline' }), previousStatus: 'offline' },
  ]);
  await rig.until('usual', { consumed: 4, delivered: 1 });
  await rig.until('keen', { consumed: 6, delivered: 5 });
  const bodiesOf = ({ calls }) =>
    calls.map(({ body, headers }) => new Webhook(hookSecret).verify(body, headers));
  expect(bodiesOf(usual)).toMatchObject([{ id: 'r_4', type: 'ride.scheduled' }]);
  const bodies = bodiesOf(keen).sort((a, b) => (a.id < b.id ? -1 : 1));
  expect(bodies).toMatchObject([
    { type: 'driver.offline', data: { id: '王.1' }, ...why },
    { id: 'r_2_changed', type: 'ride.changed', data: { note: 'Gate 2' }, changed: ['note'], ...why },
    { id: 'r_3_alert', type: 'ride.alert', data: { alerts: ['late'] } },
    { id: 'r_4', type: 'ride.scheduled' },
    { id: 'r_4_alert', type: 'ride.alert', data: { alerts: [] } },
    { id: 'r_4_changed', type: 'ride.changed' },
    { id: 'r_6_changed', type: 'ride.changed', cause: 'fare-corrected' },
  ]);
});

test('a hook gets only the events that it lists, and the rest count as skipped', async () => {
  const [rig, hook] = [await openRig(), await webhook('billing')];
  await rig.start({ webhooks: [{ ...hook.config, events: ['ride.completed', 'offer.*'] }] });
  const wanted = [rideEvent('r', 2, { status: 'completed' }), offerEvent('r', 1, {})];
  await rig.publish([rideEvent('r', 1), ...wanted]);
  await rig.until('billing', { consumed: 3, delivered: 2, skipped: 1 });
  expect(hook.accepted.sort()).toEqual(idsOf(wanted));
});

test('a refusal or a redirect is dead-lettered at once, and the redirect is not followed', async () => {
  const [rig, elsewhere] = [await openRig(), await webhook('elsewhere')];
  const hook = await webhook('billing', ({ headers }, response) => {
    response.setHeader('location', elsewhere.url);
    return parseInt(String(headers['webhook-id']));
  });
  await rig.start({ webhooks: [hook.config], delivery: { breakerFailures: 1 } });
  await rig.publish(['307', '400', '410'].map((id) => rideEvent(id, 1)));
  await rig.until('billing', { deadLettered: 3, breaker: 'closed' });
  expect([hook.calls.length, elsewhere.calls.length]).toEqual([3, 0]);
  expect((await rig.deadLetters()).find(({ key }) => key === '307')).toMatchObject({
    value: rig.codec.encode(rideEvent('307', 1)),
    headers: {
      'dlq.consumer': 'delivery.billing',
      'dlq.topic': 'ride.events',
      'dlq.error': 'HTTP 307: redirects are not followed',
    },
  });
});

test('a silent receiver times out, and a job that runs out of attempts is dead-lettered', async () => {
  const [rig, hook] = [await openRig(), await webhook('billing', () => undefined)];
  await rig.start({
    webhooks: [hook.config],
    delivery: { ...quickly, timeoutSeconds: 0.05, maxAttempts: 3 },
  });
  await rig.publish(rides(1));
  await rig.until('billing', { deadLettered: 1, pending: 0 });
  expect((await rig.deadLetters())[0]?.headers['dlq.error']).toBe(
    'Attempt 3 of 3 failed: No answer in time.',
  );
});

test('an answer with no end is cut off, and its status stands', async () => {
  const rig = await openRig();
  let isCutOff = false;
  const hook = await webhook('billing', (_, response) => {
    response.writeHead(200).on('close', () => (isCutOff = true));
    response.write(Buffer.alloc(200_000));
    return undefined;
  });
  await rig.start({ webhooks: [hook.config], delivery: { timeoutSeconds: 120 } });
  await rig.publish(rides(1));
  await rig.until('billing', { delivered: 1 });
  await eventually(() => expect(isCutOff).toBe(true));
});

test('Retry-After holds back the whole destination, and uses up no attempt', async () => {
  const rig = await openRig();
  const times: number[] = [];
  const hook = await webhook('billing', (_, response) => {
    response.setHeader('retry-after', '1');
    return times.push(performance.now()) === 1 ? 429 : 200;
  });
  await rig.start({ webhooks: [hook.config], delivery: { ...quickly, concurrency: 1, maxAttempts: 1 } });
  await rig.publish(rides(3));
  await rig.until('billing', { delivered: 3 });
  expect(times).toHaveLength(4);
  expect(Number(times[1]) - Number(times[0])).toBeGreaterThanOrEqual(1000);
});

test('garbage and a null value between good records are one dead letter each, across a restart', async () => {
  const [rig, hook] = [await openRig(), await webhook('billing')];
  const first = await rig.start({ webhooks: [hook.config] });
  const bad = [Buffer.from('garbage'), null].map((value) => ({
    topic: topics.rideEvents.name,
    partition: 0,
    key: 'k',
    value,
  }));
  await rig.log.append(bad);
  await rig.publish(rides(4));
  await rig.until('billing', { delivered: 4, deadLettered: 2 });
  await first.stop();
  await rig.start({ webhooks: [hook.config] });
  await rig.publish(rides(1, 'later'));
  await rig.until('billing', { consumed: 7, delivered: 5, deadLettered: 2 });
  expect((await rig.deadLetters()).map(({ value }) => String(value)).sort()).toEqual(['garbage', 'null']);
});

test('a new hook begins at its first start, or with the oldest record if it asks to', async () => {
  const [rig, fresh, archive] = [await openRig(), await webhook('fresh'), await webhook('archive')];
  const config = { webhooks: [fresh.config, { ...archive.config, startFrom: 'oldest' as const }] };
  await rig.publish(rides(2, 'before'));
  await (await rig.start(config)).stop();
  await rig.publish(rides(3, 'after'));
  await rig.start(config);
  await rig.until('archive', { delivered: 5 });
  await rig.until('fresh', { consumed: 3, delivered: 3, unreadOffsets: 0 });
  expect(fresh.accepted.sort()).toEqual(idsOf(rides(3, 'after')));
});

test('a bad configuration is refused by name, and no secret is repeated', async () => {
  const [rig, { config }] = [await openRig(), await webhook('billing')];
  const start = (...hooks: object[]) =>
    rig.start({ webhooks: hooks.map((hook) => ({ ...config, ...hook })) });
  await expect(start({ secret: 'hunter2' })).rejects.toThrow(
    /^The secret of webhook billing must be whsec_(?!.*hunter2)/,
  );
  await expect(start({ url: 'not a url' })).rejects.toThrow('The url of webhook billing must be an http');
  await expect(start({}, { name: 'Billing' })).rejects.toThrow('"Billing" is taken');
  await expect(start({ name: 'apns' })).rejects.toThrow('"apns" is taken');

  const check = (hook: object) => () =>
    validated(deliveryConfigSchema, { webhooks: [{ ...config, ...hook }] }, 'config');
  expect(check({})).not.toThrow();
  expect(check({ events: ['ride.complete'] })).toThrow('webhooks[0].events[0] must be one of');
  expect(check({ name: '../billing' })).toThrow('webhooks[0].name');
  expect(check({ delivery: { retries: 3 } })).toThrow('webhooks[0].delivery.retries is not a known key');
});
