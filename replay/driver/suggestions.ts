// Where a car was sent, why, and what came of it. The grounds are those on the log, so nothing is run again.
import { distanceMeters, type Point } from '../../geo/distance.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { Balance, Grounds, SuggestionEvent } from '../../schemas/types.generated.js';
import { hasTopic, readKey, type Recording, type TimeWindow } from '../engine/recording.js';
import { counted, distance, duration, placeText } from '../text.js';

export interface SuggestionOutcome extends Pick<SuggestionEvent, 'status'> {
  readonly id: string;
  readonly suggestedAt: string;
  readonly target: Point;
  readonly grounds: Grounds;
  /** Null while it stands. */
  readonly endedAfterMs: number | null;
}

export async function suggestionsOf(
  recording: Recording,
  driverId: string,
  window: TimeWindow,
): Promise<SuggestionOutcome[]> {
  if (!(await hasTopic(recording, topics.suggestions))) return [];
  const outcomes = new Map<string, SuggestionOutcome>();
  for await (const { message } of readKey(recording, topics.suggestions, driverId, window)) {
    const { at, status, grounds } = message;
    const { id, target } = message.suggestion;
    const made = outcomes.get(id);
    if (grounds)
      outcomes.set(id, { id, suggestedAt: isoTime(at), target, grounds, status, endedAfterMs: null });
    else if (made) outcomes.set(id, { ...made, status, endedAfterMs: at - Date.parse(made.suggestedAt) });
  }
  return [...outcomes.values()];
}

function balanceText({ cars, wantedCars, expectedRides, knownRides }: Balance): string {
  const known = knownRides > 0 ? ` and ${knownRides} booked` : '';
  return `had ${counted(cars, 'car')} and wanted ${wantedCars.toFixed(1)}, with ${expectedRides.toFixed(1)} rides expected${known}`;
}

export function suggestionLines(suggestions: readonly SuggestionOutcome[]): string[] {
  const lines = suggestions.flatMap(({ suggestedAt, target, grounds, status, endedAfterMs }) => {
    const way = `${distance(distanceMeters(grounds.from, target))} and ${duration(1000 * grounds.seconds)} away`;
    const end = endedAfterMs === null ? 'open' : `${status} after ${duration(endedAfterMs)}`;
    return [
      `  ${suggestedAt}  to ${placeText(target)}, ${way}: ${end}.`,
      `    That district ${balanceText(grounds.destination)}. The car's own ${balanceText(grounds.origin)}.`,
    ];
  });
  return lines.length > 0 ? ['', 'Suggestions', ...lines] : [];
}
