/** Resolves at the first SIGINT or SIGTERM. A second one, after a moment, ends the process at once. */
export function untilSignalled(): Promise<void> {
  return new Promise((resolve) => {
    let firstAtMs: number | undefined;
    const onSignal = (): void => {
      // npm passes on a Ctrl-C that the terminal has already delivered.
      if (performance.now() - (firstAtMs ??= performance.now()) > 500) process.exit(1);
      resolve();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}
