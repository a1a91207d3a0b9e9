// What the API would take, but is more likely a slip of the hand.
import { distanceMeters } from '../../../../geo/distance.js';
import { suits } from '../../../../schemas/needs.js';
import { ask } from '../forms/question.js';
import type { Host } from '../host.js';
import { nearestCarsPlace } from '../model/whereabouts.js';
import { distanceText, needsText } from '../words/format.js';
import type { Wish } from './wish.js';

const shortMeters = 50;
const farMeters = 150_000;

function routeDoubt({ pickup, stops, dropoff }: Wish): string | null {
  const places = [pickup, ...stops, dropoff].filter((place) => place !== null);
  const legs = places.slice(1).map((place, at) => distanceMeters(places[at] ?? place, place));
  const meters = legs.reduce((sum, leg) => sum + leg, 0);
  if (meters > farMeters) return `The trip is ${distanceText(meters)} long. Is a minus sign missing?`;
  return dropoff && pickup && meters < shortMeters ? `The trip is only ${distanceText(meters)} long.` : null;
}

async function pickupDoubt({ desk }: Host, { pickup }: Wish): Promise<string | null> {
  const car = pickup && (await nearestCarsPlace(desk, pickup));
  const meters = pickup && car ? distanceMeters(pickup, car) : 0;
  return meters > farMeters ? `The nearest car is ${distanceText(meters)} from the pickup.` : null;
}

function needsDoubt({ roster }: Host, wish: Wish): string | null {
  const drivers = roster.all();
  const isMet =
    drivers.length === 0 || drivers.some(({ vehicle, suspended }) => !suspended && suits(vehicle, wish));
  return isMet || needsText(wish) === '' ? null : `No car in the fleet has ${needsText(wish)}.`;
}

/** True if nothing in `change` looks wrong, or the dispatcher means it. */
export async function confirmWish(host: Host, wish: Wish, change: Partial<Wish>): Promise<boolean> {
  const touches = (...names: (keyof Wish)[]): boolean => names.some((name) => name in change);
  const doubts = [
    touches('pickup', 'stops', 'dropoff') && routeDoubt(wish),
    touches('pickup') && (await pickupDoubt(host, wish)),
    touches('vehicleClass', 'seats', 'features') && needsDoubt(host, wish),
  ].filter(Boolean);
  return doubts.length === 0 || ask(`${doubts.join(' ')} Go on all the same?`, 'Go on');
}
