// Every time is on a market's clock, wherever the browser is.
import { DateTime } from 'luxon';
import { serverNowMs } from '../model/clock.js';

const minutes = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const seconds = { ...minutes, second: '2-digit' } as const;
const day = { month: 'short', day: 'numeric' } as const;
const zone = { timeZoneName: 'short' } as const;
const fieldFormat = "yyyy-MM-dd'T'HH:mm";

type Moment = string | number;

function onClock(at: Moment, timeZone: string): DateTime {
  return DateTime.fromMillis(new Date(at).getTime(), { zone: timeZone });
}

/** On the calendar there: 0 for today, and 1 for tomorrow. */
export function daysAhead(at: Moment, timeZone: string): number {
  const midnightOf = (moment: Moment): DateTime => onClock(moment, timeZone).startOf('day');
  return Math.round(midnightOf(at).diff(midnightOf(serverNowMs())).as('days'));
}

/** To the second, with the day unless it is today. */
export function clockText(at: Moment, timeZone: string): string {
  return onClock(at, timeZone).toLocaleString({ ...(daysAhead(at, timeZone) !== 0 && day), ...seconds });
}

/** To the minute, with the zone, and with the day unless it is today. */
export function shortTimeText(at: Moment, timeZone: string, withDay = daysAhead(at, timeZone) !== 0): string {
  return onClock(at, timeZone).toLocaleString({ ...(withDay && day), ...minutes, ...zone });
}

export function dateText(at: Moment, timeZone: string): string {
  return onClock(at, timeZone).toLocaleString({
    weekday: 'short',
    year: 'numeric',
    ...day,
    ...minutes,
    ...zone,
  });
}

export function dayText(at: Moment, timeZone: string): string {
  const date = onClock(at, timeZone).toLocaleString({ weekday: 'long', ...day });
  const name = ['Today', 'Tomorrow'][daysAhead(at, timeZone)];
  return name ? `${name}, ${date}` : date;
}

/** As the value of a `datetime-local` field. */
export function fieldTime(at: Moment, timeZone: string): string {
  return onClock(at, timeZone).toFormat(fieldFormat);
}

/** The moments at which the clock reads so, in order: none if it skips that time, and two if it is put back. */
export function momentsOf(value: string, timeZone: string): number[] {
  const time = DateTime.fromISO(value, { zone: timeZone });
  if (!time.isValid || !value.startsWith(time.toFormat(fieldFormat))) return [];
  return time
    .getPossibleOffsets()
    .map((each) => each.toMillis())
    .sort((a, b) => a - b);
}
