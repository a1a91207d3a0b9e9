import { expect } from 'vitest';
import { timesSquare } from '../contracts/view-events.js';
import { Caller } from '../storm/caller.js';

export interface Booking {
  readonly riderId: string;
  readonly id: string;
}

const pickupAt = new Date(Date.now() + 86_400_000).toISOString();

export const riderAt = (url: string, id: string) => new Caller(() => url, 'rider', id);

/** A rider's every call is a repeat of their first. */
export async function book(url: string, riderId: string): Promise<Booking> {
  const call = { body: { pickup: timesSquare, pickupAt }, key: 'the one key' };
  const { status, body } = await riderAt(url, riderId).settle('POST', '/v1/requests', call);
  expect(status, JSON.stringify(body)).toBeLessThan(300);
  return { riderId, id: body.id };
}

/** One after another, so that each is a write of its own. */
export async function bookMany(url: string, prefix: string, count: number): Promise<Booking[]> {
  const bookings: Booking[] = [];
  while (bookings.length < count) bookings.push(await book(url, `${prefix}-${bookings.length}`));
  return bookings;
}

/** Only the task's own store can answer a cancel. Gives each answer's status. */
export function cancelAll(url: string, bookings: readonly Booking[]): Promise<number[]> {
  const cancel = ({ riderId, id }: Booking) =>
    riderAt(url, riderId).settle('POST', `/v1/requests/${id}/cancel`, { body: {} });
  return Promise.all(bookings.map(async (booking) => (await cancel(booking)).status));
}

/** The status of each ride that the history lists, by its id. */
export async function listed(url: string): Promise<Record<string, string>> {
  const { body } = await new Caller(() => url, 'operator', 'desk').settle('GET', '/v1/requests?limit=100');
  const { items } = body as unknown as { items: { id: string; status: string }[] };
  return Object.fromEntries(items.map(({ id, status }) => [id, status]));
}

export const allWith = (bookings: readonly Booking[], status: string) =>
  Object.fromEntries(bookings.map(({ id }) => [id, status]));
