import { maxIdLength } from '../../api/auth/tokens.js';
import type { Random } from '../../replay/simulator/random.js';

/** Code points of one, two, three and four bytes, without controls and surrogates, which the API refuses. */
const ranges = [
  [0x20, 0x7e],
  [0xa0, 0x7ff],
  [0x800, 0xd7ff],
  [0xe000, 0xffff],
  [0x10000, 0x10ffff],
] as const;

function character(random: Random) {
  const [first, last] = ranges[random.below(ranges.length)] ?? ranges[0];
  return String.fromCodePoint(first + random.below(last - first + 1));
}

/** Up to the longest that an id may be, less room for one more character. */
export function unicodeStem(random: Random) {
  const length = random.below(maxIdLength - 3);
  let stem = '';
  while (stem.length < length) stem += character(random);
  return stem;
}

/** They differ only in their last character, so that anything which cuts them short mixes them up. */
export function unicodeIds(random: Random, count: number) {
  const stem = unicodeStem(random);
  const ids = new Set<string>();
  while (ids.size < count) ids.add(stem + character(random));
  return [...ids];
}
