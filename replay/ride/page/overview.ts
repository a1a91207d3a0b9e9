import { cellBoundary } from '../../../geo/cells.js';
import type { Point } from '../../../geo/distance.js';
import type { JudgedFix } from '../../driver/track.js';
import type { SurgeReading } from '../../surge.js';
import { counted, duration, timeOfDay } from '../../text.js';
import { isNotable, totalMs, type WaitPart, waitParts } from '../approach-text.js';
import type { RideStory, Round } from '../story.js';
import { chooserLabels } from '../wording.js';
import { mapOf, type Mark } from './map.js';
import { markup, type Markup } from './markup.js';

const maxSurgeBars = 60;
const surgeLabelWidth = 26;

const key = (mark: string, label: string): Markup => markup`<span><i class="${mark}"></i>${label}</span>`;

export const carLegend = markup`<p class="legend">${[
  key('dot chosen', 'got the job'),
  key('dot proposed', 'proposed only'),
  key('dot costlier', 'costlier or too far'),
  key('dot rival', 'went to another ride'),
  key('dot blocked', 'barred, stale or unsuitable'),
  key('dot away', 'busy or offline'),
]}</p>`;

const partTones: Record<WaitPart['name'], string> = {
  booked: 'booked',
  searching: 'searching',
  'driving to pickup': 'driving',
  standing: 'standing',
  'with no position': 'away',
  boarding: 'boarding',
  riding: 'riding',
};

export function phaseBar({ phases, approaches }: RideStory): Markup | null {
  // Days of waiting for a booking would squeeze out all that happened.
  const shown = waitParts(phases, approaches).filter(({ name }) => name !== 'booked');
  if (shown.length === 0) return null;
  const names = [...new Set(shown.map(({ name }) => name))];
  return markup`<div class="phases">${shown.map(({ name, ms }) => markup`<i class="${partTones[name]}" style="flex:${ms}" title="${name}, ${duration(ms)}"></i>`)}</div>
<p class="legend">${names.map((name) => markup`<span><i class="dot ${partTones[name]}"></i>${name} <b>${duration(totalMs(shown, name))}</b></span>`)}</p>`;
}

/** A driver whom no round chose, the long stops, and an arrival reported from afar. */
function marksOf({ assignment, approaches }: RideStory): Mark[] {
  const marks: Mark[] = [];
  if (assignment?.position && assignment.round === null) {
    const text = `${assignment.driverId.slice(0, 16)} (by ${chooserLabels[assignment.by]})`;
    marks.push({ ...assignment.position, tone: 'chosen', text });
  }
  for (const { stretches, arrival } of approaches) {
    for (const { place, ms } of stretches.filter(isNotable))
      if (place) marks.push({ ...place, tone: 'standing', text: `stood ${duration(ms)}` });
    if (arrival?.verdict === 'away' && arrival.position)
      marks.push({ ...arrival.position, tone: 'blocked', text: 'arrival reported' });
  }
  return marks;
}

export function overviewMap(story: RideStory, pickup: Point, deciding: Round | undefined): Markup {
  const { ride, track, surge } = story;
  const marks = marksOf(story);
  const filtered = (fixes: readonly JudgedFix[]): Point[] => fixes.flatMap((fix) => fix.filtered ?? []);
  const boarded = ride.startedAt === null ? -1 : track.findIndex(({ at }) => at >= (ride.startedAt ?? ''));
  const [approach, trip] = boarded < 0 ? [track, []] : [track.slice(0, boarded + 1), track.slice(boarded)];
  const surging = surge.find(({ multiplier }) => multiplier > 1);
  const cars = deciding?.cars ?? [];
  const inView = track.length > 0 ? cars.filter(({ outcome }) => outcome === 'chosen') : cars;
  const paths = [
    { kind: 'cell', points: surging ? cellBoundary(surging.cell) : [] },
    { kind: 'raw', points: track.filter(({ verdict }) => verdict !== 'invalid').map(({ raw }) => raw) },
    { kind: 'approach', points: filtered(approach) },
    { kind: 'trip', points: filtered(trip) },
  ] as const;
  const { dropoff } = ride;
  const fit = [...filtered(track), ...inView, ...marks, ...(dropoff ? [dropoff] : [])];
  const keys = [
    track.length > 0 && [
      key('dash driving', 'to the pickup'),
      key('dash riding', 'with the rider'),
      key('dash away', 'raw GPS'),
    ],
    surging && key('dash searching', 'surge cell'),
  ];
  return markup`<section class="card"><h2>Map${deciding && `, with the cars of round ${deciding.number}`}</h2>
${mapOf({ label: 'The ride and the cars near its pickup', width: 440, height: 440, pickup, dropoff, fit, round: deciding, marks, paths })}
<p class="legend">${keys}</p>${deciding && carLegend}</section>`;
}

export function surgeChart(all: readonly SurgeReading[]): Markup | null {
  const readings = all.slice(0, maxSurgeBars);
  const highest = Math.max(...readings.map(({ multiplier }) => multiplier));
  if (highest <= 1) return null;
  const step = 440 / Math.max(readings.length, 12);
  const barsPerLabel = Math.ceil(surgeLabelWidth / step);
  const bars = readings.map(({ at, multiplier, demand, supply }, index) => {
    const height = (64 * multiplier) / highest;
    const title = `${timeOfDay(at)}: ${multiplier}×, ${counted(demand, 'request')} for ${counted(supply, 'car')}`;
    // Where bars are narrow, one label stands over a few, and gives the tallest.
    const isLabelled = index % barsPerLabel === 0 && index + barsPerLabel <= readings.length;
    const tallest = Math.max(...readings.slice(index, index + barsPerLabel).map((each) => each.multiplier));
    return markup`<rect class="${multiplier > 1 ? '' : 'calm'}" x="${index * step}" y="${80 - height}" width="${step - 3}" height="${height}" rx="2"><title>${title}</title></rect>
${isLabelled && markup`<text class="hint" x="${index * step}" y="${76 - (64 * tallest) / highest}">${tallest}</text>`}`;
  });
  const timeOf = (reading: SurgeReading | undefined): string => timeOfDay(reading?.at ?? '').slice(0, 8);
  return markup`<section class="card"><h2>Surge at the pickup</h2><svg class="surge" viewBox="0 0 440 82" role="img" aria-label="The surge multiplier over time">${bars}</svg>
<p class="legend">One bar for each reading, from ${timeOf(readings[0])} to ${timeOf(readings.at(-1))}. The highest is ${highest}×.</p></section>`;
}
