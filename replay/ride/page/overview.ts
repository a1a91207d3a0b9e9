import { cellBoundary } from '../../../geo/cells.js';
import type { Point } from '../../../geo/distance.js';
import type { JudgedFix } from '../../driver/track.js';
import type { SurgeReading } from '../../surge.js';
import { counted, duration, timeOfDay } from '../../text.js';
import type { Phase, RideStory, Round } from '../story.js';
import { mapOf } from './map.js';
import { markup, type Markup } from './markup.js';

const maxSurgeBars = 60;
const surgeLabelWidth = 26;

const key = (mark: string, label: string): Markup => markup`<span><i class="${mark}"></i>${label}</span>`;

export const carLegend = markup`<p class="legend">${[
  key('dot chosen', 'chosen'),
  key('dot costlier', 'costlier or too far'),
  key('dot rival', 'went to another ride'),
  key('dot blocked', 'barred, stale or unsuitable'),
  key('dot away', 'busy or offline'),
]}</p>`;

export function phaseBar(phases: readonly Phase[]): Markup | null {
  // Days of waiting for a booking would squeeze out all that happened.
  const shown = phases.filter(({ name, ms }) => name !== 'booked' && ms > 0);
  const tone = ({ name }: Phase): string => name.split(' ')[0] ?? '';
  if (shown.length === 0) return null;
  return markup`<div class="phases">${shown.map((phase) => markup`<i class="${tone(phase)}" style="flex:${phase.ms}"></i>`)}</div>
<p class="legend">${shown.map((phase) => markup`<span><i class="dot ${tone(phase)}"></i>${phase.name} <b>${duration(phase.ms)}</b></span>`)}</p>`;
}

export function overviewMap(
  { ride, track, surge }: RideStory,
  pickup: Point,
  deciding: Round | undefined,
): Markup {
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
  const fit = [...filtered(track), ...inView, ...(dropoff ? [dropoff] : [])];
  const keys = [
    track.length > 0 && [
      key('dash driving', 'to the pickup'),
      key('dash riding', 'with the rider'),
      key('dash away', 'raw GPS'),
    ],
    surging && key('dash searching', 'surge cell'),
  ];
  return markup`<section class="card"><h2>Map${deciding && `, with the cars of round ${deciding.number}`}</h2>
${mapOf({ label: 'The ride and the cars near its pickup', width: 440, height: 440, pickup, dropoff, fit, cars, paths })}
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
