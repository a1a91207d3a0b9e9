import { Duration } from 'luxon';

export interface ClockOffset {
  readonly clock: 'machine' | 'brokers';
  /** Of the log's time. Negative if it is behind. */
  readonly aheadMs: number;
  /** When the embedded log will take it up. */
  readonly followsInMs?: number | null;
}

/** To the second, in its two largest units. */
export function spanText(ms: number): string {
  const seconds = Math.round(Math.abs(ms) / 1000);
  const units = Duration.fromObject({ seconds }).shiftTo('days', 'hours', 'minutes', 'seconds').toObject();
  const largest = Object.entries(units).filter(([, count]) => count > 0);
  const shown = largest.length > 0 ? Object.fromEntries(largest.slice(0, 2)) : { seconds };
  return Duration.fromObject(shown, { locale: 'en' }).toHuman({ listStyle: 'long' });
}

export function describeOffset({ clock, aheadMs, followsInMs = null }: ClockOffset): string {
  const whose = clock === 'machine' ? "this machine's clock" : "a broker's clock";
  const fact = `${whose} is ${spanText(aheadMs)} ${aheadMs > 0 ? 'ahead of' : 'behind'} the log's time`;
  const outlook =
    followsInMs === null
      ? "dispatch goes on by the log's"
      : `the log follows it in ${spanText(followsInMs)}, or at POST /v1/clock/follow`;
  const caveat = clock === 'machine' ? ", but tokens expire by the machine's" : '';
  return `${fact}, and ${outlook}${caveat} (see docs/clocks.md)`;
}
