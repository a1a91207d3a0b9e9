import fc from 'fast-check';
import { expect, test } from 'vitest';
import { turnAt, turnBetween } from './turns.js';

test('a car can be moved to any place, again and again, and one that joins later still comes last', () => {
  const nowMs = Date.UTC(2026, 0, 5);
  const moves = fc.array(fc.tuple(fc.oneof(fc.constant(1), fc.nat(4)), fc.nat(999)), {
    maxLength: 300,
    size: 'max',
  });
  const property = fc.property(moves, (moves) => {
    const queue = ['1', '2', '3', '4', '5'].map((lot) => turnAt(nowMs, lot));
    for (const [ahead, lot] of moves) {
      queue.pop();
      queue.splice(ahead, 0, turnBetween(queue[ahead - 1], queue[ahead], lot));
      expect([...new Set(queue)].sort()).toEqual(queue);
    }
    expect(queue.every((turn) => turn < turnAt(nowMs + 1, '0'))).toBe(true);
  });
  fc.assert(property, { seed: 15, numRuns: 50 });
});
