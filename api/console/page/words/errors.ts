import { type ErrorCode, HailstreamError } from '../../../client/index.js';
import { capitalised, fieldNames, nameIn, rideStatusNames } from './names.js';

const noAnswer = 'The server cannot be reached.';
const tooBusy = 'The server is too busy. Try again in a moment.';

const explanations: Partial<Record<ErrorCode, string>> = {
  unreachable: noAnswer,
  'unexpected-answer': noAnswer,
  'outcome-unknown': 'The server did not answer in time.',
  internal: 'The server failed. Its log has the cause.',
  overloaded: tooBusy,
  'rate-limited': tooBusy,
  unauthenticated: 'The token has expired, or is not for this server.',
  suspended: 'The driver is suspended.',
  'offer-closed': 'That offer is no longer open.',
  'quote-expired': 'That price had expired. Check the new one, and try again.',
  'version-conflict': 'The ride has just changed. Look again, and confirm.',
  'outside-service-area': 'The pickup is outside the area that you serve.',
  'wrong-region': "The pickup belongs to another region. Use that region's console.",
  'ride-in-progress': 'The driver must first finish the ride in hand.',
};

/** The API names its fields and statuses as programs spell them. */
function reworded(detail: string): string {
  const text = detail
    .replace(/^(Query|Body): /, '')
    .replace('driverId names a driver who', 'that driver')
    .replace(
      /\b(in_progress|no_driver|no_show|scheduled)\b/g,
      (status) => `“${nameIn(rideStatusNames, status)}”`,
    )
    .replace(/,? \d{4}-\d\d-\d\dT[\d:.]+Z/g, '')
    .replace(/\b(dropoff|[a-z]+[A-Z]\w+)\b/g, (name) => {
      const words = nameIn(fieldNames, name);
      return words ? `the ${words}` : name;
    });
  return capitalised(text);
}

export function explain(error: unknown): string {
  if (error instanceof HailstreamError) return explanations[error.code] ?? reworded(error.message);
  return error instanceof Error ? error.message : String(error);
}
