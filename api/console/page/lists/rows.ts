import { button, fill, h, isolated, setText } from '../dom.js';
import type { Host, Item } from '../host.js';
import { badge } from '../panels/parts.js';
import { type RowText, rowTextOf } from './row-text.js';

export interface ListedItem extends Item {
  /** Stands above the first of a run of rows that share it. */
  readonly group?: string;
}

interface Row {
  readonly element: HTMLLIElement;
  readonly heading: HTMLElement;
  readonly control: HTMLButtonElement;
  drawn: string;
}

export const keyOf = ({ kind, id }: Item): string => `${kind} ${id}`;

function draw(control: HTMLButtonElement, text: RowText): void {
  const details = text.details.flatMap((detail, at) => [at > 0 && ' · ', isolated(detail)]);
  fill(
    control,
    h('strong', {}, isolated(text.title)),
    badge(text.tone, text.badge),
    h('span', { class: 'hint' }, ...details),
    h('span', { class: 'hint' }, text.aside),
  );
}

/** Rows are kept and changed in place, so that focus survives. The list is one tab stop, with arrows inside. */
export class Rows {
  items: readonly ListedItem[] = [];
  private rows = new Map<string, Row>();

  constructor(
    private readonly host: Host,
    private readonly list: HTMLElement,
  ) {
    list.addEventListener('keydown', (event) => {
      const { controls } = this;
      const at = controls.findIndex((control) => control === document.activeElement);
      const steps = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1 };
      const target = controls[{ ...steps, Home: 0, End: controls.length - 1 }[event.key] ?? -1];
      if (!target) return;
      event.preventDefault();
      target.focus();
    });
    list.addEventListener('focusin', () => this.placeTabStop());
  }

  /** While it is, rows should keep their places, or a click could open the wrong one. */
  get isInUse(): boolean {
    // A finger leaves its hover behind.
    return this.list.matches(
      matchMedia('(hover: hover)').matches ? ':hover, :has(:focus-visible)' : ':active, :has(:focus-visible)',
    );
  }

  show(items: readonly ListedItem[], open?: Item): void {
    const known = items.flatMap((item) => {
      const text = rowTextOf(this.host, item);
      return text ? { item, text, row: this.rows.get(keyOf(item)) ?? this.newRow(item) } : [];
    });
    const rows = new Map(known.map(({ item, row }) => [keyOf(item), row]));
    for (const [key, { element }] of this.rows) if (!rows.has(key)) element.remove();
    this.rows = rows;
    this.items = known.map(({ item }) => item);
    let next = this.list.firstElementChild;
    for (const [at, { item, text, row }] of known.entries()) {
      const state = JSON.stringify(text);
      if (row.drawn !== state) draw(row.control, text);
      row.drawn = state;
      row.heading.hidden = item.group === known[at - 1]?.item.group;
      setText(row.heading, row.heading.hidden ? '' : (item.group ?? ''));
      row.control.ariaCurrent = open && keyOf(open) === keyOf(item) ? 'true' : null;
      if (row.element === next) next = next.nextElementSibling;
      else this.list.insertBefore(row.element, next);
    }
    this.placeTabStop();
  }

  focusFirst(): void {
    this.controls[0]?.focus();
  }

  private get controls(): HTMLButtonElement[] {
    return Array.from(this.rows.values(), ({ control }) => control);
  }

  private newRow({ kind, id }: Item): Row {
    const control = button(null, { class: `row ${kind}` }, () => this.host.open({ kind, id }));
    const heading = h('h3');
    return { element: h('li', {}, heading, control), heading, control, drawn: '' };
  }

  private placeTabStop(): void {
    const { controls } = this;
    const stop = controls.find((control) => control === document.activeElement) ?? controls[0];
    for (const control of controls) control.tabIndex = control === stop ? 0 : -1;
  }
}
