import { fill, find } from './dom.js';
import type { Panel } from './panels/parts.js';

/** Holds one panel at a time, and gives the keyboard back to whatever opened it. */
export class SidePanel {
  panel: Panel | null = null;
  private readonly element = find('#side');
  private opener: Element | null = null;

  /** `onClear` undoes what a panel may have put on the map. */
  constructor(private readonly onClear: () => void) {}

  open(create: () => Panel): void {
    if (!this.element.contains(document.activeElement)) this.opener = document.activeElement;
    this.clear();
    this.panel = create();
    fill(this.element, this.panel.element);
    this.element.hidden = false;
    this.panel.first.focus();
  }

  close(): void {
    if (!this.panel) return;
    this.clear();
    fill(this.element);
    this.element.hidden = true;
    const { opener } = this;
    (opener instanceof HTMLElement && opener.isConnected && opener !== document.body
      ? opener
      : find('#book')
    ).focus();
  }

  private clear(): void {
    this.panel?.dispose();
    this.panel = null;
    this.onClear();
  }
}
