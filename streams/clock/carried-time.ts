// While brokers stamp records with a time that tasks have already passed, ticks carry the time instead.
// They are in the log, so a replay moves its clock exactly as the task did.
import type { LogRecord, RecordHeaders } from '../log/log.js';

const header = 'clock-ms';

export const carrying = (timeMs: number): RecordHeaders => ({ [header]: String(timeMs) });

/** 0 if the record carries none. */
export function carriedMs({ headers }: Pick<LogRecord, 'headers'>): number {
  const text = headers[header];
  return text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : 0;
}
