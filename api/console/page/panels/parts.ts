import { button, fill, h, isolated } from '../dom.js';
import type { Host, Item } from '../host.js';
import type { PointerTarget } from '../map/pointing.js';
import type { Facts } from '../words/facts.js';

/** What stands beside the map. */
export interface Panel {
  readonly element: HTMLElement;
  /** Where the keyboard starts. */
  readonly first: HTMLElement;
  readonly item?: Item;
  /** Whether closing it would lose something typed. */
  readonly isDirty?: boolean;
  /** True if the panel had a use for it. */
  takePoint(pointed: PointerTarget): boolean;
  /** Called once it is on the page. */
  shown?(): void;
  /** Called when any ride or driver may have changed. */
  refresh?(): void;
  /** True if there was something smaller than the panel to close. */
  stepBack?(): boolean;
  dispose(): void;
}

export function badge(tone: string, text: string): HTMLElement {
  return h('span', { class: `badge ${tone}` }, text);
}

export function panelTitle(text: string): HTMLElement {
  return h('h2', { id: 'side-title', tabindex: -1, dir: 'auto' }, text);
}

export function panelFrame(host: Host, title: HTMLElement, body: HTMLElement): HTMLElement {
  const close = button('×', { class: 'quiet close', 'aria-label': 'Close' }, host.closePanel);
  return h('div', { class: 'panel' }, h('div', { class: 'heading' }, title, close), body);
}

export function linkTo(host: Host, item: Item, text = item.id): HTMLElement {
  return button(isolated(text), { class: 'link', 'data-id': item.id }, () => host.open(item));
}

/** A fact is replaced only when it changes, so that the keyboard and a selection stay where they are. */
export class FactList {
  readonly element = h('dl');
  private readonly entries = new Map<string, { term: HTMLElement; description: HTMLElement }>();

  /** It must be given the same names each time. */
  show(facts: Facts<Node | string>): void {
    for (const [name, value] of Object.entries(facts)) {
      const { term, description } = this.entries.get(name) ?? this.add(name);
      const next = h('dd', {}, value || null);
      term.hidden = description.hidden = !value;
      if (next.innerHTML !== description.innerHTML) fill(description, ...next.childNodes);
    }
  }

  private add(name: string): { term: HTMLElement; description: HTMLElement } {
    const entry = { term: h('dt', {}, name), description: h('dd') };
    this.entries.set(name, entry);
    this.element.append(entry.term, entry.description);
    return entry;
  }
}
