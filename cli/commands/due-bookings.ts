// A backup does not know what was served after it was taken, so whoever restores it is told what to check.
import { readSettings } from '../../api/settings/publish.js';
import { columns, counted } from '../../replay/text.js';
import { isoTime } from '../../schemas/presentation.js';
import { defaultSettings, marketById } from '../../schemas/settings.js';
import type { Storage } from '../storage/storage.js';
import { unfinishedRidesIn } from '../storage/task-records.js';

/** None if no booking has fallen due. */
export async function dueBookingLines(storage: Storage, nowMs: number): Promise<string[]> {
  const settings = (await readSettings(storage))?.settings ?? defaultSettings;
  const rows: string[][] = [];
  for (let partition = 0; partition < storage.partitions; partition++) {
    for (const { ride } of await unfinishedRidesIn(storage.log, partition)) {
      const { id, pickupAt, marketId, driverId, status } = ride;
      const { scheduleLeadSeconds, bookingGraceSeconds } = marketById(settings, marketId);
      if (pickupAt === null || pickupAt - scheduleLeadSeconds * 1000 > nowMs) continue;
      const isOver = pickupAt + bookingGraceSeconds * 1000 <= nowMs;
      const search = isOver ? 'its grace has passed: it will end without a car' : 'a car will be sent';
      rows.push([isoTime(pickupAt), id, driverId === null ? search : `still ${status}, with ${driverId}`]);
    }
  }
  if (rows.length === 0) return [];
  const heading = `${counted(rows.length, 'booking is', 'bookings are')} due, and may have been served since the backup. Cancel any that was:`;
  return [heading, ...columns(rows.sort(), '', '  ')];
}
