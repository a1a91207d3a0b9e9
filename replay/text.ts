// Small pieces of wording and layout that the text and HTML reports share.
import type { Point } from '../geo/distance.js';

/** Control characters, and the marks that reorder or break a line. */
const unprintable = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Shows such characters as JSON escapes, so that users' text cannot command a terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(unprintable, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : plural}`;
}

export function duration(ms: number): string {
  if (Math.abs(ms) < 1000) return `${Math.round(ms)} ms`;
  if (Math.abs(ms) < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

export function distance(meters: number): string {
  return meters < 999.5 ? `${Math.round(meters)} m` : `${(meters / 1000).toFixed(1)} km`;
}

export const placeText = (point: Point | null): string =>
  point ? `${point.lat.toFixed(6)},${point.lng.toFixed(6)}` : '';

/** The time of day of an ISO 8601 time. */
export const timeOfDay = (iso: string): string => iso.slice(11, 23);

/** Lines with their columns aligned: to the right where `alignment` has an `r`. */
export function columns(rows: readonly (readonly string[])[], alignment = '', indent = ''): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, cell.length)));
  const pad = (cell: string, at: number): string =>
    alignment[at] === 'r' ? cell.padStart(widths[at] ?? 0) : cell.padEnd(widths[at] ?? 0);
  return cells.map((row) => `${indent}${row.map(pad).join('  ')}`.trimEnd());
}
