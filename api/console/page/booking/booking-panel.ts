import { money } from '../../../../schemas/money.js';
import { type Estimate, hasCode, newIdempotencyKey, type RideRequest } from '../../../client/index.js';
import { fill, h, messageOf, onSubmit } from '../dom.js';
import { dateText, distanceText, durationText, parsePoint, pointText } from '../format.js';
import type { PointerTarget } from '../map/pointing.js';
import { notify } from '../notices.js';
import { coalesced } from '../timing.js';
import { BookingFields, type End } from './booking-fields.js';
import { type Host, type Panel, panelHeading, problemLine } from './parts.js';

function summaryOf(estimate: Estimate, { pickupAt }: RideRequest): [string, string] {
  const { price, currency, surgeMultiplier, etaSeconds, tripMeters, tripSeconds } = estimate;
  const trip = `${distanceText(tripMeters)}, ${durationText(tripSeconds)}.`;
  const surge = surgeMultiplier > 1 ? `, at ${surgeMultiplier}× surge` : '';
  if (pickupAt) return [money(price, currency) + surge, `${trip} For ${dateText(pickupAt)}.`];
  const car = etaSeconds === null ? 'No free car is near.' : `A car is ${durationText(etaSeconds)} away.`;
  return [money(price, currency) + surge, `${trip} ${car}`];
}

export class BookingPanel implements Panel {
  readonly element: HTMLElement;
  readonly first: HTMLElement;
  private readonly fields: BookingFields;
  private readonly summary = h('p', { class: 'summary', role: 'status' });
  private readonly priceSoon = coalesced(300, () => void this.price());
  /** The end of the trip that the next click on the map sets. */
  private end: End = 'pickup';
  private quoted: { readonly trip: string; readonly quote: string } | null = null;
  /** Kept while the form is unchanged, so that pressing again after a failure cannot book a second ride. */
  private attempt: {
    readonly form: string;
    readonly quote?: string;
    readonly idempotencyKey: string;
  } | null = null;
  private pricings = 0;

  constructor(private readonly host: Host) {
    const fields = (this.fields = new BookingFields(host.settings));
    const problem = problemLine();
    const send = h('button', { class: 'primary' }, 'Book');
    const controls = fields.elements((end) => {
      this.aimAt(end);
      host.focusMap();
    });
    const form = h('form', { class: 'body' }, ...controls, this.summary, problem, send);
    this.element = h(
      'div',
      { class: 'panel' },
      panelHeading(h('h2', { id: 'side-title' }, 'Book a ride'), host),
      form,
    );
    this.first = fields.rider;
    for (const end of ['pickup', 'dropoff'] as const)
      fields[end].addEventListener('focus', () => this.aimAt(fields.pickup.value === '' ? 'pickup' : end));
    form.addEventListener('input', ({ target }) => target === fields.rider || this.tripChanged());
    onSubmit(form, problem, () => this.book());
    this.aimAt('pickup');
  }

  takePoint({ point }: PointerTarget): boolean {
    this.fields[this.end].value = pointText(point);
    this.aimAt('dropoff');
    this.tripChanged();
    return true;
  }

  dispose(): void {
    this.pricings++;
  }

  private aimAt(end: End): void {
    this.end = end;
    this.host.hint(`Click to set the ${end === 'pickup' ? 'pickup' : 'drop-off'}`);
  }

  private tripChanged(): void {
    const { pickup, dropoff } = this.fields;
    this.host.highlight({
      pickup: parsePoint(pickup.value),
      dropoff: parsePoint(dropoff.value),
      driverId: null,
    });
    this.pricings++;
    fill(this.summary);
    this.priceSoon();
  }

  private async price(): Promise<void> {
    const pricing = ++this.pricings;
    const say = (headline: string, detail: string): void => {
      if (pricing === this.pricings)
        fill(this.summary, h('strong', {}, headline), h('span', { class: 'hint' }, detail));
    };
    if (!parsePoint(this.fields.pickup.value)) return;
    try {
      const request = this.fields.request();
      const { pickup, dropoff, vehicleClass, seats, features, pickupAt } = request;
      if (!dropoff)
        return say(
          'On the meter',
          pickupAt ? `For ${dateText(pickupAt)}.` : 'Add a drop-off for a fixed price.',
        );
      const estimate = await this.host.desk.estimate({
        pickup,
        dropoff,
        vehicleClass: vehicleClass ?? undefined,
        seats,
        features,
        pickupAt: pickupAt ?? undefined,
      });
      if (pricing === this.pricings) this.quoted = { trip: JSON.stringify(request), quote: estimate.quote };
      say(...summaryOf(estimate, request));
    } catch (error) {
      say('No price', messageOf(error));
    }
  }

  private async book(): Promise<void> {
    const trip = this.fields.request();
    const request = { ...trip, riderId: this.fields.rider.value.trim() };
    const form = JSON.stringify(request);
    if (this.attempt?.form !== form) {
      const quote = this.quoted?.trip === JSON.stringify(trip) ? this.quoted.quote : undefined;
      this.attempt = { form, quote, idempotencyKey: newIdempotencyKey() };
    }
    const { quote, idempotencyKey } = this.attempt;
    try {
      const ride = await this.host.desk.request({ ...request, quote }, { idempotencyKey });
      notify('The ride is booked.');
      if (this.element.isConnected) this.host.openRide(ride.id);
    } catch (error) {
      if (!hasCode(error, 'quote-expired')) throw error;
      this.attempt = this.quoted = null;
      await this.price();
      throw new Error('That price had expired. Check the new one, and book again.', { cause: error });
    }
  }
}
