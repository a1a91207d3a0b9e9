import { describe, expect, test } from 'vitest';
import { InputError } from '../../schemas/input-error.js';
import type { HistoryEvent, HistoryView, RideQuery } from '../../state/views/views.js';
import { deliveries } from './deliveries.js';
import { asWrittenBefore, details, erasure, noDetails, offerEvent, rideEvent, t0 } from './view-events.js';

const dayMs = 86_400_000;
let cases = 0;

/** A ride that one driver declines, and the next accepts and completes. Every call has people of its own. */
export function story() {
  const n = cases++;
  const [id, rider, decliner, driver] = [`0-ride${n}`, `rider/${n}é`, `decliner${n}`, `driver${n}`];
  const weighed = (driverId: string) => ({
    driverId,
    pickupMeters: 100,
    pickupEtaSeconds: 30,
    cost: 31,
    heldSince: null,
  });
  const second = { attempt: 2, driverId: driver, offeredAt: t0 + 3 };
  const matched = { riderId: rider, driverId: driver, matchedAt: t0 + 4 };
  const events = [
    rideEvent(id, 1, { riderId: rider }, { actor: { role: 'rider', id: rider } }),
    offerEvent(
      id,
      1,
      { driverId: decliner, offeredAt: t0 },
      { choice: weighed(decliner), runnersUp: [weighed(driver)] },
    ),
    offerEvent(
      id,
      2,
      { driverId: decliner, offeredAt: t0, status: 'declined' },
      { at: t0 + 2, actor: { role: 'driver', id: decliner }, reason: 'too far from my home' },
    ),
    offerEvent(id, 1, second, { choice: weighed(driver) }),
    offerEvent(
      id,
      2,
      { ...second, status: 'accepted' },
      { at: t0 + 4, actor: { role: 'driver', id: driver } },
    ),
    rideEvent(id, 2, { ...matched, status: 'matched' }, { cause: 'matched' }),
    rideEvent(
      id,
      10,
      { ...matched, status: 'completed', fare: 950, endedAt: t0 + 5 },
      { cause: 'completed', actor: { role: 'operator', id: 'desk' }, reason: 'left at 5 Elm Street' },
    ),
  ] as const;
  return { id, rider, decliner, driver, events, last: events[6].ride };
}

