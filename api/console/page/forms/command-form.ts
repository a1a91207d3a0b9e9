// Sending a command from a form, so that the page never claims an outcome that it does not know.
import { hasCode, newIdempotencyKey } from '../../../client/index.js';
import { setText } from '../dom.js';
import { explain } from '../words/errors.js';

/** Sends one fixed body, and shows its success. It may be called again with the same key. */
export type Send = (idempotencyKey: string) => Promise<void>;

const resendEveryMs = 1500;
const resendForMs = 120_000;

const leavesDoubt = (error: unknown): boolean =>
  hasCode(error, 'unreachable', 'unexpected-answer', 'outcome-unknown', 'unavailable', 'internal');

/** Such a failure says nothing of the call itself, nor of an earlier try. */
export const isPassing = (error: unknown): boolean =>
  leavesDoubt(error) || hasCode(error, 'overloaded', 'rate-limited');

export function showProblem(problem: Element, text: string): void {
  if (problem.textContent === text) return;
  setText(problem, text);
  if (text !== '') problem.scrollIntoView({ block: 'nearest' });
}

/** Takes one submission at a time, and shows in `problem` why one failed. */
export function onSubmit(form: HTMLFormElement, problem: Element, submit: () => Promise<void>): void {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    if (form.ariaBusy === 'true') return;
    form.ariaBusy = 'true';
    setText(problem, '');
    void submit()
      .catch((error: unknown) => showProblem(problem, explain(error)))
      .finally(() => (form.ariaBusy = 'false'));
  });
}

interface Attempt {
  readonly send: Send;
  readonly key: string;
  readonly sentMs: number;
  tries: number;
}

/**
 * A command whose answer is lost is repeated under its key until the server says what became of it.
 * Until then the form sends nothing else, whatever has been typed since.
 */
export class CommandForm {
  private attempt: Attempt | null = null;
  private sending: Promise<void> | null = null;
  private resend: ReturnType<typeof setTimeout> | undefined;

  /** `prepare` gives null if the dispatcher thought better of it. */
  constructor(
    form: HTMLFormElement,
    private readonly problem: Element,
    prepare: () => Promise<Send | null>,
  ) {
    onSubmit(form, problem, async () => {
      if (!this.attempt) {
        const send = await prepare().catch((error: unknown) => {
          throw isPassing(error) ? new Error(`Nothing was done. ${explain(error)}`) : error;
        });
        if (!send || !form.isConnected) return;
        this.attempt = { send, key: newIdempotencyKey(), sentMs: performance.now(), tries: 0 };
      }
      await this.settle(this.attempt);
    });
  }

  get isInDoubt(): boolean {
    return this.attempt !== null;
  }

  /** Sends nothing more. */
  abandon(): void {
    clearTimeout(this.resend);
    this.attempt = null;
  }

  private settle(attempt: Attempt): Promise<void> {
    clearTimeout(this.resend);
    return (this.sending ??= this.send(attempt).finally(() => (this.sending = null)));
  }

  private async send(attempt: Attempt): Promise<void> {
    try {
      attempt.tries++;
      await attempt.send(attempt.key);
      this.attempt = null;
      setText(this.problem, '');
    } catch (error) {
      if (this.attempt !== attempt) return;
      if (!(attempt.tries > 1 ? isPassing : leavesDoubt)(error)) {
        this.attempt = null;
        return showProblem(this.problem, explain(error));
      }
      const goesOn = performance.now() - attempt.sentMs < resendForMs;
      if (goesOn) this.resend = setTimeout(() => void this.settle(attempt), resendEveryMs);
      const next = goesOn ? 'The page keeps trying, and will not do it twice.' : 'Try again to find out.';
      showProblem(this.problem, `It is not known yet whether this went through. ${explain(error)} ${next}`);
    }
  }
}
