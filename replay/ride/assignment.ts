// Who picked a ride's driver. A round's choice is only a proposal: the offers say what came of it.
import { distanceMeters } from '../../geo/distance.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { OfferEvent } from '../../schemas/types.generated.js';
import { clockSlackMs, readKey, type Recording } from '../engine/recording.js';
import type { Evidence } from './evidence.js';
import type { Assignment, Chooser, Round } from './story.js';

/** Of the event that opened an offer. */
export function chooserOf({ choice, actor, reason }: OfferEvent): Chooser {
  if (choice) return 'matcher';
  if (actor.role === 'operator') return 'desk';
  return reason === 'reserved' ? 'reservation' : reason === 'amended' ? 'amendment' : 'system';
}

export interface WinningOffers {
  /** The offer by which the driver has the ride. */
  readonly last: OfferEvent;
  /** The one that picked the driver: an earlier one, if the last only asked again after a change. */
  readonly first: OfferEvent;
}

export function winningOffers(events: readonly OfferEvent[], driverId: string | null): WinningOffers | null {
  const opened = events.filter(({ offer }) => offer.status === 'offered' && offer.driverId === driverId);
  const last = opened.at(-1);
  if (!last || driverId === null) return null;
  return { last, first: opened.findLast((each) => chooserOf(each) !== 'amendment') ?? last };
}

async function positionAtOffer(recording: Recording, { offer }: OfferEvent): Promise<Assignment['position']> {
  const window = { fromMs: offer.offeredAt - clockSlackMs, toMs: offer.expiresAt + clockSlackMs };
  for await (const { message } of readKey(recording, topics.driverEvents, offer.driverId ?? '', window)) {
    const { position, offer: open } = message.driver;
    if (open?.id === offer.id) return position && { lat: position.lat, lng: position.lng };
  }
  return null;
}

export async function assignmentOf(
  recording: Recording,
  { ride, offers }: Evidence,
  rounds: readonly Round[],
): Promise<Assignment | null> {
  const { driverId } = ride;
  const winning = winningOffers(
    offers.map(({ message }) => message),
    driverId,
  );
  if (!winning || driverId === null) return null;
  const { first, last } = winning;
  const { offer, choice, actor, reason } = first;
  const position = await positionAtOffer(recording, first);
  const round = rounds.findLast((each) => each.attempt === offer.attempt && each.driverId === driverId);
  return {
    driverId,
    by: chooserOf(first),
    actor,
    reason,
    at: isoTime(first.at),
    attempt: offer.attempt,
    round: (choice && round?.number) ?? null,
    position,
    pickupMeters:
      choice?.pickupMeters ?? (position && offer.pickup && distanceMeters(position, offer.pickup)),
    pickupEtaSeconds: choice?.pickupEtaSeconds ?? offer.pickupEtaSeconds,
    askedAgainAt: chooserOf(last) === 'amendment' ? isoTime(last.at) : null,
  };
}

/** What came of the car that a round chose. */
export function resultOf(
  { ride, offers, inputs }: Evidence,
  attempt: number,
  driverId: string,
): Round['result'] {
  const events = offers.map(({ message }) => message);
  if (winningOffers(events, ride.driverId)?.first.offer.attempt === attempt && driverId === ride.driverId)
    return 'assigned';
  const isOwn = (about: { attempt: number; driverId: string | null }): boolean =>
    about.attempt === attempt && about.driverId === driverId;
  const status = events.findLast(({ offer }) => isOwn(offer))?.offer.status;
  if (status) return status === 'accepted' ? 'released' : status === 'offered' ? 'open' : status;
  return inputs.some(({ message }) => message.type === 'OfferFailed' && isOwn(message))
    ? 'refused'
    : 'unused';
}
