import { h, setText } from '../dom.js';
import { chartSpanMs, type TrendPoint } from '../model/trends.js';
import { durationText } from '../words/format.js';

export interface ChartOptions {
  readonly title: string;
  /** Says what is measured. */
  readonly note: string;
  /** Picks the colour. */
  readonly tone: string;
  readonly format: (value: number) => string;
  /** The top of the scale, which starts at 0. By default it is a little over the highest value. */
  readonly ceiling?: number;
}

const height = 40;
const width = 300;
/** A series whose last sample is older has no present value. */
const staleAfterMs = 10_000;

function svg(tag: string, attributes: Record<string, string>): SVGElement {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** The stretches between which nothing was measured, and so nothing is drawn. */
function runsOf(samples: readonly TrendPoint[]): TrendPoint[][] {
  const runs: TrendPoint[][] = [];
  for (const sample of samples) {
    const run = runs.at(-1);
    if (run && sample.atMs - (run.at(-1)?.atMs ?? 0) <= staleAfterMs) run.push(sample);
    else runs.push([sample]);
  }
  return runs;
}

/** A figure as it is now, over a line of how it got there. */
export class Chart {
  readonly element: HTMLElement;
  private readonly now = h('strong', {}, '–');
  private readonly range = h('span', { class: 'hint range' });
  private readonly area = svg('path', { class: 'area' });
  private readonly line = svg('path', { class: 'line' });

  constructor(private readonly options: ChartOptions) {
    const plot = svg('svg', {
      viewBox: `0 0 ${width} ${height}`,
      preserveAspectRatio: 'none',
      'aria-hidden': 'true',
    });
    plot.append(this.area, this.line);
    const caption = h('figcaption', {}, options.title);
    this.element = h(
      'figure',
      { class: options.tone, title: options.note },
      caption,
      this.now,
      this.range,
      plot,
    );
  }

  draw(samples: readonly TrendPoint[], nowMs: number): void {
    const { format, ceiling } = this.options;
    const values = samples.map(({ value }) => value);
    const top = ceiling ?? Math.max(1, ...values) * 1.15;
    const spanMs = Math.min(chartSpanMs, Math.max(staleAfterMs, nowMs - (samples[0]?.atMs ?? nowMs)));
    const x = ({ atMs }: TrendPoint): string => (width * (1 - (nowMs - atMs) / spanMs)).toFixed(1);
    const y = ({ value }: TrendPoint): string => (height - ((height - 2) * value) / top).toFixed(1);
    const trace = (run: TrendPoint[]): string => run.map((sample) => `${x(sample)} ${y(sample)}`).join('L');
    const under = (run: TrendPoint[]): string => `M${trace(run)}V${height}H${x(run[0] as TrendPoint)}Z`;
    const runs = runsOf(samples);
    this.line.setAttribute('d', runs.map((run) => `M${trace(run)}`).join(''));
    this.area.setAttribute('d', runs.map(under).join(''));
    const last = samples.at(-1);
    setText(this.now, last && nowMs - last.atMs <= staleAfterMs ? format(last.value) : '–');
    const span = durationText(spanMs < 60_000 ? spanMs / 1000 : Math.round(spanMs / 60_000) * 60);
    const extremes = new Set([Math.min(...values), Math.max(...values)].map(format));
    setText(
      this.range,
      last ? `last ${span}\n${extremes.size > 1 ? [...extremes].join(' to ') : 'steady'}` : '',
    );
  }
}
