import { hasEnded, type RideStatus } from '../../schemas/entities.js';
import { linesOf } from '../../schemas/fare.js';
import { majorUnits, money } from '../../schemas/money.js';
import { isoTime } from '../../schemas/presentation.js';
import type { Line, Offer, Ride } from '../../schemas/types.generated.js';
import { counted, distance, duration, printable } from '../text.js';
import { approachSentences, totalMs, type WaitPart, waitParts } from './approach-text.js';
import { chooserOf } from './assignment.js';
import type { Evidence } from './evidence.js';
import type { Assignment, Chooser, Phase, RideStory, Round } from './story.js';
import {
  actorText,
  asRecomputed,
  awaitedIn,
  awaitedText,
  because,
  passedOver,
  queueText,
} from './wording.js';

const phaseNames: Partial<Record<RideStatus, Phase['name']>> = {
  scheduled: 'booked',
  searching: 'searching',
  matched: 'driving to pickup',
  arrived: 'boarding',
  in_progress: 'riding',
};

export function phasesOf({ events }: Evidence): Phase[] {
  // An alert or a change of details begins no phase.
  const steps = events.filter(
    ({ message: { ride, cause } }, index) =>
      cause === 'reassigned' || ride.status !== events[index - 1]?.message.ride.status,
  );
  return steps.flatMap(({ message: { at, ride } }, index) => {
    const [name, next] = [phaseNames[ride.status], steps[index + 1]];
    return name && next ? { name, from: isoTime(at), ms: next.message.at - at } : [];
  });
}

export function waitOf({ requestedAt, pickupAt, startedAt, endedAt }: Ride): number | null {
  const untilMs = startedAt ?? endedAt;
  return untilMs === null ? null : Math.max(0, untilMs - (pickupAt ?? requestedAt));
}

function waitSentence(ride: Ride, waited: readonly WaitPart[]): string {
  const waitMs = waitOf(ride);
  if (ride.riderId === null) return 'This was a street hail, so nobody waited and nothing was matched.';
  if (waitMs === null) return `The rider is still waiting: the ride is ${ride.status}.`;
  const parts = (
    ['searching', 'driving to pickup', 'standing', 'with no position', 'boarding'] as const
  ).flatMap((name) => {
    const ms = totalMs(waited, name);
    return ms > 0 ? `${duration(ms)} ${name}` : [];
  });
  const since = ride.pickupAt === null ? '' : ' past the booked time';
  const end = ride.startedAt === null ? `, and the ride ended as ${ride.status}` : '';
  // A booking's parts begin before its wait does.
  const lead = ride.pickupAt === null ? ': ' : '. From when it fell due: ';
  return `The rider waited ${duration(waitMs)}${since}${end}${parts.length > 0 ? lead + parts.join(', ') : ''}.`;
}

function offersSentence(offers: readonly Offer[], rounds: readonly Round[]): string[] {
  const lost = rounds.filter((round) => round.driverId === null && !awaitedIn(round));
  const count = (status: Offer['status']): number => offers.filter((offer) => offer.status === status).length;
  const endings = (['declined', 'expired', 'withdrawn', 'accepted'] as const).filter(count);
  const told = endings.map((status) => `${count(status)} ${status}`).join(', ');
  return [
    ...(lost.length > 0 ? [`${counted(lost.length, 'matching round')} found it no car.`] : []),
    ...(count('offered') > 1 || count('offered') > count('accepted')
      ? [`It took ${counted(count('offered'), 'offer')}${told && `: ${told}`}.`]
      : []),
  ];
}

function heldSentence(rounds: readonly Round[]): string[] {
  const held = rounds.filter(awaitedIn);
  const awaited = held[0] && awaitedIn(held[0]);
  if (!held[0] || !awaited) return [];
  return [
    `${counted(held.length, 'matching round')} held it for a busy car. The first did so for ${awaitedText(awaited, held[0])}`,
  ];
}

/** A driver's reports say whether another ride comes first. */
function nextRideSentence({ inputs }: Evidence, driverId: string | undefined): string[] {
  const reports = inputs.flatMap(({ message, record }) =>
    message.type === 'DriverClaimed' && message.driverId === driverId
      ? { ...message, atMs: record.timeMs }
      : [],
  );
  const taken = reports.find(({ isNext }) => isNext);
  if (!taken) return [];
  const free = reports.find(({ isNext, atMs }) => !isNext && atMs >= taken.atMs);
  return [
    `${driverId} took it while finishing another ride${free ? `, and was free ${duration(free.atMs - taken.atMs)} later` : ''}.`,
  ];
}

function nearerCarsSentence(round: Round): string {
  const others = passedOver(round);
  return others
    ? `The nearer cars${asRecomputed(round)} were: ${others}.`
    : `No car was nearer${asRecomputed(round)}.`;
}

