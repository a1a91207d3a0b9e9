import { hasEnded, type RideStatus } from '../../schemas/entities.js';
import { isoTime } from '../../schemas/presentation.js';
import type { Offer, Ride } from '../../schemas/types.generated.js';
import { counted, distance, duration } from '../text.js';
import type { Evidence } from './evidence.js';
import type { Phase, Round } from './story.js';
import { asRecomputed, passedOver } from './wording.js';

const phaseNames: Partial<Record<RideStatus, Phase['name']>> = {
  scheduled: 'booked',
  searching: 'searching',
  matched: 'driving to pickup',
  arrived: 'boarding',
  in_progress: 'riding',
};

export function phasesOf({ events }: Evidence): Phase[] {
  return events.flatMap(({ message: { at, ride } }, index) => {
    const [name, next] = [phaseNames[ride.status], events[index + 1]];
    return name && next ? { name, from: isoTime(at), ms: next.message.at - at } : [];
  });
}

export function waitOf({ requestedAt, pickupAt, startedAt, endedAt }: Ride): number | null {
  const untilMs = startedAt ?? endedAt;
  return untilMs === null ? null : Math.max(0, untilMs - (pickupAt ?? requestedAt));
}

function waitSentence(ride: Ride, phases: readonly Phase[]): string {
  const waitMs = waitOf(ride);
  if (ride.riderId === null) return 'This was a street hail, so nobody waited and nothing was matched.';
  if (waitMs === null) return `The rider is still waiting: the ride is ${ride.status}.`;
  const parts = (['searching', 'driving to pickup', 'boarding'] as const).flatMap((name) => {
    const ms = phases.reduce((sum, phase) => sum + (phase.name === name ? phase.ms : 0), 0);
    return ms > 0 ? `${duration(ms)} ${name}` : [];
  });
  const since = ride.pickupAt === null ? '' : ' past the booked time';
  const end = ride.startedAt === null ? `, and the ride ended as ${ride.status}` : '';
  return `The rider waited ${duration(waitMs)}${since}${end}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}.`;
}

function offersSentence(offers: readonly Offer[], rounds: readonly Round[]): string[] {
  const lost = rounds.filter(({ driverId }) => driverId === null);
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

/** The car's own figures are those of the log. Only its rivals come from replay. */
function choiceSentence({ ride, offers }: Evidence, rounds: readonly Round[]): string[] {
  const events = offers.map(({ message }) => message);
  const accepted = events.findLast(
    ({ offer }) => offer.status === 'accepted' && offer.driverId === ride.driverId,
  );
  if (!accepted) {
    const last = rounds.at(-1);
    if (!last || last.driverId !== null || !hasEnded(ride)) return [];
    return [`In the last round${asRecomputed(last)}, the cars in reach were: ${passedOver(last) || 'none'}.`];
  }
  const { id, attempt } = accepted.offer;
  const choice = events.find(({ offer, choice }) => offer.id === id && choice)?.choice;
  if (!choice) return [];
  const { driverId, pickupMeters, pickupEtaSeconds } = choice;
  const sentence = `${driverId} got the job from ${distance(pickupMeters)} away, with an estimate of ${duration(pickupEtaSeconds * 1000)}.`;
  const round = rounds.findLast((each) => each.attempt === attempt && each.driverId === driverId);
  if (!round) return [sentence];
  const others = passedOver(round);
  const why = others
    ? `The nearer cars${asRecomputed(round)} were: ${others}.`
    : `No car was nearer${asRecomputed(round)}.`;
  return [`${sentence} ${why}`];
}

export function summaryOf(evidence: Evidence, phases: readonly Phase[], rounds: readonly Round[]): string[] {
  const offers = evidence.offers.map(({ message }) => message.offer);
  const { ride } = evidence;
  return [waitSentence(ride, phases), ...offersSentence(offers, rounds), ...choiceSentence(evidence, rounds)];
}
