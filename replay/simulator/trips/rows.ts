import { CsvError, parse } from 'csv-parse/sync';

export interface Row {
  readonly line: number;
  readonly cells: readonly string[];
}

const maxLinesPerRow = 50;

/**
 * Groups lines into rows. A CSV parser alone would let one stray quote swallow the rest of the file,
 * so it sees only a few lines at a time, and a line that it refuses is split as it stands.
 */
export class RowSplitter {
  private pending: string[] = [];

  constructor(
    private readonly separator: string,
    private nextLine = 1,
  ) {}

  /** The rows that these lines complete. */
  split(batch: readonly string[], isLast: boolean): Row[] {
    const lines = this.pending.concat(batch);
    const rows: Row[] = [];
    let at = 0;
    const add = (parsed?: string[], end = at + 1): void => {
      const first = lines[at] ?? '';
      // The parser trims, and a line with no quote must read the same whatever lies near it.
      const cells = parsed && first.includes('"') ? parsed : first.split(this.separator);
      rows.push({ line: this.nextLine + at, cells });
      at = end;
    };
    while (at < lines.length) {
      const start = at;
      if (lines[at]?.includes('"')) {
        const isOpen = this.parse(lines.slice(at, at + maxLinesPerRow), (cells, end) =>
          add(cells, start + end),
        );
        if (isOpen && !isLast && at + maxLinesPerRow > lines.length) break;
      }
      if (at === start) add();
    }
    this.pending = lines.slice(at);
    this.nextLine += at;
    return rows;
  }

  /** Gives each row up to the first fault, with its last line. True if the fault is a quote still open. */
  private parse(lines: readonly string[], onRow: (cells: string[], lastLine: number) => void): boolean {
    try {
      parse(lines.join('\n'), {
        delimiter: this.separator,
        record_delimiter: '\n',
        relax_column_count: true,
        // Together these allow a quote inside a bare cell, but no text after a closing quote.
        relax_quotes: true,
        trim: true,
        on_record: (cells, info) => void onRow(cells, info.lines),
      });
      return false;
    } catch (error) {
      return error instanceof CsvError && error.code === 'CSV_QUOTE_NOT_CLOSED';
    }
  }
}
