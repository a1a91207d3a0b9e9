import { fill, find } from './dom.js';
import { askToDiscard } from './forms/question.js';
import type { Panel } from './panels/parts.js';

/** Holds one panel at a time, and gives the keyboard back to whatever opened it. */
export class SidePanel {
  panel: Panel | null = null;
  private readonly element = find('#side');
  private opener: Element | null = null;

  /** `onClear` undoes what a panel may have put on the map. */
  constructor(
    private readonly onClear: () => void,
    private readonly onChange: () => void,
  ) {}

  open(create: () => Panel): void {
    if (!this.element.contains(document.activeElement)) this.opener = document.activeElement;
    this.leave(() => {
      const panel = (this.panel = create());
      fill(this.element, panel.element);
      this.element.hidden = false;
      panel.shown?.();
      panel.first.focus();
    });
  }

  close(then?: () => void): void {
    if (!this.panel) return then?.();
    this.leave(() => {
      fill(this.element);
      this.element.hidden = true;
      const { opener } = this;
      const isThere = opener instanceof HTMLElement && opener.isConnected && opener !== document.body;
      (isThere ? opener : find('#book')).focus();
      then?.();
    });
  }

  private leave(next: () => void): void {
    const goOn = (): void => {
      this.panel?.dispose();
      this.panel = null;
      this.onClear();
      next();
      this.onChange();
    };
    if (this.panel?.isDirty) void askToDiscard().then((goesOn) => goesOn && goOn());
    else goOn();
  }
}
