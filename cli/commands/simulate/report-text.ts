import type { SimulationReport } from '../../../replay/simulator/report.js';
import { describeSkipped, type RowCounts } from '../../../replay/simulator/trips/trip.js';
import { counted } from '../../../replay/text.js';
import { moneyWithSymbol } from '../../../schemas/money.js';

export interface FullReport extends SimulationReport, Pick<RowCounts, 'rows' | 'skipped'> {
  /** Only against a live server: calls that failed for good, by problem code. */
  readonly errors?: number;
  readonly errorsByCode?: Readonly<Record<string, number>>;
}

const count = (value: number): string => value.toLocaleString('en-US');

export function reportText(report: FullReport, hasFile: boolean): string {
  const { requested, meanWaitSeconds, p90WaitSeconds, errors, errorsByCode = {} } = report;
  const share = (value: number): string =>
    `${count(value)} (${((100 * value) / (requested || 1)).toFixed(1)}%)`;
  const fares = Object.entries(report.fares).map(([currency, total]) => moneyWithSymbol(total, currency));
  const codes = Object.entries(errorsByCode).map(([code, times]) => `${times} ${code}`);
  const lines: [label: string, text: string | false][] = [
    ['Rows', hasFile && count(report.rows)],
    ['Skipped', hasFile && describeSkipped(report.skipped)],
    ['Requested', count(requested)],
    ['Completed', share(report.completed)],
    ['No driver', share(report.noDriver)],
    ['Cancelled', share(report.cancelled)],
    ['Refused', report.refused > 0 && share(report.refused)],
    [
      'Wait',
      meanWaitSeconds === null
        ? 'nobody was picked up'
        : `mean ${meanWaitSeconds} s, 90% within ${p90WaitSeconds} s`,
    ],
    ['Chained', report.chained > 0 && `${counted(report.chained, 'ride')} taken before the last drop-off`],
    [
      'Empty',
      report.emptyMetersPerRide !== null &&
        `${count(report.emptyMetersPerRide)} m driven without a rider, for each ride`,
    ],
    [
      'Offers',
      `${count(report.offers)}, of which ${count(report.declinedOffers)} declined and ${count(report.expiredOffers)} expired`,
    ],
    ['Fares', fares.length > 0 && `${fares.join(' + ')}, with surge on ${counted(report.surged, 'ride')}`],
    ['Errors', errors !== undefined && (codes.join(', ') || 'none')],
  ];
  return lines.flatMap(([label, text]) => (text === false ? [] : `${label.padEnd(11)}${text}`)).join('\n');
}
