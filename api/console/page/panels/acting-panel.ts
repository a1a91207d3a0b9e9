import { keepReading } from '../connection.js';
import { ActionBar } from '../forms/action-bar.js';
import type { Action } from '../forms/action-form.js';
import type { Subject } from '../forms/stale-guard.js';
import type { Host, Item } from '../host.js';
import type { PointerTarget } from '../map/pointing.js';
import type { Poll } from '../timing.js';
import { type Panel, panelTitle } from './parts.js';

const readEveryMs = 2000;

/** A panel that shows one thing and acts on it. It keeps reading, since the socket tells only of what is in view. */
export abstract class ActingPanel<T> implements Panel {
  abstract readonly element: HTMLElement;
  readonly first: HTMLElement;
  protected readonly bar: ActionBar<T>;
  protected readonly reading: Poll;

  constructor(
    protected readonly host: Host,
    readonly item: Item,
    subject: Subject<T>,
    actions: readonly Action<T>[],
  ) {
    this.first = panelTitle(item.id);
    this.reading = keepReading(host.desk, readEveryMs, () => this.read());
    const resume = (): void => {
      this.first.focus();
      this.reading.now();
    };
    this.bar = new ActionBar({ ...subject, hint: host.hint, resume }, actions);
  }

  protected abstract read(): Promise<void>;

  get isDirty(): boolean {
    return this.bar.isDirty;
  }

  takePoint(pointed: PointerTarget): boolean {
    return this.bar.takePoint(pointed);
  }

  stepBack(): boolean {
    return this.bar.stepBack();
  }

  dispose(): void {
    this.reading.stop();
    this.bar.dispose();
  }
}
