import type { RideStatus } from '../../../client/index.js';
import { button, h } from '../dom.js';
import { rideStatusNames } from '../format.js';
import type { Highlight } from '../map/city-map.js';
import type { PointerTarget } from '../map/pointing.js';
import type { RideStore } from '../model/rides.js';
import type { SignedIn } from '../sign-in.js';

/** What a panel may ask of the page around it. */
export interface Host extends SignedIn {
  readonly rides: RideStore;
  readonly highlight: (highlight: Highlight) => void;
  /** Says on the map what a click there would do. */
  readonly hint: (text: string) => void;
  readonly focusMap: () => void;
  readonly openRide: (rideId: string) => void;
  readonly closePanel: () => void;
}

/** What stands beside the map. */
export interface Panel {
  readonly element: HTMLElement;
  /** Where the keyboard starts. */
  readonly first: HTMLElement;
  /** True if the panel had a use for it. */
  takePoint(pointed: PointerTarget): boolean;
  /** Called when any ride may have changed. */
  refresh?(): void;
  /** True if there was something smaller than the panel to close. */
  stepBack?(): boolean;
  dispose(): void;
}

export function statusBadge(status: RideStatus): HTMLElement {
  return h('span', { class: `badge ${status}` }, rideStatusNames[status]);
}

export function panelHeading(title: HTMLElement, host: Host): HTMLElement {
  const close = button('×', { class: 'quiet close', 'aria-label': 'Close' }, host.closePanel);
  return h('div', { class: 'heading' }, title, close);
}

export function field(label: string, control: HTMLElement): HTMLElement {
  return h('label', {}, label, control);
}

export function problemLine(): HTMLElement {
  return h('p', { class: 'problem', role: 'alert' });
}
