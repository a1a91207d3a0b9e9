// The charts above the map and the legend below it.
import type { Bounds, DriverStatus } from '../../../client/index.js';
import { fill, find, h, setText } from '../dom.js';
import { carStatusNames, durationText } from '../format.js';
import { contains } from '../model/bounds.js';
import type { LiveCity } from '../model/live-city.js';
import {
  chartSpanMs,
  meanWindowMs,
  movingMean,
  type TrendPoint,
  servedOutcomes,
  waits,
} from '../model/trends.js';
import { isConnected, report } from '../notices.js';
import { poll } from '../timing.js';
import { Chart } from './chart.js';
import type { Host } from './parts.js';

const maxRidesCharted = 5000;
/** A ride that was picked up at the chart's start was requested some time before it. */
const lookBackMs = chartSpanMs + meanWindowMs + 30 * 60_000;
const sampleEveryMs = 2000;

const countText = (count: number): string => count.toLocaleString();

/** Gives the function that counts again. */
export function showLegend(city: LiveCity, view: () => Bounds): () => void {
  const names = {
    ...carStatusNames,
    searching: 'Searching',
    waiting: 'Awaiting car',
    suggested: 'Advised to move',
    next: 'Next ride',
  };
  const entries = Object.entries(names).map(([key, name]) => ({ key, name, count: h('b', {}, '0') }));
  const items = entries.map(({ key, name, count }) =>
    h('li', { class: key, hidden: key === 'suggested' || key === 'next' }, `${name} `, count),
  );
  fill(find('#legend'), ...items, h('li', { class: 'surge' }, 'Surge'));
  return () => {
    const riders = [...city.waiting.values()].filter(({ pickup }) => contains(view(), pickup));
    const searching = riders.filter(({ status }) => status === 'searching').length;
    const intentions = city.intentions.filter(({ from }) => contains(view(), from));
    const next = intentions.filter(({ kind }) => kind === 'next').length;
    const plans = { next, suggested: intentions.length - next };
    const counts = { ...city.fleet.count(view()), ...plans, searching, waiting: riders.length - searching };
    for (const { key, count } of entries) setText(count, countText(counts[key as DriverStatus]));
    // A firm that does not look ahead has no use for these two.
    for (const [key, count] of Object.entries(plans)) if (count > 0) find(`#legend .${key}`).hidden = false;
  };
}

export function showTrends({ desk, rides }: Host, city: LiveCity, view: () => Bounds): void {
  const served = new Chart({
    title: 'Served',
    note: 'The share of searches that found a driver, in the whole fleet, over 5 minutes.',
    tone: 'busy',
    format: (share) => `${Math.floor(100 * share)}%`,
    ceiling: 1,
  });
  const wait = new Chart({
    title: 'Mean wait',
    note: "From the request to the car's arrival, in the whole fleet, over 5 minutes.",
    tone: 'offered',
    format: durationText,
  });
  const free = new Chart({
    title: 'Free cars in view',
    note: 'In the part of the map that was in view at the time.',
    tone: 'available',
    format: countText,
  });
  fill(find('#trends'), served.element, wait.element, free.element);
  let freeCars: TrendPoint[] = [];

  function draw(): void {
    if (!isConnected(desk)) return;
    const nowMs = Date.now();
    const all = rides.all();
    freeCars = freeCars.filter(({ atMs }) => atMs >= nowMs - chartSpanMs);
    freeCars.push({ atMs: nowMs, value: city.fleet.count(view()).available });
    served.draw(movingMean(servedOutcomes(all), nowMs), nowMs);
    wait.draw(movingMean(waits(all), nowMs), nowMs);
    free.draw(freeCars, nowMs);
  }

  async function read(): Promise<void> {
    if (isConnected(desk)) await rides.load({ from: new Date(Date.now() - lookBackMs) }, maxRidesCharted);
  }

  const reading = poll(20_000, read, report);
  desk.on('connection', reading.now);
  setInterval(draw, sampleEveryMs);
}
