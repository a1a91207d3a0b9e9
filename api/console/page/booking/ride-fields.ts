import { majorUnits } from '../../../../schemas/money.js';
import { h, setText } from '../dom.js';
import { amountInput, checkField, field, pair, textInput } from '../forms/controls.js';
import type { Host } from '../host.js';
import type { LocalRules } from '../model/rulebook.js';
import { report } from '../notices.js';
import { parseAmount } from '../words/format.js';
import { NeedsFields } from './needs-fields.js';
import { RouteFields } from './route-fields.js';
import { TimeField } from './time-field.js';
import type { Wish } from './wish.js';

/** The controls of a ride, and the wish that they spell. */
export class RideFields {
  readonly elements: HTMLElement[];
  readonly route: RouteFields;
  private readonly time = new TimeField(() => this.rules.timeZone);
  private readonly needs: NeedsFields;
  private readonly name = textInput(200);
  private readonly phone = textInput(64, { type: 'tel' });
  private readonly note = h('textarea', { maxlength: 500, rows: 1, dir: 'auto' });
  private readonly price = amountInput("The tariff's");
  private readonly priceLabel = h('span');
  private readonly priority = h('input', { type: 'checkbox' });

  constructor(
    private readonly host: Host,
    onChange: () => void,
  ) {
    this.route = new RouteFields(host, onChange);
    this.needs = new NeedsFields(host);
    this.elements = [
      ...this.route.elements,
      ...this.time.elements,
      pair(field('Passenger', this.name), field('Phone', this.phone)),
      ...this.needs.elements,
      field('Note for the driver', this.note),
      pair(field(this.priceLabel, this.price), checkField('Priority', this.priority)),
    ];
  }

  get rules(): LocalRules {
    return this.host.rulebook.at(this.route.pickup.place ?? this.host.middleOfMap());
  }

  /** Throws an error that names the field. */
  read(): Wish {
    const [name, phone] = [this.name.value.trim(), this.phone.value.trim()];
    return {
      ...this.route.read(),
      pickupAt: this.time.read(),
      ...this.needs.read(),
      passenger: name || phone ? { ...(name && { name }), ...(phone && { phone }) } : null,
      note: this.note.value.trim() || null,
      priority: this.priority.checked,
      price: parseAmount(this.price.value, this.rules.currency, 'The agreed price'),
    };
  }

  show(wish: Wish): void {
    this.route.show(wish);
    this.time.show(wish.pickupAt);
    this.needs.show(wish);
    this.name.value = wish.passenger?.name ?? '';
    this.phone.value = wish.passenger?.phone ?? '';
    this.note.value = wish.note ?? '';
    this.priority.checked = wish.priority;
    this.price.value = wish.price === null ? '' : majorUnits(wish.price, this.rules.currency);
  }

  /** The pickup decides the clock and the currency. */
  draw(): void {
    this.time.draw();
    setText(this.priceLabel, `Agreed price in ${this.rules.currency}`);
    this.host.highlight(this.route.known);
  }

  /** Called whenever the form comes onto the page. */
  wake(): void {
    this.route.aim();
    this.host.roster.refresh().then(() => this.needs.offerChoices(), report);
  }

  /** For a ride that has started. */
  fixPickup(): void {
    for (const part of [this.route.pickup.element, ...this.time.elements, ...this.needs.elements])
      part.hidden = true;
  }
}
