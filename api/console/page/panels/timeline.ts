import type { Candidate, OfferStatus, TimelineItem } from '../../../client/index.js';
import { h } from '../dom.js';
import { clockText, distanceText, durationText } from '../format.js';

const rideCauses: Readonly<Record<string, string>> = {
  requested: 'Requested',
  booked: 'Booked ahead',
  hailed: 'Hailed in the street',
  'fell-due': 'Search began',
  matched: 'Matched with ',
  arrived: 'Car arrived',
  started: 'Rider picked up',
  completed: 'Completed',
  cancelled: 'Cancelled',
  'driver-cancelled': 'Driver gave it up',
  reassigned: 'Assigned by the desk',
  'search-timed-out': 'No driver found',
  'no-show': 'Rider did not show',
  amended: 'Changed',
  reserved: 'Reserved for a driver',
  'reservation-lifted': 'Reservation lifted',
  'assignment-failed': 'Back among the bookings',
  'driver-silent': 'Taken from a silent car',
  'handed-back': 'Handed back at the end of a shift',
  'sooner-car-found': 'Taken from a late car, for a sooner one',
  'alerts-changed': 'Alerts changed',
  'vehicle-changed': 'Car changed',
  'fare-corrected': 'Fare corrected',
};

const offerSteps: Readonly<Record<OfferStatus, string>> = {
  offered: 'Offered to ',
  accepted: 'Confirmed to ',
  declined: 'Declined by ',
  expired: 'Offer expired for ',
  withdrawn: 'Offer withdrawn from ',
};

/** `bdi` keeps a right-to-left id from reordering the words around it. */
const person = (id: string | null): HTMLElement => h('bdi', {}, id ?? '(erased)');

function candidateRow(
  { driverId, pickupMeters, pickupEtaSeconds, cost }: Candidate,
  isChosen: boolean,
): HTMLElement {
  const cells = [distanceText(pickupMeters), durationText(pickupEtaSeconds), String(Math.round(cost))];
  const name = h('th', { scope: 'row' }, driverId);
  return h('tr', { class: isChosen && 'chosen' }, name, ...cells.map((text) => h('td', {}, text)));
}

function candidates({ choice, runnersUp }: TimelineItem): HTMLElement | null {
  if (!choice && runnersUp.length === 0) return null;
  const titles = ['Driver', 'Away', 'Pickup in', 'Cost'].map((title) => h('th', { scope: 'col' }, title));
  const rows = runnersUp.map((candidate) => candidateRow(candidate, false));
  return h(
    'table',
    { 'aria-label': 'The choice and its runners-up' },
    h('thead', {}, h('tr', {}, ...titles)),
    h('tbody', {}, choice && candidateRow(choice, true), ...rows),
  );
}

export function timelineStep(item: TimelineItem): HTMLElement {
  const { type, status, cause, actor, reason, driverId, releasedDriverId, at } = item;
  const namesDriver = type === 'offer' || cause === 'matched';
  const step = type === 'offer' ? offerSteps[status as OfferStatus] : (rideCauses[cause] ?? cause);
  const isNamed = actor.role === 'system' || (namesDriver && actor.role === 'driver');
  const by = actor.role === 'rider' ? ['by the rider'] : [`by ${actor.role} `, person(actor.id)];
  return h(
    'li',
    { class: `${type}-step ${status}` },
    h(
      'div',
      { class: 'step' },
      h('span', {}, step, namesDriver && person(driverId)),
      h('time', { datetime: at, title: at }, clockText(at)),
    ),
    !isNamed && h('p', { class: 'hint' }, ...by),
    releasedDriverId !== null && h('p', { class: 'hint' }, 'released ', person(releasedDriverId)),
    reason !== null && h('blockquote', { dir: 'auto' }, reason),
    candidates(item),
  );
}
