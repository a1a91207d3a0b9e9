// The charts above the map and the legend below it.
import type { Bounds, DriverStatus } from '../../../client/index.js';
import { isConnected, keepReading } from '../connection.js';
import { fill, find, h, setText } from '../dom.js';
import type { Host } from '../host.js';
import { contains } from '../model/bounds.js';
import { serverNowMs } from '../model/clock.js';
import type { LiveCity } from '../model/live-city.js';
import {
  chartSpanMs,
  meanWindowMs,
  movingMean,
  type TrendPoint,
  servedOutcomes,
  waits,
} from '../model/trends.js';
import { durationText, shareText } from '../words/format.js';
import { carStatusNames } from '../words/names.js';
import { Chart } from './chart.js';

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
    silent: 'Silent',
  };
  const entries = Object.entries(names).map(([key, name]) => ({ key, name, count: h('b', {}, '0') }));
  const items = entries.map(({ key, name, count }) =>
    h('li', { class: key, hidden: ['suggested', 'next', 'silent'].includes(key) }, `${name} `, count),
  );
  fill(find('#legend'), ...items, h('li', { class: 'surge' }, 'Surge'));
  return () => {
    const riders = [...city.waiting.values()].filter(({ pickup }) => contains(view(), pickup));
    const searching = riders.filter(({ status }) => status === 'searching').length;
    const intentions = city.intentions.filter(({ from }) => contains(view(), from));
    const next = intentions.filter(({ kind }) => kind === 'next').length;
    const silent = city.fleet.oldCars.filter(({ position }) => contains(view(), position)).length;
    const rare = { next, suggested: intentions.length - next, silent };
    const counts = { ...city.fleet.count(view()), ...rare, searching, waiting: riders.length - searching };
    for (const { key, count } of entries) setText(count, countText(counts[key as DriverStatus]));
    // Many firms never have one of these.
    for (const [key, count] of Object.entries(rare)) if (count > 0) find(`#legend .${key}`).hidden = false;
  };
}

export function showTrends({ desk, rides }: Host, city: LiveCity, view: () => Bounds): void {
  const served = new Chart({
    title: 'Served',
    note: 'The share of searches that found a driver, in the whole fleet, over 5 minutes.',
    tone: 'busy',
    format: shareText,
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
    const nowMs = serverNowMs();
    const all = rides.all();
    freeCars = freeCars.filter(({ atMs }) => atMs >= nowMs - chartSpanMs);
    freeCars.push({ atMs: nowMs, value: city.fleet.count(view()).available });
    served.draw(movingMean(servedOutcomes(all), nowMs), nowMs);
    wait.draw(movingMean(waits(all), nowMs), nowMs);
    free.draw(freeCars, nowMs);
  }

  keepReading(desk, 20_000, () =>
    rides.load({ from: new Date(serverNowMs() - lookBackMs) }, maxRidesCharted),
  );
  setInterval(draw, sampleEveryMs);
}
