import type { DriverStatus, Point, Ride, RideStatus } from '../../client/index.js';
import { money } from '../../../schemas/money.js';

export const rideStatusNames: Readonly<Record<RideStatus, string>> = {
  scheduled: 'Booked',
  searching: 'Searching',
  matched: 'Matched',
  arrived: 'Arrived',
  in_progress: 'On trip',
  completed: 'Completed',
  cancelled: 'Cancelled',
  no_driver: 'No driver',
  no_show: 'No-show',
};

export const carStatusNames: Readonly<Record<DriverStatus, string>> = {
  available: 'Free',
  offered: 'Offered',
  busy: 'Busy',
  offline: 'Offline',
};

const timeParts = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const dayParts = { month: 'short', day: 'numeric' } as const;
const today = new Intl.DateTimeFormat(undefined, { ...timeParts, second: '2-digit' });
const otherDay = new Intl.DateTimeFormat(undefined, { ...dayParts, ...timeParts });
const inFull = new Intl.DateTimeFormat(undefined, {
  weekday: 'short',
  year: 'numeric',
  ...dayParts,
  ...timeParts,
  timeZoneName: 'short',
});

/** In the browser's time zone, as every time on the page is. */
export function clockText(at: string | number): string {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? today : otherDay).format(date);
}

export function dateText(at: string | Date): string {
  return inFull.format(new Date(at));
}

export function durationText(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole >= 600 || whole % 60 === 0) return `${Math.round(whole / 60)} min`;
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export function distanceText(meters: number): string {
  return meters < 995 ? `${Math.round(meters / 10) * 10} m` : `${(meters / 1000).toFixed(1)} km`;
}

export function amountText({ fare, price, currency }: Ride): string {
  const amount = fare ?? price;
  return amount === null ? 'Meter' : money(amount, currency);
}

/** A street hail has no rider, and neither has the ride of one who was erased. Only the hail never searched. */
export function riderText({ riderId, searchStartedAt, pickupAt }: Ride): string {
  return riderId ?? (searchStartedAt === null && pickupAt === null ? 'Street hail' : 'Erased rider');
}

export function pointText({ lat, lng }: Point): string {
  return `${lat.toFixed(5)}, ${lng.toFixed(5)}`;
}

/** Null unless it is `lat, lng` and on the globe. */
export function parsePoint(text: string): Point | null {
  const [, lat, lng] = /^\s*(-?\d+(?:\.\d+)?)\s*[,\s]\s*(-?\d+(?:\.\d+)?)\s*$/.exec(text) ?? [];
  const point = { lat: Number(lat), lng: Number(lng) };
  return Math.abs(point.lat) <= 90 && Math.abs(point.lng) <= 180 ? point : null;
}
