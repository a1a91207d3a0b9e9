import { distanceMeters } from '../../../../geo/distance.js';
import type { FoundPlace, Point } from '../../../client/index.js';
import { button, fill, h, newId, setText } from '../dom.js';
import { field, textInput } from '../forms/controls.js';
import type { Host } from '../host.js';
import { coalesced } from '../timing.js';
import { explain } from '../words/errors.js';
import { distanceText, parsePoint, pointText } from '../words/format.js';

const placesShown = 6;

export interface PlaceEvents {
  onChange(): void;
  /** The next click on the map is for this field. */
  onAim(field: PlaceField): void;
  /** Where to look first. */
  near(): Point | null;
}

/** A place, from an address, from `lat, lng` or from the map. Text that is none of these is no place. */
export class PlaceField {
  readonly element: HTMLElement;
  readonly input: HTMLInputElement;
  place: Point | null = null;
  private readonly list = h('ul', { id: newId(), role: 'listbox', hidden: true });
  private readonly detail = h('p', { id: newId(), class: 'hint', role: 'status' });
  private readonly label = h('span');
  private readonly toMap: HTMLElement;
  private readonly searchSoon = coalesced(200, () => void this.search());
  private found: readonly FoundPlace[] = [];
  private active = 0;

  constructor(
    private readonly host: Host,
    name: string,
    private readonly events: PlaceEvents,
    placeholder = 'An address, or lat, lng',
  ) {
    const input = (this.input = textInput(200, {
      placeholder,
      role: 'combobox',
      'aria-autocomplete': 'list',
      'aria-expanded': 'false',
      'aria-controls': this.list.id,
      'aria-describedby': this.detail.id,
    }));
    this.toMap = button('Map', { hidden: !host.hasMap() }, () => {
      events.onAim(this);
      host.focusMap();
    });
    this.element = h('div', { class: 'place' }, field(this.label, input), this.toMap, this.list, this.detail);
    this.name = name;
    input.addEventListener('input', () => this.typed());
    input.addEventListener('keydown', (event) => this.steer(event));
    input.addEventListener('focus', () => events.onAim(this));
    input.addEventListener('blur', () => this.offer([]));
    // The field must keep the focus, or the list would close before the click.
    this.list.addEventListener('mousedown', (event) => event.preventDefault());
  }

  get name(): string {
    return this.label.textContent;
  }

  set name(name: string) {
    setText(this.label, name);
    this.toMap.ariaLabel = `${name} on the map`;
    this.list.ariaLabel = `Places found for ${name}`;
  }

  /** Null if it is empty. It throws an error that names the field. */
  read(): Point | null {
    if (this.place || this.input.value.trim() === '') return this.place;
    throw new Error(`${this.name}: choose one of the places found, click the map, or type lat, lng.`);
  }

  show(place: Point | null): void {
    this.place = place;
    this.input.value = place ? (place.label ?? pointText(place)) : '';
    setText(this.detail, place?.label ? pointText(place) : '');
    this.offer([]);
  }

  /** The point stays as clicked, and takes the nearest address as its label if there is one. */
  async point({ lat, lng }: Point): Promise<void> {
    const point = { lat, lng };
    this.show(point);
    this.events.onChange();
    const [nearest] = await this.host.desk.listPlaces({ at: point, limit: 1 });
    if (nearest && this.place === point) this.show({ ...point, label: nearest.label });
  }

  private typed(): void {
    this.place = parsePoint(this.input.value);
    setText(this.detail, '');
    this.offer([]);
    this.searchSoon();
  }

  private async search(): Promise<void> {
    const q = this.input.value.trim();
    const isCurrent = (): boolean => !this.place && this.input.value.trim() === q;
    if (q === '' || !isCurrent()) return;
    try {
      const places = await this.host.desk.listPlaces({
        q,
        near: this.events.near() ?? undefined,
        limit: placesShown,
      });
      if (!isCurrent()) return;
      setText(
        this.detail,
        places.length > 0 ? '' : 'No such place is on a street map. Click the map, or type lat, lng.',
      );
      if (document.activeElement === this.input) this.offer(places);
    } catch (error) {
      if (isCurrent()) setText(this.detail, explain(error));
    }
  }

  private offer(places: readonly FoundPlace[], active = 0): void {
    const near = places.length > 0 ? this.events.near() : null;
    const options = places.map((place, at) => {
      const away = near && h('span', { class: 'hint' }, distanceText(distanceMeters(near, place)));
      const option = h(
        'li',
        { id: newId(), role: 'option', 'aria-selected': String(at === active) },
        h('bdi', {}, place.label),
        away,
      );
      option.addEventListener('click', () => this.choose(place));
      return option;
    });
    [this.found, this.active] = [places, active];
    fill(this.list, ...options);
    this.list.hidden = places.length === 0;
    this.input.ariaExpanded = String(places.length > 0);
    this.input.setAttribute('aria-activedescendant', options[active]?.id ?? '');
    options[active]?.scrollIntoView({ block: 'nearest' });
  }

  private choose(place: FoundPlace): void {
    this.show(place);
    this.events.onChange();
    this.host.reveal([place]);
  }

  private steer(event: KeyboardEvent): void {
    const { found, active } = this;
    const place = found[active];
    if (!place) return void (event.key === 'ArrowDown' && this.searchSoon());
    if (event.key === 'Enter') this.choose(place);
    else if (event.key === 'Escape') this.offer([]);
    else if (event.key === 'ArrowDown') this.offer(found, (active + 1) % found.length);
    else if (event.key === 'ArrowUp') this.offer(found, (active + found.length - 1) % found.length);
    else return;
    event.preventDefault();
  }
}
