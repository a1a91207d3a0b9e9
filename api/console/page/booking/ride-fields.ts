import type { Point, RideRequest, Settings } from '../../../client/index.js';
import { button, h } from '../dom.js';
import { parsePoint } from '../format.js';
import { field } from './parts.js';

export type End = 'pickup' | 'dropoff';

const text = { autocomplete: 'off', spellcheck: 'false' };

function pointIn({ value }: HTMLInputElement, name: string): Point {
  const point = parsePoint(value);
  if (!point) throw new Error(`${name} must be a latitude and a longitude, such as 40.758, -73.9855.`);
  return point;
}

/** The API would take a past time as now, and so send a car for a mistyped date. */
function timeIn({ value }: HTMLInputElement): Date {
  const time = new Date(value);
  if (time.getTime() < Date.now() - 60_000)
    throw new Error('The pickup time has passed. Leave it empty for now.');
  if (time.getHours() !== Number(value.slice(-5, -3)))
    throw new Error('The clocks skip that time. Choose another.');
  return time;
}

/** The controls of a booking, and the request that they spell. */
export class BookingFields {
  readonly rider = h('input', { ...text, required: true, maxlength: 128, placeholder: 'An id, not a name' });
  readonly pickup = h('input', { ...text, required: true, placeholder: 'Click the map, or lat, lng' });
  readonly dropoff = h('input', { ...text, placeholder: 'Empty for the meter' });
  private readonly time = h('input', { type: 'datetime-local' });
  private readonly seats = h('input', { type: 'number', required: true, min: 1, max: 100, value: 1 });
  private readonly vehicleClass = h('select', {}, h('option', { value: '' }, 'Any'));
  private readonly features = h('input', { ...text, placeholder: 'wheelchair, pets' });

  constructor({ tariffs, markets }: Settings) {
    const classes = [tariffs, ...markets.map((market) => market.tariffs ?? {})].flatMap(Object.keys);
    this.vehicleClass.append(...[...new Set(classes)].map((value) => h('option', { value }, value)));
  }

  elements(onMap: (end: End) => void): HTMLElement[] {
    const place = (end: End, name: string): HTMLElement => {
      const toMap = button('Map', { 'aria-label': `${name} on the map` }, () => onMap(end));
      return h('div', { class: 'place' }, field(name, this[end]), toMap);
    };
    const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    return [
      field('Rider', this.rider),
      place('pickup', 'Pickup'),
      place('dropoff', 'Drop-off'),
      field(`When, in ${timeZone} (empty for now)`, this.time),
      h('div', { class: 'pair' }, field('Class', this.vehicleClass), field('Seats', this.seats)),
      field('Features', this.features),
    ];
  }

  /** Throws an error that names the field. */
  request(): RideRequest {
    return {
      pickup: pointIn(this.pickup, 'Pickup'),
      dropoff: this.dropoff.value.trim() === '' ? null : pointIn(this.dropoff, 'Drop-off'),
      pickupAt: this.time.value === '' ? null : timeIn(this.time),
      vehicleClass: this.vehicleClass.value || null,
      seats: Number(this.seats.value) || 1,
      features: this.features.value.split(',').flatMap((feature) => feature.trim() || []),
    };
  }
}
