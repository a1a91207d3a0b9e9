import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';

/** Counts sleep, outlives the process, and cannot be set. */
export interface BootReading {
  readonly id: string;
  readonly uptimeMs: number;
}

export interface MachineClocks {
  readonly wallMs: () => number;
  readonly steadyMs: () => number;
  /** Null where the system does not name its boots, which is everywhere but Linux. */
  readonly boot: () => BootReading | null;
}

/** For durations: nobody can set it. It begins near the epoch time, so that 0 can stand for long ago. */
export function steadyMs(): number {
  return Math.floor(performance.timeOrigin + performance.now());
}

function boot(): BootReading | null {
  try {
    return { id: readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(), uptimeMs: uptime() * 1000 };
  } catch {
    return null;
  }
}

export const thisMachine: MachineClocks = { wallMs: () => Date.now(), steadyMs, boot };
