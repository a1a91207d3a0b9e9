/** However often it is asked, does the work at most once in `gapMs`, and always after the last ask. */
export function coalesced(gapMs: number, work: () => void): () => void {
  let isDue = false;
  let lastMs = -Infinity;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(
      () => {
        isDue = false;
        lastMs = performance.now();
        work();
      },
      Math.max(0, lastMs + gapMs - performance.now()),
    );
  };
}

export interface Poll {
  /** Reads again at once, or as soon as the read under way has ended. */
  readonly now: () => void;
  readonly stop: () => void;
}

/** Reads now and then every `everyMs`, never twice at once. It rests while the tab is out of sight, unless `evenHidden`. */
export function poll(
  everyMs: number,
  read: () => Promise<void>,
  onError: (error: unknown) => void,
  evenHidden = false,
): Poll {
  let isReading = false;
  let isWanted = false;

  function now(): void {
    isWanted = isReading;
    if (isReading) return;
    isReading = true;
    void read()
      .catch(onError)
      .finally(() => {
        isReading = false;
        if (isWanted) now();
      });
  }

  const whenDue = (): void => void ((document.hidden && !evenHidden) || isReading || now());
  const timer = setInterval(whenDue, everyMs);
  document.addEventListener('visibilitychange', whenDue);
  queueMicrotask(now);
  return {
    now,
    stop() {
      isWanted = false;
      clearInterval(timer);
      document.removeEventListener('visibilitychange', whenDue);
    },
  };
}