export async function allPages(view: HistoryView, query: RideQuery) {
  const pages: string[][] = [];
  let cursor: string | undefined;
  do {
    const page = await view.rides({ ...query, cursor });
    pages.push(page.items.map(({ id }) => id));
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return pages;
}

/** What every history view promises. The tests share one view, which starts empty and has the real clock. */
export function historyViewContract(name: string, theView: () => HistoryView) {
  async function inAnyOrder(
    extra: (told: ReturnType<typeof story>) => HistoryEvent[],
    check: (view: HistoryView, told: ReturnType<typeof story>) => Promise<void>,
  ) {
    for (let order = 0; order < 6; order++) {
      const told = story();
      const batches = deliveries<HistoryEvent>([...told.events, ...extra(told)], 3)[order] ?? [];
      // The last order comes all at once, as from several projectors.
      if (order === 5) await Promise.all(batches.map((batch) => theView().apply(batch)));
      else for (const batch of batches) await theView().apply(batch);
      await check(theView(), told);
    }
  }

  describe(`the history view contract: ${name}`, () => {
    test.each(['0-unknown', '', '/', 'x'.repeat(70_000)])('an unknown id is a miss (%#)', async (id) => {
      const view = theView();
      await view.apply([]);
      expect([await view.ride(id), await view.timeline(id)]).toEqual([null, []]);
      expect(await view.rides({ riderId: id, limit: 5 })).toEqual({ items: [], nextCursor: null });
    });

    test('what an earlier release stored without a field is read with its default', async () => {
      const { id, events, last } = story();
      await theView().apply(events.map((event) => asWrittenBefore(event, 'pickupAt', 'releasedDriverId')));
      expect([await theView().ride(id), await theView().timeline(id)]).toEqual([last, events]);
    });

    test('a ride has its highest version, and a timeline each event once and in order', async () => {
      await inAnyOrder(
        () => [],
        async (view, { id, rider, driver, decliner, events, last }) => {
          expect(await view.ride(id)).toEqual(last);
          expect(await view.timeline(id)).toEqual(events);
          expect(await view.rides({ riderId: rider, limit: 1 })).toEqual({ items: [last], nextCursor: null });
          expect(await allPages(view, { driverId: driver, limit: 9 })).toEqual([[id]]);
          expect(await allPages(view, { driverId: decliner, limit: 9 })).toEqual([[]]);
        },
      );
    });

    test('a ride leaves the lists of a driver who gave it up, and of a status it has left', async () => {
      const view = theView();
      const base = { riderId: 'eve', requestedAt: t0 - dayMs };
      await view.apply([
        rideEvent('0-given-up', 1, { ...base, status: 'scheduled' }),
        rideEvent('0-given-up', 2, { ...base, status: 'matched', driverId: 'quitter' }),
        rideEvent('0-given-up', 3, base, { releasedDriverId: 'quitter' }),
      ]);
      expect(await allPages(view, { driverId: 'quitter', limit: 5 })).toEqual([[]]);
      expect(await allPages(view, { status: 'scheduled', limit: 5 })).toEqual([[]]);
      await view.apply([erasure('driver', 'quitter', t0)]);
      expect(JSON.stringify(await view.timeline('0-given-up'))).not.toContain('quitter');
    });

    test('pages run newest first across ties, days and months, under every filter', async () => {
      const view = theView();
      const toMs = t0 - 10 * dayMs;
      const events = Array.from({ length: 80 }, (_, n) =>
        rideEvent(`1-${999 - n}`, 1, {
          requestedAt: toMs - 1 - (n >> 1) * 9 * dayMs,
          riderId: `pager${n % 2}`,
          driverId: `paged${n % 3}`,
          status: n % 5 ? 'completed' : 'cancelled',
        }),
      );
      await view.apply(events.toReversed());
      const filters: Partial<RideQuery>[] = [
        {},
        { riderId: 'pager1' },
        { driverId: 'paged2' },
        { status: 'cancelled' },
        { status: 'completed', driverId: 'paged0', riderId: 'pager0' },
        { fromMs: toMs - 1 - 90 * dayMs, toMs: toMs - 1 - 18 * dayMs },
        { fromMs: t0 },
      ];
      for (const filter of filters) {
        const { fromMs = 0, toMs: untilMs = toMs, ...fields } = filter;
        const expected = events
          .map(({ ride }) => ride)
          .filter((ride) => ride.requestedAt >= fromMs && ride.requestedAt < untilMs)
          .filter((ride) =>
            Object.entries(fields).every(([field, value]) => Reflect.get(ride, field) === value),
          );
        for (const limit of [5, 100]) {
          const pages = await allPages(view, { toMs, ...filter, limit });
          expect(pages.flat()).toEqual(expected.map(({ id }) => id));
          expect(pages).toHaveLength(Math.max(1, Math.ceil(expected.length / limit)));
        }
      }
    });

    test.each(['pickupAt', 'endedAt'] as const)(
      'rides are listed by %s, at their last such time',
      async (timeField) => {
        const view = theView();
        const [riderId, driverId] = [`${timeField}-rider`, `${timeField}-driver`];
        // Bookings lie ahead, and other tests' rides end about now.
        const baseMs = t0 + (timeField === 'pickupAt' ? 20 : -200) * dayMs;
        const ride = (n: number, version: number, atMs: number | null) =>
          rideEvent(`4-${timeField}${n}`, version, {
            riderId,
            driverId,
            requestedAt: t0 - 201 * dayMs - n,
            [timeField]: atMs,
          });
        await view.apply([
          ...Array.from({ length: 12 }, (_, n) => ride(n, 2, baseMs + n * 7 * dayMs)),
          ride(3, 1, baseMs + 1),
          ride(12, 1, baseMs + 2),
          ride(12, 2, null),
        ]);
        const range = { timeField, fromMs: baseMs, toMs: baseMs + 70 * dayMs };
        const expected = [9, 8, 7, 6, 5, 4, 3, 2, 1, 0].map((n) => `4-${timeField}${n}`);
        for (const filter of [{}, { riderId }, { driverId }, { status: 'searching' } as const])
          expect((await allPages(view, { ...range, ...filter, limit: 4 })).flat()).toEqual(expected);

        await view.apply([erasure('rider', riderId, t0)]);
        expect(await allPages(view, { ...range, riderId, limit: 4 })).toEqual([[]]);
        expect((await allPages(view, { ...range, limit: 99 })).flat()).toEqual(expected);
      },
    );

    test('an offer shows the details that its ride had then, and an erasure takes them all', async () => {
      const view = theView();
      const amended = rideEvent(
        '5-amended',
        2,
        { riderId: 'mover', ...details },
        { at: t0 + 2, cause: 'amended' },
      );
      await view.apply([
        rideEvent('5-amended', 1, { riderId: 'mover' }),
        offerEvent('5-amended', 1, { offeredAt: t0 + 1 }),
        amended,
        offerEvent('5-amended', 1, { attempt: 2, offeredAt: t0 + 2 }),
      ]);
      const notes = (await view.timeline('5-amended')).flatMap((event) =>
        'offer' in event ? [event.offer.note] : [],
      );
      expect(notes).toEqual([null, details.note]);
      await view.apply([erasure('rider', 'mover', t0 + 3)]);
      expect(await view.ride('5-amended')).toMatchObject(noDetails);
      expect(JSON.stringify(await view.timeline('5-amended'))).not.toContain('Elm');
    });

    test('a cursor that is not from an earlier page of that list is refused by name', async () => {
      const view = theView();
      await view.apply(['0-c1', '0-c2'].map((id) => rideEvent(id, 1, { riderId: 'cursed' })));
      const cursor = (await view.rides({ riderId: 'cursed', limit: 1 })).nextCursor as string;
      const bad = ['', 'null', '%%%', cursor.slice(0, -2), `${cursor}A`, 'A'.repeat(100_000)];
      for (const query of [
        ...bad.map((text) => ({ riderId: 'cursed', cursor: text })),
        { riderId: 'other', cursor },
      ]) {
        const refusal = view.rides({ ...query, limit: 1 });
        await expect(refusal).rejects.toThrow(InputError);
        await expect(refusal).rejects.toThrow('cursor');
      }
    });

    test('an erased rider leaves no id, place or words, and may ride afresh', async () => {
      await inAnyOrder(
        ({ id, rider }) => [
          erasure('rider', rider, t0 + 10),
          erasure('rider', rider, t0 - 1),
          rideEvent(`${id}-fresh`, 1, { riderId: rider, requestedAt: t0 + 11 }),
        ],
        async (view, { id, rider, driver, events, last }) => {
          await view.apply(events);
          const timeline = await view.timeline(id);
          expect(timeline.map((event) => event.id)).toEqual(events.map((event) => event.id));
          expect(JSON.stringify(timeline)).not.toMatch(/rider\/|"lat"|Elm Street/);
          const anonymous = { ...last, riderId: null, pickup: null, dropoff: null };
          expect((await view.rides({ driverId: driver, limit: 9 })).items).toEqual([anonymous]);
          expect(await allPages(view, { riderId: rider, limit: 9 })).toEqual([[`${id}-fresh`]]);
        },
      );
    });

    test('an erased driver goes from rides, offers, runners-up and street hails', async () => {
      await inAnyOrder(
        ({ id, driver, decliner }) => [
          rideEvent(`${id}-hail`, 1, { riderId: null, driverId: driver, matchedAt: t0 }),
          erasure('driver', driver, t0 + 10),
          erasure('driver', decliner, t0 + 10),
        ],
        async (view, { id, driver, events, last }) => {
          const timeline = await view.timeline(id);
          expect(timeline).toHaveLength(events.length);
          expect(JSON.stringify(timeline)).not.toMatch(/driver\d|decliner|my home/);
          expect(await view.ride(id)).toEqual({ ...last, driverId: null });
          expect(await view.ride(`${id}-hail`)).toMatchObject({ driverId: null, pickup: null, price: 900 });
          expect(await allPages(view, { driverId: driver, limit: 9 })).toEqual([[]]);
        },
      );
    });

    test('an erasure reaches every one of many rides', async () => {
      const view = theView();
      const rides = Array.from({ length: 120 }, (_, n) =>
        rideEvent(`2-${n}`, 1, { riderId: 'regular', driverId: 'theirs' }),
      );
      await view.apply(rides);
      await view.apply([erasure('rider', 'regular', t0)]);
      const { items } = await view.rides({ driverId: 'theirs', limit: 200 });
      expect(items.map(({ riderId }) => riderId)).toEqual(rides.map(() => null));
    });

    test('rides are kept for 400 days', async () => {
      const view = theView();
      const aged = (days: number) =>
        rideEvent(`3-${days}`, 1, { riderId: 'elder', requestedAt: t0 - days * dayMs });
      await view.apply([aged(402), aged(399), aged(0)]);
      expect(await view.ride('3-402')).toBeNull();
      expect(await allPages(view, { riderId: 'elder', limit: 9 })).toEqual([['3-0', '3-399']]);
    });
  });
}
