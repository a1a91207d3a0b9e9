import { writeFile } from 'node:fs/promises';
import { driverGeoJson, driverLines } from '../../../replay/driver/driver-report.js';
import { explainDriver } from '../../../replay/driver/explain-driver.js';
import { explainRide } from '../../../replay/ride/explain-ride.js';
import { ridePage } from '../../../replay/ride/page/page.js';
import { storyLines } from '../../../replay/ride/story-text.js';
import { stateAt } from '../../../replay/state/state-at.js';
import { stateGeoJson, stateLines } from '../../../replay/state/state-report.js';
import { InputError } from '../../../schemas/input-error.js';
import { parseTime } from '../../config/time.js';
import { onLog, printJsonSafely, printLines, printReport, type ReportFlags, windowOf } from './common.js';

export interface StoryFlags extends ReportFlags {
  readonly full?: boolean;
  readonly geojson?: boolean;
  /** A file, or true for standard output. */
  readonly html?: string | true;
  readonly at?: string;
}

export async function ride(id: string, flags: StoryFlags): Promise<void> {
  const { html, json = false, full = false } = flags;
  if (html === true && json) throw new InputError('With --json, --html needs the name of a file.');
  const options = { ...windowOf(flags), withTrack: json || html !== undefined };
  const story = await onLog(flags, 'Replaying', (storage, onProgress) =>
    explainRide({ ...storage, ...options, onProgress }, id),
  );
  if (html === true) return printLines(ridePage(story).split('\n'));
  if (html !== undefined) {
    await writeFile(html, ridePage(story)).catch((error: Error) => {
      throw new InputError(`--html ${html} cannot be written: ${error.message}`);
    });
  }
  await printReport(flags, story, () =>
    html === undefined ? storyLines(story, full) : [...story.summary, ...story.notes, `Wrote ${html}.`],
  );
}

export async function driver(id: string, flags: StoryFlags): Promise<void> {
  const window = windowOf(flags);
  const story = await onLog(flags, 'Reading', (storage, onProgress) =>
    explainDriver({ ...storage, ...window, skipsMissedRides: flags.geojson, onProgress }, id),
  );
  if (flags.geojson) return printJsonSafely(driverGeoJson(story));
  await printReport(flags, story, () => driverLines(story, flags.full ?? false));
}

export async function state(flags: StoryFlags): Promise<void> {
  const atMs = parseTime(flags.at ?? '', '--at');
  const { fromMs = -Infinity, toMs = Infinity } = windowOf(flags);
  if (atMs < fromMs || atMs > toMs) throw new InputError('--at lies outside --from and --to.');
  const city = await onLog(flags, 'Replaying', (storage, onProgress) => stateAt(storage, atMs, onProgress));
  if (!flags.geojson) return printReport(flags, city, () => stateLines(city, flags.full ?? false));
  await printJsonSafely({ ...stateGeoJson(city), at: city.at, notes: city.notes });
}
