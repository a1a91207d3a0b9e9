import type { Candidate, OfferStatus, TimelineItem } from '../../../client/index.js';
import { h, isolated } from '../dom.js';
import { distanceText, durationText } from '../words/format.js';
import { alertNames, causeNames, fieldNames, nameIn, reasonNames, wordsFor } from '../words/names.js';
import { clockText } from '../words/times.js';

const offerSteps: Readonly<Record<OfferStatus, string>> = {
  offered: 'Offered to ',
  accepted: 'Confirmed to ',
  declined: 'Declined by ',
  expired: 'Offer expired for ',
  withdrawn: 'Offer withdrawn from ',
};

const person = (id: string | null): HTMLElement => isolated(id ?? '(erased)');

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

/** The engine also gives reasons in the name of whoever set it off, as for an offer that a cancellation withdrew. */
function reasonLine({ reason, actor, status }: TimelineItem): HTMLElement | null {
  if (reason === null) return null;
  const isCode =
    actor.role === 'system' ||
    (nameIn(reasonNames, reason) && (status === 'withdrawn' || reason.includes('-')));
  return isCode
    ? h('p', { class: 'hint' }, wordsFor(reasonNames, reason))
    : h('blockquote', { dir: 'auto' }, reason);
}

function stepText({ type, status, cause, changed, ride }: TimelineItem): string {
  if (type === 'offer') return offerSteps[status as OfferStatus];
  const fields = changed.flatMap((name) => nameIn(fieldNames, name) ?? []);
  const alerts = ride?.alerts.map((alert) => wordsFor(alertNames, alert).toLowerCase());
  if (cause === 'matched') return 'Matched with ';
  if (cause === 'amended' && fields.length > 0) return `Changed: ${fields.join(', ')}`;
  if (cause === 'alerts-changed' && alerts)
    return alerts.length > 0 ? `Alert: ${alerts.join(', ')}` : 'Alerts cleared';
  return wordsFor(causeNames, cause);
}

export function timelineStep(item: TimelineItem, timeZone: string): HTMLElement {
  const { type, status, cause, actor, driverId, releasedDriverId, at } = item;
  const namesDriver = type === 'offer' || cause === 'matched';
  const isNamed = actor.role === 'system' || (namesDriver && actor.role === 'driver');
  const by = actor.role === 'rider' ? ['by the rider'] : [`by ${actor.role} `, person(actor.id)];
  return h(
    'li',
    { class: `${type}-step ${status}` },
    h(
      'div',
      { class: 'step' },
      h('span', {}, stepText(item), namesDriver && person(driverId)),
      h('time', { datetime: at, title: at }, clockText(at, timeZone)),
    ),
    !isNamed && h('p', { class: 'hint' }, ...by),
    releasedDriverId !== null && h('p', { class: 'hint' }, 'released ', person(releasedDriverId)),
    reasonLine(item),
    candidates(item),
  );
}
