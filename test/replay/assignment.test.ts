import { expect, test } from 'vitest';
import { explainDriver } from '../../replay/driver/explain-driver.js';
import { explainRide } from '../../replay/ride/explain-ride.js';
import { ridePage } from '../../replay/ride/page/page.js';
import { storyLines } from '../../replay/ride/story-text.js';
import { system } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import { north, recordedCity, rewritten } from './recorded-city.js';

/** The matcher has offered the ride to `near`. */
async function rideOnOffer() {
  const city = await recordedCity();
  await city.addDriver('near', north(200));
  await city.addDriver('far', north(900));
  const rideId = await city.request('rider');
  await city.wait(2);
  async function told(recording = city.recording) {
    const story = await explainRide({ ...recording, withTrack: true }, rideId);
    return { story, text: storyLines(story, true).join('\n'), page: ridePage(story) };
  }
  return { city, rideId, told };
}

test('a ride that the desk assigned says that the desk chose, and whom, and marks no car of the matcher as chosen', async () => {
  const { city, rideId, told } = await rideOnOffer();
  await city.assign(rideId, 'far', '<b>asked for her');
  await city.answer('far', 'AcceptOffer');

  const { story, text, page } = await told();
  expect(story.assignment).toMatchObject({ by: 'desk', driverId: 'far', actor: { id: 'desk' }, round: null });
  expect(story.rounds).toMatchObject([{ driverId: 'near', result: 'withdrawn' }]);
  for (const each of [text, page]) {
    expect(each).toContain('The desk chose far, who got the job from 900 m away');
    expect(each).toContain('Round 1 proposed near');
  }
  expect(text).not.toMatch(/^\*|chosen/m);
  expect(page).toContain('<dt>Chosen by</dt><dd>the desk</dd>');
  expect(page.match(/class="car chosen".*?<\/text>/g)).toEqual([
    expect.stringContaining('far (by the desk)'),
  ]);
  expect(page).not.toMatch(/class="is-chosen"|<b>asked/);
});

test("the desk's choice is its own, though the matcher had proposed the same car before", async () => {
  const { city, rideId, told } = await rideOnOffer();
  await city.answer('near', 'DeclineOffer');
  await city.wait(1);
  await city.answer('far', 'AcceptOffer');
  await city.assign(rideId, 'near');
  await city.answer('near', 'AcceptOffer');
  const { story } = await told();
  expect(story.assignment).toMatchObject({ by: 'desk', driverId: 'near', round: null });
  expect(story.rounds.map(({ result }) => result)).toEqual(['declined', 'released']);
});

test("when the desk's driver declines, the matcher's next car is the one that got the job", async () => {
  const { city, rideId, told } = await rideOnOffer();
  await city.addDriver('third', north(1500));
  await city.assign(rideId, 'far');
  await city.answer('far', 'DeclineOffer');
  await city.wait(1);
  await city.answer('third', 'AcceptOffer');
  const { story, text } = await told();
  expect(story.assignment).toMatchObject({ by: 'matcher', driverId: 'third', round: 2 });
  expect(text).toMatch(/The desk chose far, who declined\.\nthird got the job.*\n\* +third/s);
});

const asSystem = (recording, reason: string) =>
  rewritten(recording, topics.dispatchEvents, (event) =>
    event.actor.role === 'operator' && event.offer.status === 'offered'
      ? { ...event, actor: system, reason }
      : event,
  );

test("a booking's reserved driver is put down to neither the desk nor the matcher", async () => {
  const { city, rideId, told } = await rideOnOffer();
  await city.assign(rideId, 'far');
  await city.answer('far', 'AcceptOffer');
  const recording = asSystem(city.recording, 'reserved');
  const { story, text } = await told(recording);
  expect(story.assignment).toMatchObject({ by: 'reservation', round: null });
  expect(text).toMatch(/The booking was reserved for far, who got.*reserved for this driver/s);
  expect((await explainDriver(recording, 'near')).missed.rides).toMatchObject([{ reason: 'reservation' }]);
});

test('a driver who was asked again after a change is still the choice of whoever first picked them', async () => {
  const { city, rideId, told } = await rideOnOffer();
  await city.answer('near', 'AcceptOffer');
  await city.assign(rideId, 'absent');
  await city.assign(rideId, 'near');
  await city.answer('near', 'AcceptOffer');
  const { story, text } = await told(asSystem(city.recording, 'amended'));
  expect(story.assignment).toMatchObject({ by: 'matcher', round: 1, askedAgainAt: expect.any(String) });
  expect(text).toMatch(/near was asked again and kept it.*Offered again to near.*the ride was changed/s);
});
