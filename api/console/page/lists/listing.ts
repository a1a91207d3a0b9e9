import type { ListedItem } from './rows.js';

export interface Search {
  /** Trimmed. */
  readonly text: string;
  /** One of the listing's filters, or empty. */
  readonly filter: string;
  /** How many rows are wanted. */
  readonly count: number;
}

/** What one tab lists. */
export interface Listing {
  readonly name: string;
  readonly placeholder: string;
  readonly filterName: string;
  /** The first is empty, and leaves nothing out. */
  readonly filters: Readonly<Record<string, string>>;
  /** Said when there is nothing, and when a search finds nothing. */
  readonly none: string;
  readonly noMatch: string;
  /** Asks the server, and tells whether it has more. */
  read(search: Search): Promise<boolean>;
  /** From what the page knows. It may give more than were wanted. */
  find(search: Search): ListedItem[];
}

export const inOrder = (a: string, b: string): number => Number(a > b) - Number(a < b);
export const includesText = (whole: string | null, text: string): boolean =>
  whole?.toLowerCase().includes(text.toLowerCase()) ?? false;
