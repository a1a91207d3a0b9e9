import { columns, distance, duration, timeOfDay } from '../text.js';
import { abridged } from './abridge.js';
import type { QueuedCar, RideStory, Round, StoryEntry, WeighedCar } from './story.js';
import {
  outcomeLabel,
  queueTitle,
  reasonDetail,
  recomputedText,
  settingsText,
  shownOutcome,
  skippedRoundsText,
} from './wording.js';

const carsPerRound = 10;
const minUnseenListed = 3;

function outcomeCell(car: WeighedCar | QueuedCar, round: Round): string {
  const detail = reasonDetail(car, round);
  return `${outcomeLabel(car, round)}${detail && ` (${detail})`}`;
}

function carRow(car: WeighedCar, round: Round): string[] {
  const { driverId, pickupMeters, cost } = car;
  const parts = cost
    ? [cost.pickupEtaSeconds, cost.declineRiskSeconds, cost.fairnessCreditSeconds, cost.total]
    : [];
  const seconds = cost ? parts.map((part) => part.toFixed(1)) : ['', '', '', ''];
  const mark = shownOutcome(car, round) === 'chosen' ? '*' : '';
  return [mark, driverId, distance(pickupMeters), ...seconds, outcomeCell(car, round)];
}

/** The nearest few that the matcher weighed, the nearest few that it never saw, and always the chosen one. */
function notable(cars: readonly WeighedCar[]): WeighedCar[] {
  const weighed = cars.filter(({ cost }) => cost).slice(0, carsPerRound - minUnseenListed);
  const unseen = cars.filter(({ cost }) => !cost).slice(0, carsPerRound - weighed.length);
  return cars.filter(
    (car) => ['chosen', 'awaited'].includes(car.outcome) || unseen.includes(car) || weighed.includes(car),
  );
}

/** Unless `isFull`, as far as the few cars behind the chosen one. */
function queueLines(round: Round, isFull: boolean): string[] {
  const { queue } = round;
  if (!queue) return [];
  const chosenAt = queue.cars.findIndex(({ outcome }) => outcome === 'chosen');
  const cars = isFull ? queue.cars : queue.cars.slice(0, chosenAt + carsPerRound);
  const rows = cars.map((car) => {
    return [String(car.place), car.driverId, timeOfDay(car.since), outcomeCell(car, round)];
  });
  return [
    `  ${queueTitle(queue)}.`,
    ...(rows.length > 0 ? columns([['place', 'car', 'since', 'outcome'], ...rows], 'r', '   ') : []),
    ...(cars.length < queue.cars.length ? [`   and ${queue.cars.length - cars.length} more`] : []),
  ];
}

function roundLines(round: Round, isFull: boolean): string[] {
  const cars = isFull ? round.cars : notable(round.cars);
  const header = [
    '',
    'car',
    'distance',
    round.map ? 'road s' : 'pickup s',
    '+ decline',
    '- idle',
    '= cost',
    'outcome',
  ];
  return [
    '',
    `Round ${round.number}, attempt ${round.attempt}, at ${timeOfDay(round.at)} (${round.source})`,
    ...[settingsText(round), recomputedText(round) ?? []].flat().map((text) => `  ${text}`),
    ...(cars.length > 0
      ? columns([header, ...cars.map((car) => carRow(car, round))], 'llrrrrr')
      : ['  No car was near.']),
    ...(cars.length < round.cars.length ? [`   and ${round.cars.length - cars.length} more`] : []),
    ...queueLines(round, isFull),
  ];
}

function entryRow(entry: StoryEntry | number, story: RideStory): string[] {
  if (typeof entry === 'number') return ['', '', 'cells', `… ${skippedRoundsText(entry, story.rounds)} …`];
  return [timeOfDay(entry.at), entry.gapMs > 0 ? `+${duration(entry.gapMs)}` : '', entry.by, entry.text];
}

/** Unless `isFull`, long runs of lost rounds and long lists of cars are cut short. */
export function storyLines(story: RideStory, isFull: boolean): string[] {
  const { ride, summary, rounds, notes } = story;
  const entries = isFull ? story.timeline : abridged(story);
  const told = new Set(entries.map((entry) => (typeof entry === 'number' ? null : entry.round)));
  return [
    `Ride ${ride.id}: ${ride.status}, requested on ${ride.requestedAt.slice(0, 10)}. Times are in UTC.`,
    '',
    ...summary,
    '',
    ...columns(
      entries.map((entry) => entryRow(entry, story)),
      'lr',
    ),
    ...rounds.filter(({ number }) => told.has(number)).flatMap((round) => roundLines(round, isFull)),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}
