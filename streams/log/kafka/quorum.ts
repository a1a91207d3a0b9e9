import { asError } from './failures.js';

/**
 * The first `needed` answers, without waiting for the rest. It gives fewer once all have settled, or
 * `lingerMs` after the first, and throws the first failure if there is none.
 */
export function firstAnswers<T>(
  asked: readonly Promise<T>[],
  needed: number,
  lingerMs?: number,
): Promise<T[]> {
  return new Promise((resolve, reject) => {
    const answers: T[] = [];
    const failures: Error[] = [];
    let timer: NodeJS.Timeout | undefined;
    const finish = (): void => {
      clearTimeout(timer);
      if (answers.length === 0 && failures.length > 0) reject(asError(failures[0]));
      else resolve([...answers]);
    };
    const count = (): void => {
      if (answers.length >= needed || answers.length + failures.length === asked.length) finish();
      else if (answers.length > 0 && lingerMs !== undefined) timer ??= setTimeout(finish, lingerMs);
    };
    for (const answer of asked) {
      void answer
        .then(
          (value) => answers.push(value),
          (error) => failures.push(asError(error)),
        )
        .then(count);
    }
    count();
  });
}
