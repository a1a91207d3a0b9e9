// What the riders and drivers of a storm do. They race one another, and themselves.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Point } from '../../geo/distance.js';
import { hasEnded, type RideStatus } from '../../schemas/entities.js';
import { type Answer, type Call, type Caller, until } from './caller.js';

/** What the server has promised, for the audit. */
export interface Journal {
  /** Each entity as a 2xx answer to a command showed it. */
  readonly acknowledged: { id: string; version: number; status: string }[];
  /** The ride that each idempotency key got. */
  readonly rideByKey: Map<string, string>;
  readonly accepts: { rideId: string; driverId: string }[];
}

export interface Person {
  readonly caller: Caller;
  readonly home: Point;
  readonly journal: Journal;
  readonly random: () => number;
}

const lookEveryMs = 150;
const heartbeatEveryMs = 1000;

/** Sent twice at once, now and then. Gives the success, if either was one. */
async function command(
  { caller, journal, random }: Person,
  [method, path]: [string, string],
  refusals: string[],
  call?: Call,
): Promise<Answer | undefined> {
  const copies = Array.from({ length: random() < 0.3 ? 2 : 1 }, () => caller.settle(method, path, call));
  const answers = await Promise.all(copies);
  const successes = answers.filter(({ status }) => status < 300);
  const odd = answers.find(({ status, body }) => status >= 300 && !refusals.includes(body.code ?? ''));
  if (odd || new Set(successes.map(({ body }) => body.id)).size > 1) {
    throw new Error(`${method} ${path} by ${caller.id} was answered with ${JSON.stringify(answers)}`);
  }
  journal.acknowledged.push(...successes.map(({ body }) => body));
  return successes[0];
}

export async function takeRide(rider: Person): Promise<string> {
  const { caller, home, journal, random } = rider;
  const key = randomUUID();
  const body = { pickup: home, dropoff: { lat: home.lat + 0.01, lng: home.lng } };
  const id = (await command(rider, ['POST', '/v1/requests'], [], { key, body }))?.body.id ?? '';
  journal.rideByKey.set(key, id);
  if (random() < 0.3) {
    // About as long as a match and an accept take, so that the cancel lands on either side of them.
    await sleep(random() * 800);
    await command(rider, ['POST', `/v1/requests/${id}/cancel`], ['invalid-transition']);
  }
  const ending = async () => {
    const { status, body: ride } = await caller.once('GET', `/v1/requests/${id}`);
    return status === 200 && hasEnded({ status: ride.status as RideStatus }) ? ride.status : '';
  };
  return until(`ride ${id} to end`, ending, 2 * lookEveryMs);
}

export async function setStatus(driver: Person, status: 'available' | 'offline'): Promise<boolean> {
  const answer = await command(driver, ['PUT', '/v1/driver/status'], ['ride-in-progress'], {
    body: { status },
  });
  return answer !== undefined;
}

async function answerOffer(driver: Person, offerId: string): Promise<void> {
  const { caller, journal, random } = driver;
  const answer = (verb: string) =>
    command(driver, ['POST', `/v1/offers/${offerId}/${verb}`], ['offer-closed']);
  const mood = random();
  if (mood < 0.04) return;
  const [accepted, declined] = await Promise.all([
    mood >= 0.15 ? answer('accept') : undefined,
    mood < 0.25 ? answer('decline') : undefined,
  ]);
  if (accepted && declined) throw new Error(`Offer ${offerId} was both accepted and declined.`);
  if (!accepted) return;
  const rideId = accepted.body.id;
  journal.accepts.push({ rideId, driverId: caller.id });
  for (const verb of random() < 0.12 ? ['cancel'] : ['arrive', 'start', 'complete']) {
    if (!(await command(driver, ['POST', `/v1/requests/${rideId}/${verb}`], ['invalid-transition']))) return;
  }
}

export async function sendHeartbeats({ caller, home }: Person, isOn: () => boolean): Promise<void> {
  while (isOn()) {
    await caller.once('POST', '/v1/driver/heartbeats', { body: { heartbeats: [home] } });
    await sleep(heartbeatEveryMs);
  }
}

export async function workShift(driver: Person, isOn: () => boolean): Promise<void> {
  const seen = new Set<string>();
  await setStatus(driver, 'available');
  while (isOn()) {
    const { offer } = (await driver.caller.once('GET', '/v1/driver')).body;
    if (offer && !seen.has(offer.id)) {
      seen.add(offer.id);
      await answerOffer(driver, offer.id);
    } else await sleep(lookEveryMs);
  }
  await until(`${driver.caller.id} to be free`, () => setStatus(driver, 'offline'), 200);
}
