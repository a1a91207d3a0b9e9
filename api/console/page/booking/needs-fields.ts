import { isSameName, type Needs } from '../../../../schemas/needs.js';
import { fill, h } from '../dom.js';
import { checkField, countInput, field, pair } from '../forms/controls.js';
import type { Host } from '../host.js';

const maxChoices = 100;

/** Each once whatever its case, in its first spelling. Those of `kept` come through the limit. */
function distinct(kept: readonly string[], others: readonly string[]): string[] {
  const names = [...kept];
  for (const name of new Set(others))
    if (names.length < maxChoices && !names.some((other) => isSameName(name, other))) names.push(name);
  return names.sort((a, b) => a.localeCompare(b));
}

/** What the car must be, chosen from what the fleet has. */
export class NeedsFields {
  readonly elements: HTMLElement[];
  private readonly vehicleClass = h('select');
  private readonly seats = countInput(1, 100);
  private readonly features = h('div', { class: 'checks', role: 'group', 'aria-label': 'Features' });

  constructor(private readonly host: Host) {
    this.elements = [pair(field('Class', this.vehicleClass), field('Seats', this.seats)), this.features];
  }

  read(): Needs {
    return {
      vehicleClass: this.vehicleClass.value || null,
      seats: this.seats.valueAsNumber || 1,
      features: Array.from(
        this.features.querySelectorAll<HTMLInputElement>(':checked'),
        ({ value }) => value,
      ),
    };
  }

  show(needs: Needs): void {
    this.seats.valueAsNumber = needs.seats;
    this.offerChoices(needs);
  }

  /** Controls are replaced only if they differ, so that the keyboard keeps its place. */
  offerChoices({ vehicleClass, features } = this.read()): void {
    const vehicles = this.host.roster.all().map(({ vehicle }) => vehicle);
    const served = vehicles.flatMap((vehicle) => [vehicle.class, ...(vehicle.alsoServes ?? [])]);
    const classes = [
      '',
      ...distinct(vehicleClass === null ? [] : [vehicleClass], [
        ...this.host.rulebook.pricedClasses,
        ...served,
      ]),
    ];
    const offered = distinct(
      features,
      vehicles.flatMap((vehicle) => vehicle.features),
    );
    const boxes = (): HTMLInputElement[] => [...this.features.querySelectorAll('input')];
    const isSame = (controls: readonly { value: string }[], values: string[]): boolean =>
      JSON.stringify(controls.map(({ value }) => value)) === JSON.stringify(values);
    if (!isSame([...this.vehicleClass.options], classes))
      fill(this.vehicleClass, ...classes.map((value) => h('option', { value }, value || 'Any')));
    if (!isSame(boxes(), offered))
      fill(
        this.features,
        ...offered.map((value) => checkField(value, h('input', { type: 'checkbox', value }))),
      );
    this.vehicleClass.value = vehicleClass ?? '';
    for (const box of boxes()) box.checked = features.includes(box.value);
  }
}
