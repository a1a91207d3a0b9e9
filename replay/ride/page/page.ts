import { money } from '../../../schemas/money.js';
import { counted, duration, placeText, timeOfDay } from '../../text.js';
import { abridged } from '../abridge.js';
import type { RideStory, StoryEntry } from '../story.js';
import { chooserLabels, skippedRoundsText } from '../wording.js';
import { markup, type Markup } from './markup.js';
import { carLegend, overviewMap, phaseBar, surgeChart } from './overview.js';
import { roundSection } from './rounds.js';
import { style } from './style.js';

/** Each takes about 15 kB. Beyond this, only the rounds that the timeline names are drawn. */
const maxRoundsDrawn = 60;
const shownGapMs = 1000;
const longGapMs = 30_000;

const statusTones: Record<string, string> = {
  completed: 'chosen',
  cancelled: 'blocked',
  no_driver: 'blocked',
  no_show: 'blocked',
};

function entryItem(entry: StoryEntry | number, { rounds }: RideStory): Markup {
  if (typeof entry === 'number')
    return markup`<li class="gap"><span>${skippedRoundsText(entry, rounds)}</span></li>`;
  const { at, gapMs, by, kind, text, round, record } = entry;
  const gap =
    gapMs >= shownGapMs &&
    markup`<li class="gap${gapMs >= longGapMs && ' long'}"><span>${duration(gapMs)}</span></li>`;
  const told = round === null ? text : markup`<a href="#round-${round}">${text}</a>`;
  const tone = ['rides', 'drivers', 'cells'].includes(by) ? by : '';
  return markup`${gap}<li><time title="${record ?? at}">${timeOfDay(at)}</time><span class="by"><i class="dot ${tone}"></i>${by}</span>
<span class="text${kind.startsWith('ride.') && ' milestone'}">${told}</span></li>`;
}

function facts({ ride, waitMs, assignment }: RideStory): Markup {
  const { riderId, driverId, price, fare, currency, surgeMultiplier, vehicleClass, seats, features } = ride;
  const pairs = {
    Wait: waitMs === null ? '' : duration(waitMs),
    Rider: riderId,
    Driver: driverId,
    'Chosen by': assignment && chooserLabels[assignment.by],
    Price: price === null ? '' : money(price, currency),
    Fare: fare === null || fare === price ? '' : money(fare, currency),
    Surge: surgeMultiplier > 1 ? `${surgeMultiplier}×` : 'none',
    Needs: [vehicleClass ?? 'any class', counted(seats, 'seat'), ...features].join(', '),
    Market: ride.marketId,
    Pickup: placeText(ride.pickup),
  };
  return markup`<dl>${Object.entries(pairs).map(([name, value]) => value && markup`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

/** One file, with no script and nothing to fetch, so that it can be attached to a ticket and opened anywhere. */
export function ridePage(story: RideStory): string {
  const { ride, summary, assignment, rounds, notes } = story;
  const { pickup } = ride;
  const entries = abridged(story);
  const named = new Set(entries.map((entry) => (typeof entry === 'number' ? null : entry.round)));
  const drawn = rounds.length <= maxRoundsDrawn ? rounds : rounds.filter(({ number }) => named.has(number));
  const deciding = assignment ? rounds.find(({ number }) => number === assignment.round) : rounds.at(-1);
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Ride ${ride.id}</title><style>${style}</style></head>
<body><header><p class="muted">Hailstream replay · requested on ${ride.requestedAt.slice(0, 10)} · times in UTC</p>
<h1>Ride ${ride.id} <span class="status ${statusTones[ride.status] ?? 'costlier'}">${ride.status.replace('_', ' ')}</span></h1></header>
<main><section class="card">${summary.map((sentence) => markup`<p class="lead">${sentence}</p>`)}${phaseBar(story)}${facts(story)}</section>
${notes.length > 0 && markup`<section class="card note">${notes.map((note) => markup`<p>${note}</p>`)}</section>`}
<div class="pair"><section class="card"><h2>Timeline</h2><ol class="story">${entries.map((entry) => entryItem(entry, story))}</ol></section>
<div>${pickup && overviewMap(story, pickup, deciding)}${surgeChart(story.surge)}</div></div>
${
  pickup &&
  drawn.length > 0 &&
  markup`<h2>Matching rounds, run again${drawn.length < rounds.length && ` (${drawn.length} of ${rounds.length})`}</h2>
${drawn.map((round) => roundSection(round, round === deciding))}${carLegend}`
}</main>
<footer>A car's cost is its pickup time, plus the risk that it declines, less a credit for time spent idle. This page holds people's ids and places: share it with care.</footer>
</body></html>
`.source;
}
