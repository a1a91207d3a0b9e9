import { button, h } from '../dom.js';
import { notify } from '../notices.js';
import { CommandForm, type Send, showProblem } from './command-form.js';
import { field, problemLine, textInput } from './controls.js';
import { StaleGuard, type Subject } from './stale-guard.js';

export interface Order<T> {
  /** As it is now, which is as the dispatcher saw it. */
  readonly subject: T;
  readonly reason: string | undefined;
}

type Command = (idempotencyKey: string) => Promise<unknown>;

/** What one action asks besides its reason, and the command that the answers spell. */
export interface Details<T> {
  readonly elements?: readonly HTMLElement[];
  /** For a click on a car. */
  readonly chooseDriver?: (driverId: string) => void;
  /** What the same answers can still do, if the action itself no longer applies. */
  readonly instead?: () => Action<T>;
  /** Null if the dispatcher thought better of it. */
  prepare(order: Order<T>): Command | Promise<Command | null>;
}

export interface Action<T> {
  readonly label: string;
  readonly confirm: string;
  readonly done: string;
  readonly needsReason?: boolean;
  readonly isDrastic?: boolean;
  appliesTo(subject: T): boolean;
  details(subject: T): Details<T>;
}

export interface FormEvents<T> {
  onEnd(): void;
  onReplace(action: Action<T>, latest: T, why: string): void;
}

export class ActionForm<T> {
  readonly element: HTMLFormElement;
  readonly details: Details<T>;
  /** Whether anything has been typed. */
  isDirty = false;
  private readonly reason: HTMLInputElement;
  private readonly problem = problemLine();
  private readonly confirm: HTMLButtonElement;
  private readonly back: HTMLButtonElement;
  private readonly guard: StaleGuard<T>;
  private readonly command: CommandForm;

  constructor(
    private readonly action: Action<T>,
    subject: Subject<T>,
    seen: T,
    private readonly events: FormEvents<T>,
  ) {
    const { needsReason = false, isDrastic } = action;
    this.details = action.details(seen);
    this.reason = textInput(500, { required: needsReason });
    this.confirm = h('button', { class: isDrastic ? 'drastic' : 'primary' }, action.confirm);
    this.back = button('Back', { class: 'quiet' }, () => events.onEnd());
    this.element = h(
      'form',
      { class: 'card', 'aria-label': action.label },
      ...(this.details.elements ?? []),
      field(needsReason ? 'Reason' : 'Reason (optional)', this.reason),
      this.problem,
      h('div', { class: 'buttons' }, this.confirm, this.back),
    );
    this.element.addEventListener('input', () => (this.isDirty = true));
    this.guard = new StaleGuard(subject, seen, (latest, why) => this.changed(latest, why));
    this.command = new CommandForm(this.element, this.problem, () => this.prepare());
  }

  say(problem: string): void {
    showProblem(this.problem, problem);
  }

  /** A command that the dispatcher has walked away from must not go out a minute later. */
  dispose(): void {
    this.command.abandon();
    this.element.remove();
  }

  private async prepare(): Promise<Send | null> {
    const reason = this.reason.value.trim() || undefined;
    if (this.action.needsReason && !reason) throw new Error('Give a reason.');
    const command = await this.details.prepare({ subject: await this.guard.check(), reason });
    if (!command) return null;
    return async (key) => {
      await this.guard.explaining(command(key));
      notify(this.action.done);
      if (this.element.isConnected) this.events.onEnd();
    };
  }

  private changed(latest: T, why: string): void {
    if (this.action.appliesTo(latest) || !this.element.isConnected) return;
    const instead = this.details.instead?.();
    if (instead?.appliesTo(latest)) return this.events.onReplace(instead, latest, why);
    this.confirm.disabled = true;
    this.isDirty = false;
    this.back.focus();
  }
}
