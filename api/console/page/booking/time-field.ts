import { fill, h, setText } from '../dom.js';
import { field } from '../forms/controls.js';
import { serverNowMs } from '../model/clock.js';
import { fieldTime, momentsOf, shortTimeText } from '../words/times.js';

/** A pickup time, on the clock of the pickup's market. */
export class TimeField {
  readonly elements: HTMLElement[];
  private readonly input = h('input', { type: 'datetime-local', max: '9999-12-31T23:59' });
  private readonly label = h('span');
  private readonly which = h('select');
  private readonly whichField = field('The clocks go back, so that time comes twice', this.which);
  /** What the ride has, which may be past or have seconds, and stands while the field is left alone. */
  private given: string | null = null;

  constructor(private readonly timeZone: () => string) {
    this.elements = [field(this.label, this.input), this.whichField];
  }

  show(pickupAt: string | null): void {
    this.given = pickupAt;
    this.input.value = pickupAt === null ? '' : fieldTime(pickupAt, this.timeZone());
    this.draw();
    if (pickupAt !== null) this.which.value = String(toTheMinute(pickupAt));
  }

  draw(): void {
    const timeZone = this.timeZone();
    const moments = momentsOf(this.input.value, timeZone);
    setText(this.label, `When, on the clock in ${timeZone} (empty for now)`);
    this.whichField.hidden = moments.length < 2;
    if (String(moments) === String(Array.from(this.which.options, ({ value }) => value))) return;
    const names = moments.map(
      (atMs, at) => `The ${at === 0 ? 'first' : 'second'}: ${shortTimeText(atMs, timeZone)}`,
    );
    fill(this.which, ...moments.map((value, at) => h('option', { value }, names[at] ?? '')));
  }

  /** The API would take a past time as now, and so send a car for a mistyped date. */
  read(): string | null {
    if (this.input.validity.badInput) throw new Error('The pickup time is not whole.');
    if (this.input.value === '') return null;
    this.draw();
    if (this.which.value === '') throw new Error('The clocks skip that time. Choose another.');
    const atMs = Number(this.which.value);
    if (this.given !== null && atMs === toTheMinute(this.given)) return this.given;
    if (atMs < serverNowMs() - 60_000) throw new Error('The pickup time has passed. Leave it empty for now.');
    return new Date(atMs).toISOString();
  }
}

function toTheMinute(at: string): number {
  return Math.floor(Date.parse(at) / 60_000) * 60_000;
}
