// Reports go to standard output. Progress and logs go to standard error.

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function printText(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Waits when the pipe is full, so that a long listing holds little in memory. */
export async function printLine(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await new Promise((resume) => process.stdout.once('drain', resume));
}

export interface Progress {
  /** `share` runs from 0 to 1. */
  update(share: number, note?: string): void;
  finish(): void;
}

const barWidth = 30;

/** A bar on a terminal. Elsewhere, a line every few seconds. */
export function startProgress(label: string): Progress {
  const { isTTY } = process.stderr;
  const everyMs = isTTY ? 100 : 5000;
  let shownAtMs = performance.now();
  return {
    update(share, note = '') {
      if (performance.now() - shownAtMs < everyMs) return;
      shownAtMs = performance.now();
      const done = Math.min(1, Math.max(0, share));
      const percent = `${Math.floor(done * 100)}%`;
      const bar = '█'.repeat(Math.round(done * barWidth)).padEnd(barWidth, '░');
      const line = `${label} ${bar} ${percent} ${note}`.slice(0, (process.stderr.columns || 120) - 1);
      process.stderr.write(isTTY ? `\r${line}\x1b[K` : `${label} ${percent} ${note}\n`);
    },
    finish() {
      if (isTTY) process.stderr.write('\r\x1b[K');
    },
  };
}
