import { parse } from 'csv-parse/sync';

export interface Row {
  readonly line: number;
  readonly cells: readonly string[];
}

const maxLinesPerRow = 50;

/**
 * Groups lines into rows. A CSV parser alone would let one stray quote swallow the rest of the file,
 * so only well-formed rows go to it, and any other line is split as it stands.
 */
export class RowSplitter {
  private readonly wellFormed: RegExp;
  private readonly endsInsideQuotes: RegExp;
  private pending: string[] = [];

  constructor(
    private readonly separator: string,
    private nextLine = 1,
  ) {
    const opened = ' *"[^"]*(?:""[^"]*)*';
    const cell = `(?:${opened}" *|(?! *")[^${separator}\\n]*)`;
    const leadingCells = `^(?:${cell}[${separator}])*`;
    this.wellFormed = new RegExp(`${leadingCells}${cell}$`);
    this.endsInsideQuotes = new RegExp(`${leadingCells}${opened}$`);
  }

  /** The rows that these lines complete. */
  split(batch: readonly string[], isLast: boolean): Row[] {
    const lines = this.pending.concat(batch);
    const rows: { line: number; cells: string[] }[] = [];
    const quoted: { row: { cells: string[] }; text: string }[] = [];
    let at = 0;
    while (at < lines.length) {
      const first = lines[at] ?? '';
      const row = { line: this.nextLine + at, cells: first.split(this.separator) };
      const length = first.includes('"') ? this.quotedRowLength(lines, at) : 0;
      if (length === undefined && !isLast) break;
      if (length) quoted.push({ row, text: lines.slice(at, at + length).join('\n') });
      rows.push(row);
      at += length || 1;
    }
    this.pending = lines.slice(at);
    this.nextLine += at;
    const parsed = this.parseQuoted(quoted.map(({ text }) => text));
    quoted.forEach(({ row }, index) => (row.cells = parsed[index] ?? row.cells));
    return rows;
  }

  /** In lines: 0 if its quotes are malformed, and undefined if it needs lines not read yet. */
  private quotedRowLength(lines: readonly string[], at: number): number | undefined {
    let text = lines[at] ?? '';
    for (let length = 1; length <= maxLinesPerRow; length++) {
      if (this.wellFormed.test(text)) return length;
      if (!this.endsInsideQuotes.test(text)) return 0;
      if (at + length === lines.length) return undefined;
      text += `\n${lines[at + length]}`;
    }
    return 0;
  }

  /** All at once, because starting the parser costs more than a row does. */
  private parseQuoted(texts: readonly string[]): (string[] | undefined)[] {
    if (texts.length === 0) return [];
    try {
      const records = parse(texts.join('\n'), {
        delimiter: this.separator,
        record_delimiter: '\n',
        relax_column_count: true,
        relax_quotes: true,
        trim: this.separator !== '\t',
      });
      if (records.length === texts.length) return records;
    } catch {
      // Find the row at fault below, and leave it split as it stands.
    }
    return texts.length === 1 ? [undefined] : texts.flatMap((text) => this.parseQuoted([text]));
  }
}
