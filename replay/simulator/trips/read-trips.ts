import { InputError } from '../../../schemas/input-error.js';
import type { ColumnOverrides } from './columns.js';
import { inferDateOrder } from './date-order.js';
import { rowToTrip, timeTexts, type RowRules } from './row-to-trip.js';
import type { Row } from './rows.js';
import { excerpt, readTable, type TableLayout } from './table.js';
import { needsDateOrder } from './times.js';
import { describeSkipped, type RowCounts, type Trip } from './trip.js';

export interface TripFileOptions extends RowRules {
  readonly columns?: ColumnOverrides;
  /** Told of anything that the user should know about a file that can still be used. */
  readonly onWarning?: (message: string) => void;
}

/**
 * Streams a file's trips in the order of its rows, and counts the rows.
 * Throws an InputError for a file that yields no trip.
 */
export async function readTrips(
  path: string,
  options: TripFileOptions,
  onTrip: (trip: Trip) => void,
): Promise<RowCounts> {
  const { columns = {}, onWarning: warn = () => undefined } = options;
  const counts: RowCounts = { rows: 0, trips: 0, skipped: {} };
  let rules: RowRules = options;
  let firstFault: string | undefined;
  let firstOutside: string | undefined;
  let hasTimeOfDay = false;
  const startOf = (row: Row, layout: TableLayout): string => timeTexts(row, layout).start;

  for await (const { layout, rows } of readTable(path, columns, warn)) {
    for (const row of rows) {
      let result = rowToTrip(row, layout, rules);
      if ('fault' in result && !rules.dateOrder) {
        const { start, end } = timeTexts(row, layout);
        if (needsDateOrder(start) || needsDateOrder(end)) {
          rules = { ...rules, dateOrder: await inferDateOrder(path, columns, warn) };
          result = rowToTrip(row, layout, rules);
        }
      }
      counts.rows++;
      hasTimeOfDay ||= /\d[:h]\d\d|\d{9}|\d{5}[.,]\d|\d[T ]\d\d[.\d]\d/i.test(startOf(row, layout));
      if ('reason' in result) {
        counts.skipped[result.reason] = (counts.skipped[result.reason] ?? 0) + 1;
        if (result.fault) firstFault ??= `Line ${row.line}: cannot read ${excerpt(result.fault)}.`;
        if (result.reason === 'outsideWindow') firstOutside ??= excerpt(startOf(row, layout));
      } else {
        counts.trips++;
        onTrip(result);
      }
    }
  }

  if (counts.rows === 0) throw new InputError(`${path} has a header but no rows.`);
  if (!hasTimeOfDay && counts.skipped.unreadable !== counts.rows) {
    throw new InputError(
      `${path} has dates but no times of day. Name the column with --columns start=COLUMN.`,
    );
  }
  if (counts.trips === 0) {
    const hint = firstOutside ? `Its first trip starts at ${firstOutside}.` : (firstFault ?? '');
    throw new InputError(`${path} has no usable trip: ${describeSkipped(counts.skipped)}. ${hint}`.trim());
  }
  if (firstFault)
    warn(`${path}: ${counts.skipped.unreadable} of ${counts.rows} rows unreadable. ${firstFault}`);
  return counts;
}
