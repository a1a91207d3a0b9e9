import type { Ride } from '../../../client/index.js';
import { button, fill, h } from '../dom.js';
import { amountText, clockText, riderText } from '../format.js';
import { statusBadge } from './parts.js';

interface RideRow {
  readonly item: HTMLLIElement;
  readonly control: HTMLButtonElement;
  ride: Ride | null;
}

function draw(control: HTMLButtonElement, ride: Ride): void {
  const { id, status, driverId, pickupAt, requestedAt } = ride;
  const time = status === 'scheduled' && pickupAt ? `for ${clockText(pickupAt)}` : clockText(requestedAt);
  fill(
    control,
    h('strong', {}, riderText(ride)),
    statusBadge(status),
    h('span', { class: 'hint' }, `${time} · `, h('bdi', {}, driverId ?? id)),
    h('span', { class: 'hint amount' }, amountText(ride)),
  );
}

/** Rows are kept and changed in place, so that focus survives. The list is one tab stop, with arrows inside. */
export class RideRows {
  private rows = new Map<string, RideRow>();

  constructor(
    private readonly list: HTMLElement,
    private readonly onOpen: (rideId: string) => void,
  ) {
    list.addEventListener('keydown', (event) => {
      const controls = Array.from(this.rows.values(), ({ control }) => control);
      const at = controls.findIndex((control) => control === document.activeElement);
      const target =
        controls[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: controls.length - 1 }[event.key] ?? -1];
      if (!target) return;
      event.preventDefault();
      target.focus();
    });
    list.addEventListener('focusin', () => this.placeTabStop());
  }

  get rides(): Ride[] {
    return [...this.rows.values()].flatMap(({ ride }) => ride ?? []);
  }

  show(rides: readonly Ride[], openId: string | null): void {
    const rows = new Map(rides.map(({ id }) => [id, this.rows.get(id) ?? this.newRow(id)]));
    for (const [id, { item }] of this.rows) if (!rows.has(id)) item.remove();
    this.rows = rows;
    let next = this.list.firstElementChild;
    for (const ride of rides) {
      const row = rows.get(ride.id) as RideRow;
      if (JSON.stringify(row.ride) !== JSON.stringify(ride)) draw(row.control, (row.ride = ride));
      row.control.ariaCurrent = ride.id === openId ? 'true' : null;
      if (row.item === next) next = next.nextElementSibling;
      else this.list.insertBefore(row.item, next);
    }
    this.placeTabStop();
  }

  focusFirst(): void {
    this.rows.values().next().value?.control.focus();
  }

  private newRow(rideId: string): RideRow {
    const control = button(null, { class: 'ride' }, () => this.onOpen(rideId));
    return { item: h('li', {}, control), control, ride: null };
  }

  private placeTabStop(): void {
    const controls = Array.from(this.rows.values(), ({ control }) => control);
    const stop = controls.find((control) => control === document.activeElement) ?? controls[0];
    for (const control of controls) control.tabIndex = control === stop ? 0 : -1;
  }
}
