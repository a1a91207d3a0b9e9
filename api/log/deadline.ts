import { Problem } from '../problems.js';

export const replyTimeoutMs = 5000;

/** Waits for work on the log. Unless it is refused, the write may have happened, and a repeat is safe. */
export function withinDeadline<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(
        new Problem('outcome-unknown', `There was no reply in ${replyTimeoutMs / 1000} s. Repeat the call.`),
      );
    }, replyTimeoutMs);
    void work
      .then(resolve, (cause: unknown) => {
        reject(
          cause instanceof Problem
            ? cause
            : new Problem('unavailable', 'The log cannot be written just now. Repeat the call.', { cause }),
        );
      })
      .finally(() => clearTimeout(timer));
  });
}
