// A turn orders a rank's queue. It is a decimal fraction's digits, so there is room between any two.
import type { Ticket } from './types.generated.js';

const timeDigits = 14;
const tieDigits = 9;
/** Each move into the same gap makes a turn about a third of a digit longer. */
export const maxTurnLength = 1000;

/** `lot` is hexadecimal, and orders the cars that join in one millisecond. */
export function turnAt(timeMs: number, lot: string): string {
  const tie = parseInt(lot.slice(0, 12), 16) % 10 ** tieDigits;
  return String(timeMs).padStart(timeDigits, '0') + String(tie).padStart(tieDigits, '0');
}

/**
 * Either may be missing, at an end of the queue. `lot`, from 0 to 999, keeps apart two cars that are moved to
 * one gap at once.
 */
export function turnBetween(ahead: string | undefined, behind: string | undefined, lot: number): string {
  for (let digits = Math.max(ahead?.length ?? 0, behind?.length ?? 0); ; digits++) {
    const [low, high] = [ahead, behind].map((turn) =>
      turn === undefined ? undefined : BigInt(turn.padEnd(digits, '0')),
    );
    const from = low ?? (high ?? 0n) - 4000n;
    const gap = high === undefined || high === low ? 4000n : high - from;
    if (gap >= 4000n) return String(from + gap / 2n + BigInt(lot)).padStart(digits, '0');
  }
}

export interface InQueue {
  readonly id: string;
  readonly turn: Ticket['turn'];
}

export function byTurn(a: InQueue, b: InQueue): number {
  const [first, second] = a.turn === b.turn ? [a.id, b.id] : [a.turn, b.turn];
  return first < second ? -1 : Number(first > second);
}
