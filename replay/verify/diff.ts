export interface FieldDifference {
  /** Such as `ride.pickup.lat` or `items[3].car`. */
  readonly field: string;
  readonly recorded: unknown;
  readonly replayed: unknown;
}

const maxDifferences = 20;

const hasFields = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** The first few fields in which two plain values differ. With `sharedOnly`, one that either lacks is none. */
export function differences(recorded: unknown, replayed: unknown, sharedOnly = false): FieldDifference[] {
  const found: FieldDifference[] = [];
  function compare(a: unknown, b: unknown, field: string): void {
    if (found.length === maxDifferences || Object.is(a, b)) return;
    if (!hasFields(a) || !hasFields(b) || Array.isArray(a) !== Array.isArray(b)) {
      return void found.push({ field, recorded: a, replayed: b });
    }
    for (const name of new Set([...Object.keys(a), ...Object.keys(b)])) {
      if (sharedOnly && !Array.isArray(a) && !(name in a && name in b)) continue;
      compare(a[name], b[name], Array.isArray(a) ? `${field}[${name}]` : field ? `${field}.${name}` : name);
    }
  }
  compare(recorded, replayed, '');
  return found;
}
