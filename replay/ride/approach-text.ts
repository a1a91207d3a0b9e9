import { distance, duration, timeOfDay } from '../text.js';
import { atPickupMeters } from './approach.js';
import type { Approach, Arrival, Phase, Stretch } from './story.js';

export interface WaitPart extends Omit<Phase, 'name'> {
  readonly name: Phase['name'] | 'standing' | 'with no position';
}

const stretchNames: Record<Stretch['kind'], WaitPart['name']> = {
  driving: 'driving to pickup',
  standing: 'standing',
  silent: 'with no position',
};

/** Anything shorter may be a red light or an underpass. */
const notableMs = 120_000;

export const isNotable = ({ kind, ms }: Stretch): boolean => kind !== 'driving' && ms >= notableMs;

/** The phases, with what the car did in place of the time that it was on its way. */
export function waitParts(phases: readonly Phase[], approaches: readonly Approach[]): WaitPart[] {
  const stretches = approaches.flatMap((approach) => approach.stretches);
  return phases.flatMap((phase): WaitPart[] => {
    const fromMs = Date.parse(phase.from);
    const parts = stretches.flatMap(({ kind, from, ms }) => {
      const startMs = Date.parse(from);
      const sharedMs = Math.min(startMs + ms, fromMs + phase.ms) - Math.max(startMs, fromMs);
      const part = { name: stretchNames[kind], from: startMs < fromMs ? phase.from : from, ms: sharedMs };
      return sharedMs > 0 ? part : [];
    });
    const restMs = parts.reduce((rest, { ms }) => rest - ms, phase.ms);
    return restMs > 0 ? [...parts, { ...phase, ms: restMs }] : parts;
  });
}

export const totalMs = (parts: readonly WaitPart[], name: WaitPart['name']): number =>
  parts.reduce((sum, part) => sum + (part.name === name ? part.ms : 0), 0);

export function stretchText(driverId: string, { kind, from, ms, pickupMeters }: Stretch): string {
  const when = `for ${duration(ms)} from ${timeOfDay(from).slice(0, 8)}`;
  if (kind === 'silent') return `${driverId} sent no usable position ${when}.`;
  return `${driverId} stood ${when}${pickupMeters === null ? '' : `, ${distance(pickupMeters)} from the pickup`}.`;
}

export function arrivalText(driverId: string, arrival: Arrival): string {
  const { verdict, pickupMeters, positionAgeMs, reachedAfterMs } = arrival;
  const reported = `The arrival was reported with ${driverId}`;
  if (pickupMeters === null) return `${reported} at no known position.`;
  const where = `${distance(pickupMeters)} from the pickup`;
  if (verdict === 'unknown')
    return `${reported} at no known position: ${duration(positionAgeMs ?? 0)} before, it was ${where}.`;
  if (verdict === 'at-pickup') return `${reported} ${where}.`;
  const near = `within ${distance(atPickupMeters)}`;
  const sequel =
    reachedAfterMs === null
      ? `It was not seen ${near} while the rider waited.`
      : `It took another ${duration(reachedAfterMs)} to come ${near}.`;
  return `${reported} ${where}. ${sequel}`;
}

/** The longest stop and silence, if they are long, and the arrival. */
export function approachSentences({ driverId, stretches, arrival }: Approach): string[] {
  const longestFirst = stretches.filter(isNotable).sort((a, b) => b.ms - a.ms);
  const longest = (['standing', 'silent'] as const).flatMap(
    (wanted) => longestFirst.find(({ kind }) => kind === wanted) ?? [],
  );
  return [
    ...longest.map((stretch) => stretchText(driverId, stretch)),
    ...(arrival ? [arrivalText(driverId, arrival)] : []),
  ];
}
