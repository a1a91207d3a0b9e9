import { button, h } from '../dom.js';
import type { PointerTarget } from '../map/pointing.js';
import { type Action, ActionForm } from './action-form.js';
import { askToDiscard } from './question.js';
import type { Subject } from './stale-guard.js';

export interface BarOwner<T> extends Subject<T> {
  /** Says on the map what a click there would do. */
  hint(text: string): void;
  /** The keyboard has lost its place, and what is shown may be out of date. */
  resume(): void;
}

/** The buttons of the actions that apply, which give way to the form of the one that is pressed. */
export class ActionBar<T> {
  readonly element: HTMLElement;
  readonly toolbar: HTMLElement;
  private readonly buttons: Map<Action<T>, HTMLButtonElement>;
  private form: ActionForm<T> | null = null;
  private shown: T | null = null;

  constructor(
    private readonly owner: BarOwner<T>,
    actions: readonly Action<T>[],
  ) {
    this.buttons = new Map(
      actions.map((action) => [action, button(action.label, { hidden: true }, () => this.open(action))]),
    );
    this.toolbar = h('div', { class: 'buttons' }, ...this.buttons.values());
    this.element = h('div', { class: 'actions' }, this.toolbar);
  }

  get isDirty(): boolean {
    return this.form?.isDirty ?? false;
  }

  show(subject: T): void {
    this.shown = subject;
    for (const [action, control] of this.buttons) {
      const applies = action.appliesTo(subject);
      if (!applies && control === document.activeElement) this.owner.resume();
      control.hidden = !applies;
    }
  }

  open(action: Action<T>, seen = this.shown, why = ''): void {
    if (seen === null) return;
    this.form?.dispose();
    const form = (this.form = new ActionForm(action, this.owner, seen, {
      onEnd: () => this.close(),
      onReplace: (other, latest, message) => this.open(other, latest, message),
    }));
    this.toolbar.hidden = true;
    this.element.append(form.element);
    form.element.scrollIntoView({ block: 'nearest' });
    form.element.querySelector('input')?.focus();
    form.say(why);
    this.owner.hint(form.details.chooseDriver ? 'Click a car to choose it' : '');
  }

  /** While a form is open, a click on the map does not lead away from it. */
  takePoint({ car }: PointerTarget): boolean {
    if (car) this.form?.details.chooseDriver?.(car.id);
    return this.form !== null;
  }

  stepBack(): boolean {
    if (!this.form) return false;
    if (this.isDirty) void askToDiscard().then((goesOn) => goesOn && this.close());
    else this.close();
    return true;
  }

  dispose(): void {
    this.form?.dispose();
    this.form = null;
  }

  private close(): void {
    this.dispose();
    this.toolbar.hidden = false;
    this.owner.hint('');
    this.owner.resume();
  }
}
