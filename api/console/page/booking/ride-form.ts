import { hasCode } from '../../../client/index.js';
import { h } from '../dom.js';
import { CommandForm, type Send } from '../forms/command-form.js';
import { problemLine } from '../forms/controls.js';
import type { Host } from '../host.js';
import type { PointerTarget } from '../map/pointing.js';
import { type Panel, panelFrame, panelTitle } from '../panels/parts.js';
import { PriceSummary } from './price-summary.js';
import { RideFields } from './ride-fields.js';
import type { Wish } from './wish.js';

/** What booking and editing share. The price, any problem and the buttons stay in view while the fields scroll. */
export abstract class RideForm implements Panel {
  readonly element: HTMLElement;
  protected readonly fields: RideFields;
  protected readonly summary: PriceSummary;
  protected readonly command: CommandForm;
  protected readonly problem = problemLine();
  protected readonly body: HTMLElement;
  protected readonly buttons: HTMLElement;
  /** Whether it holds anything that the server has not. */
  protected hasInput = false;

  constructor(
    protected readonly host: Host,
    title: string,
    confirm: string,
  ) {
    const changed = (): void => {
      this.hasInput = true;
      this.draw();
    };
    this.fields = new RideFields(host, changed);
    this.summary = new PriceSummary(host, this.fields, (wish) => this.standingPrice(wish));
    this.body = h('div', { class: 'body' }, ...this.fields.elements);
    this.buttons = h('div', { class: 'buttons' }, h('button', { class: 'primary' }, confirm));
    const footer = h('div', { class: 'footer' }, this.summary.element, this.problem, this.buttons);
    const form = h('form', { class: 'ride-form', 'aria-label': title }, this.body, footer);
    form.addEventListener('input', changed);
    this.element = panelFrame(host, panelTitle(title), form);
    this.command = new CommandForm(form, this.problem, () => this.prepare());
  }

  protected abstract prepare(): Promise<Send | null>;

  /** The price that holds without a new quote, if one does. */
  protected abstract standingPrice(wish: Wish): string | null;

  abstract dispose(): void;

  get first(): HTMLElement {
    return this.body.querySelector<HTMLElement>(':scope > :not([hidden]) input') ?? this.body;
  }

  shown(): void {
    this.fields.wake();
    this.draw();
  }

  takePoint({ point }: PointerTarget): boolean {
    this.fields.route.takePoint(point);
    return true;
  }

  protected async withQuote<T>(command: Promise<T>): Promise<T> {
    return command.catch((error: unknown) => {
      if (hasCode(error, 'quote-expired')) this.summary.forgetQuote();
      throw error;
    });
  }

  private draw(): void {
    this.fields.draw();
    this.summary.update();
  }
}
