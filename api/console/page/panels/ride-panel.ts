import { majorUnits } from '../../../../schemas/money.js';
import { hasEnded, type Ride, type TimelineItem } from '../../../client/index.js';
import { button, fill, h, setText } from '../dom.js';
import { amountText, dateText, distanceText, pointText, riderText } from '../format.js';
import type { PointerTarget } from '../map/pointing.js';
import { isConnected, report } from '../notices.js';
import { poll } from '../timing.js';
import { type ActionForm, actionForm } from './action-form.js';
import { type DeskAction, actions } from './actions.js';
import { type Host, type Panel, panelHeading, statusBadge } from './parts.js';
import { timelineStep } from './timeline.js';

/** One ride: its facts, what can be done to it, and its timeline. */
export class RidePanel implements Panel {
  readonly first = h('h2', { id: 'side-title', tabindex: -1 });
  readonly element: HTMLElement;
  private readonly facts = h('dl');
  private readonly buttons = new Map(
    actions.map((action) => [action, button(action.label, {}, () => this.ask(action))]),
  );
  private readonly toolbar = h('div', { class: 'buttons' }, ...this.buttons.values());
  private readonly steps = h('ol', { class: 'timeline', 'aria-label': 'Timeline' });
  /** The socket tells only of what is in view, and the open ride need not be. */
  private readonly reading = poll(3000, () => this.read(), report);
  private readonly stopListening: () => void;
  private items: readonly TimelineItem[] = [];
  private form: ActionForm | null = null;
  private drawn = '';

  constructor(
    private readonly host: Host,
    private ride: Ride,
  ) {
    const body = h('div', { class: 'body' }, this.facts, this.toolbar, h('h3', {}, 'Timeline'), this.steps);
    this.element = h('div', { class: 'panel' }, panelHeading(this.first, host), body);
    this.stopListening = host.desk.on('offer', ({ rideId }) => rideId === ride.id && this.reading.now());
    this.draw();
  }

  refresh(): void {
    const latest = this.host.rides.get(this.ride.id) ?? this.ride;
    if (latest.version > this.ride.version) this.reading.now();
    this.ride = latest;
    this.draw();
  }

  takePoint({ car }: PointerTarget): boolean {
    if (car) this.form?.chooseDriver?.(car.id);
    return this.form !== null;
  }

  stepBack(): boolean {
    if (!this.form) return false;
    this.form.element.remove();
    this.form = null;
    this.toolbar.hidden = false;
    this.host.hint('');
    this.first.focus();
    this.reading.now();
    return true;
  }

  dispose(): void {
    this.reading.stop();
    this.stopListening();
  }

  private get openOffer(): TimelineItem['offer'] {
    const offer = this.items.findLast(({ type }) => type === 'offer')?.offer;
    return offer?.status === 'offered' ? offer : null;
  }

  private draw(): void {
    const { ride, openOffer } = this;
    const state = JSON.stringify([ride, openOffer?.id]);
    if (state === this.drawn) return;
    this.drawn = state;
    setText(this.first, riderText(ride));
    fill(this.facts, ...rideFacts(ride));
    for (const [action, control] of this.buttons) {
      const applies = action.appliesTo(ride, openOffer?.id ?? null);
      if (!applies && control === document.activeElement) this.first.focus();
      control.hidden = !applies;
    }
    const driverId = hasEnded(ride) ? null : (ride.driverId ?? openOffer?.driverId ?? null);
    this.host.highlight({ pickup: ride.pickup, dropoff: ride.dropoff, driverId });
  }

  private ask(action: DeskAction): void {
    this.form = actionForm(this.host, action, this.ride, this.openOffer?.id ?? null, () => this.stepBack());
    this.toolbar.hidden = true;
    this.toolbar.after(this.form.element);
    this.form.element.querySelector('input')?.focus();
    if (action.asks === 'driver') this.host.hint('Click a free car to choose it');
  }

  private async read(): Promise<void> {
    const { desk } = this.host;
    if (!isConnected(desk)) return;
    const [items] = await Promise.all([desk.timeline(this.ride.id), desk.getRide(this.ride.id)]);
    if (!this.element.isConnected) return;
    if (JSON.stringify(items) !== JSON.stringify(this.items)) fill(this.steps, ...items.map(timelineStep));
    this.items = items;
    this.refresh();
  }
}

/** The terms and descriptions of a list. What a ride does not have is left out. */
function rideFacts(ride: Ride): HTMLElement[] {
  const { id, status, driverId, pickup, dropoff, pickupAt, vehicleClass, seats, features, surgeMultiplier } =
    ride;
  const needs = [vehicleClass ?? [], seats > 1 ? `${seats} seats` : [], features].flat().join(', ');
  const surge = surgeMultiplier > 1 ? `, at ${surgeMultiplier}× surge` : '';
  const lines = ride.fare === null ? ride.priceLines : ride.fareLines;
  const facts: Record<string, Node | string | null> = {
    Status: statusBadge(status),
    Driver: driverId,
    'Booked for': pickupAt && dateText(pickupAt),
    Pickup: pickup && [pointText(pickup), ...ride.pickupZones].join(' · '),
    'Drop-off': dropoff && [pointText(dropoff), ...ride.dropoffZones].join(' · '),
    Needs: needs,
    [ride.fare === null ? 'Price' : 'Fare']: amountText(ride) + surge,
    Breakdown:
      lines.length > 1
        ? lines.map(({ name, amount }) => `${name} ${majorUnits(amount, ride.currency)}`).join(', ')
        : null,
    Driven: ride.drivenMeters === null ? null : distanceText(ride.drivenMeters),
    Ride: h('code', {}, id),
  };
  return Object.entries(facts).flatMap(([name, value]) =>
    value ? [h('dt', {}, name), h('dd', {}, value)] : [],
  );
}
