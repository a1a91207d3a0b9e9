import { hasCode } from '../../../client/index.js';

/** What a form acts on, such as a ride. */
export interface Subject<T> {
  /** As a sentence would name it. */
  readonly name: string;
  read(): Promise<T>;
  /** A sentence for each difference that a dispatcher would mind. */
  changes(before: T, after: T): string[];
}

/** Lets a command through only if its subject is still as the dispatcher saw it. */
export class StaleGuard<T> {
  /** `onChange` is given what is now true, and the message that says so. */
  constructor(
    private readonly subject: Subject<T>,
    private seen: T,
    private readonly onChange: (latest: T, message: string) => void,
  ) {}

  /** Gives the latest, or throws an error that says what has changed. That then counts as seen. */
  async check(): Promise<T> {
    const latest = await this.subject.read();
    const changes = this.subject.changes(this.seen, latest);
    this.seen = latest;
    if (changes.length === 0) return latest;
    const message = `Nothing was done, because ${this.subject.name} has changed. ${changes.join(' ')}`;
    this.onChange(latest, message);
    throw new Error(message);
  }

  /** For a change that came between the check and the command. */
  async explaining<R>(command: Promise<R>): Promise<R> {
    try {
      return await command;
    } catch (error) {
      if (hasCode(error, 'version-conflict', 'offer-closed', 'invalid-transition')) await this.check();
      throw error;
    }
  }
}
