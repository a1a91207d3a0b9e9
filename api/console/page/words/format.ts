import { majorUnits, minorUnits, money } from '../../../../schemas/money.js';
import type { Needs } from '../../../../schemas/needs.js';
import type { Line, Point, Ride, Vehicle } from '../../../client/index.js';
import { lineNames, nameIn } from './names.js';

export function durationText(seconds: number): string {
  const whole = Math.round(seconds);
  const minutes = Math.round(whole / 60);
  if (whole < 60) return `${whole} s`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} days`;
  if (minutes >= 100) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  if (whole >= 600 || whole % 60 === 0) return `${minutes} min`;
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export function distanceText(meters: number): string {
  if (meters < 995) return `${Math.round(meters / 10) * 10} m`;
  return `${meters < 100_000 ? (meters / 1000).toFixed(1) : Math.round(meters / 1000).toLocaleString()} km`;
}

/** Only all is 100%. */
export function shareText(share: number): string {
  return `${Math.min(share < 1 ? 99 : 100, Math.round(100 * share))}%`;
}

export function amountText({ fare, price, currency }: Ride): string {
  const amount = fare ?? price;
  return amount === null ? 'Meter' : money(amount, currency);
}

export const surgeText = (multiplier: number): string => (multiplier > 1 ? `, at ${multiplier}× surge` : '');

export function breakdownText(lines: readonly Line[], currency: string): string {
  return lines
    .map(({ name, amount }) => `${nameIn(lineNames, name) ?? name}\u00a0${majorUnits(amount, currency)}`)
    .join(' · ');
}

/** Null if nothing was typed. It throws an error that names the field. */
export function parseAmount(text: string, currency: string, name: string): number | null {
  const amount = minorUnits(text, currency);
  if (amount !== null || text.trim() === '') return amount;
  throw new Error(`${name} must be an amount in ${currency}, with no thousands separator.`);
}

/** A street hail has no rider, and neither has the ride of one who was erased. Only the hail never searched. */
export function riderText({ passenger, riderId, searchStartedAt, pickupAt }: Ride): string {
  const nobody = searchStartedAt === null && pickupAt === null ? 'Street hail' : 'Erased rider';
  return passenger?.name || (riderId ?? nobody);
}

export function needsText({ vehicleClass, seats, features }: Needs): string {
  return [vehicleClass ?? [], seats > 1 ? `${seats} seats` : [], features].flat().join(', ');
}

export function vehicleText({ class: vehicleClass, alsoServes = [], ...rest }: Vehicle): string {
  const others = alsoServes.length > 0 ? `; also serves ${alsoServes.join(', ')}` : '';
  return needsText({ vehicleClass, ...rest }) + others;
}

export function pointText({ lat, lng }: Point): string {
  return `${lat.toFixed(5)}, ${lng.toFixed(5)}`;
}

export function placeText(place: Point): string {
  return place.label ? `${place.label} (${pointText(place)})` : pointText(place);
}

/** Null unless it is `lat, lng` and on the globe. What follows them is the label. `12 5 Avenue` is an address. */
export function parsePoint(text: string): Point | null {
  const [, lat = '', comma, lng, label] =
    /^([-−]?\d+(?:\.\d+)?)(?:\s*(,)\s*|\s+)([-−]?\d+(?:\.\d+)?)(?:,?\s+(.+))?$/.exec(text.trim()) ?? [];
  if (lng === undefined || (!lat.includes('.') && (!comma || label))) return null;
  const degrees = (digits: string): number => Number(digits.replace('−', '-'));
  const point = { lat: degrees(lat), lng: degrees(lng), ...(label && { label }) };
  return Math.abs(point.lat) <= 90 && Math.abs(point.lng) <= 180 ? point : null;
}
