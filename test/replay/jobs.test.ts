import { expect, test } from 'vitest';
import { explainRide } from '../../replay/ride/explain-ride.js';
import { ridePage } from '../../replay/ride/page/page.js';
import { storyLines } from '../../replay/ride/story-text.js';
import { verifyLog } from '../../replay/verify/verify.js';
import { requestedPart, rideDefaults } from '../../schemas/fields.js';
import { topics } from '../../schemas/topics.js';
import { operator } from '../support/messages.js';
import { north, pickup, recordedCity, startMs } from './recorded-city.js';

test('a booking is told in order, from its reservation to its corrected fare, and its text stays text', async () => {
  const city = await recordedCity({ scheduleLeadSeconds: 60 });
  await city.addDriver('regular', north(900));
  await city.addDriver('near', north(200));
  const labelled = { ...pickup, label: '<script>\u001b[2J' };
  const rideId = await city.request('rider', labelled, { pickupAt: startMs + 100_000 });
  const onRide = { rideId, actor: operator };
  const amend = async (change: object) => {
    const rideVersion = (await city.read(topics.rideEvents)).at(-1).ride.version;
    const pricing = { price: 2000, currency: 'USD', surgeMultiplier: 1 };
    const repricing = { rideVersion, marketId: 'world', pricing };
    const fields = {
      ...requestedPart(rideDefaults),
      ...change,
      given: Object.keys(change),
      isQuoted: false,
      repricing,
    };
    await city.send(topics.ridesInbox, { type: 'AmendRide', ...onRide, ...fields });
  };
  await city.send(topics.driversInbox, { type: 'VetDriver', ...onRide, driverId: 'regular', reserve: true });
  await city.wait(42);
  await amend({ note: 'Gate 2' });
  await city.wait(2);
  await city.answer('regular', 'DeclineOffer');
  await city.wait(2);
  await amend({ pickup: { ...north(100), label: labelled.label } });
  await city.wait(2);
  await city.answer('near', 'AcceptOffer');
  await city.wait(60);
  await city.drive('StartRide', rideId, 'near');
  await city.wait(10);
  await city.drive('CompleteRide', rideId, 'near');
  await city.wait(100);
  await city.send(topics.ridesInbox, { type: 'CorrectFare', ...onRide, fare: 784, reason: 'a slip' });

  const story = await explainRide({ ...city.recording, withTrack: true }, rideId);
  const told = storyLines(story, true).join('\n');
  const beats = [
    'Reserved for regular by operator desk',
    'The booking fell due',
    'reserved for this driver',
    'Changed by operator desk: note',
    'Offered again to regular',
    'regular declined',
    'The reservation for regular was lifted',
    'Round 1 proposed near',
    'Changed by operator desk: pickup, price, now 20.00 USD',
    'Assigned to near',
    'Alerts: late',
    'No alert is left',
    'The fare was set by operator desk to 7.84 USD (a slip)',
  ];
  expect(beats.filter((beat) => !told.includes(beat))).toEqual([]);
  expect(beats.toSorted((a, b) => told.indexOf(a) - told.indexOf(b))).toEqual(beats);
  expect(story.phases.map(({ name }) => name)).toEqual([
    'booked',
    'searching',
    'driving to pickup',
    'riding',
  ]);
  expect(told).toContain('from "<script>\\u001b[2J"');
  expect(ridePage(story).match(/.script/g)).toEqual([';script']);
  expect(await verifyLog(city.recording)).toMatchObject({ divergences: 0, violations: 0 });
});