/** The car's own figures are those of the log. Only its rivals come from replay. */
function assignmentSentences(assignment: Assignment, rounds: readonly Round[]): string[] {
  const { driverId, by, actor, reason, pickupMeters, pickupEtaSeconds, askedAgainAt } = assignment;
  const from = pickupMeters === null ? '' : ` from ${distance(pickupMeters)} away`;
  const estimate =
    pickupEtaSeconds === null ? '' : `, with an estimate of ${duration(pickupEtaSeconds * 1000)}`;
  const job = `got the job${from}${estimate}.`;
  const round = rounds.find(({ number }) => number === assignment.round);
  const texts: Record<Chooser, string> = {
    matcher: `${driverId} ${job}${round ? `${queueText(round)} ${nearerCarsSentence(round)}` : ''}`,
    desk: `The desk chose ${driverId}, who ${job} The choice was made by ${actorText(actor)}${because(reason)}, not by the matcher.`,
    reservation: `The booking was reserved for ${driverId}, who ${job} The matcher did not choose.`,
    amendment: `${driverId} ${job}`,
    system: `${driverId} ${job} The matcher did not choose${because(reason)}.`,
  };
  const again = `After a change to the ride, ${driverId} was asked again and kept it.`;
  return askedAgainAt === null ? [texts[by]] : [texts[by], again];
}

function lastRoundSentence(ride: Ride, rounds: readonly Round[]): string[] {
  const last = rounds.at(-1);
  if (!last || last.driverId !== null || !hasEnded(ride)) return [];
  return [`In the last round${asRecomputed(last)}, the cars in reach were: ${passedOver(last) || 'none'}.`];
}

/** The desk's last choice, unless that is the one that stood. */
function deskSentence({ offers }: Evidence, assignment: Assignment | null): string[] {
  const events = offers.map(({ message }) => message);
  const opened = events.findLast((event) => event.offer.status === 'offered' && chooserOf(event) === 'desk');
  if (!opened || opened.offer.attempt === assignment?.attempt) return [];
  const sequels: Record<Offer['status'], string> = {
    offered: 'has yet to answer',
    accepted: 'accepted, and later lost the ride',
    declined: 'declined',
    expired: 'let the offer expire',
    withdrawn: 'had the offer withdrawn',
  };
  const { driverId, status } = (events.findLast(({ offer }) => offer.id === opened.offer.id) ?? opened).offer;
  return [`The desk chose ${driverId}, who ${sequels[status]}.`];
}

function jobSentence({ pickup, stops, dropoff, priority, note }: Ride): string[] {
  const quoted = (text: string): string => `"${printable(text)}"`;
  const via = stops.map(({ label }, at) => (label ? quoted(label) : `stop ${at + 1}`));
  const parts = [
    pickup?.label && `from ${quoted(pickup.label)}`,
    via.length > 0 && `by ${via.join(', ')}`,
    dropoff?.label && `to ${quoted(dropoff.label)}`,
    priority && 'with priority',
    note && `with the note ${quoted(note)}`,
  ].filter((part) => typeof part === 'string' && part !== '');
  return parts.length > 0 ? [`The job was ${parts.join(', ')}.`] : [];
}

function zonesSentence({ pickupZones, dropoffZones }: Ride): string[] {
  const ends = Object.entries({ pickup: pickupZones, dropoff: dropoffZones }).flatMap(([end, zones]) =>
    zones.length > 0 ? `${end} is in ${zones.join(' and ')}` : [],
  );
  return ends.length > 0 ? [`The ${ends.join(', and the ')}.`] : [];
}

function moneySentences(ride: Ride): string[] {
  const { price, priceLines, fare, fareLines, currency, drivenMeters, meteredFare } = ride;
  const itemised = (name: string, total: number, lines: readonly Line[]): string => {
    const parts = linesOf(total, lines).map(
      (line) => `${printable(line.name)} ${majorUnits(line.amount, currency)}`,
    );
    return `The ${name} was ${money(total, currency)}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}.`;
  };
  const metered = meteredFare === null ? '' : `, which the tariff makes ${money(meteredFare, currency)}`;
  return [
    ...(price === null || priceLines.length < 2 ? [] : [itemised('price', price, priceLines)]),
    ...(fare === null || fare === price ? [] : [itemised('fare', fare, fareLines)]),
    ...(drivenMeters === null ? [] : [`The meter read ${distance(drivenMeters)}${metered}.`]),
  ];
}

export function summaryOf(
  evidence: Evidence,
  {
    phases,
    rounds,
    approaches,
    assignment,
  }: Pick<RideStory, 'phases' | 'rounds' | 'approaches' | 'assignment'>,
): string[] {
  const offers = evidence.offers.map(({ message }) => message.offer);
  const { ride } = evidence;
  return [
    waitSentence(ride, waitParts(phases, approaches)),
    ...offersSentence(offers, rounds),
    ...heldSentence(rounds),
    ...deskSentence(evidence, assignment),
    ...(assignment ? assignmentSentences(assignment, rounds) : lastRoundSentence(ride, rounds)),
    ...nextRideSentence(evidence, assignment?.driverId),
    ...approaches.flatMap(approachSentences),
    ...jobSentence(ride),
    ...zonesSentence(ride),
    ...moneySentences(ride),
  ];
}
