import type { Point } from '../../../client/index.js';
import { button, h } from '../dom.js';
import type { Host } from '../host.js';
import { report } from '../notices.js';
import { type PlaceEvents, PlaceField } from './place-field.js';
import type { Wish } from './wish.js';

type Route = Pick<Wish, 'pickup' | 'stops' | 'dropoff'>;

const maxStops = 10;

/** The pickup, the stops and the drop-off, and which of them a click on the map sets. */
export class RouteFields {
  readonly elements: HTMLElement[];
  readonly pickup: PlaceField;
  private readonly dropoff: PlaceField;
  private readonly stopList = h('div', { class: 'stops' });
  private readonly addStop = button('Add a stop', { class: 'link' }, () => this.newStop(null).input.focus());
  private readonly events: PlaceEvents;
  private stops: PlaceField[] = [];
  private aimed: PlaceField;

  constructor(
    private readonly host: Host,
    private readonly onChange: () => void,
  ) {
    this.events = {
      onChange,
      onAim: (field) => this.aim(field),
      near: () => this.pickup.place ?? host.middleOfMap(),
    };
    this.pickup = this.aimed = new PlaceField(host, 'Pickup', this.events);
    this.dropoff = new PlaceField(host, 'Drop-off', this.events, 'Empty for the meter');
    this.elements = [this.pickup.element, this.stopList, this.dropoff.element, this.addStop];
  }

  /** As far as it is known, even while a field holds half an address. */
  get known(): Route {
    const stops = this.stops.flatMap(({ place }) => place ?? []);
    return { pickup: this.pickup.place, stops, dropoff: this.dropoff.place };
  }

  read(): Route {
    for (const field of [this.pickup, ...this.stops, this.dropoff]) field.read();
    return this.known;
  }

  show({ pickup, stops, dropoff }: Route): void {
    this.stops = [];
    this.stopList.replaceChildren();
    this.pickup.show(pickup);
    for (const stop of stops) this.newStop(stop);
    this.dropoff.show(dropoff);
    this.aimed = pickup ? this.dropoff : this.pickup;
    this.numberStops();
  }

  aim(field = this.aimed): void {
    this.aimed = field;
    this.host.hint(`Click to set: ${field.name}`);
  }

  takePoint(point: Point): void {
    const field = this.aimed;
    if (field.element.hidden) return;
    field.point(point).catch(report);
    if (field === this.pickup && !this.dropoff.place) this.aim(this.dropoff);
  }

  private newStop(place: Point | null): PlaceField {
    const stop = new PlaceField(this.host, '', this.events);
    const remove = button('×', { class: 'quiet remove' }, () => {
      this.stops = this.stops.filter((other) => other !== stop);
      stop.element.remove();
      this.numberStops();
      this.dropoff.input.focus();
      this.onChange();
    });
    stop.element.querySelector('button')?.after(remove);
    stop.show(place);
    this.stops.push(stop);
    this.stopList.append(stop.element);
    this.numberStops();
    return stop;
  }

  private numberStops(): void {
    for (const [at, stop] of this.stops.entries()) {
      stop.name = `Stop ${at + 1}`;
      stop.element.querySelector('.remove')?.setAttribute('aria-label', `Remove stop ${at + 1}`);
    }
    this.addStop.hidden = this.stops.length >= maxStops;
  }
}
