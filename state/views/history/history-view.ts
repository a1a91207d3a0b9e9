import { createHash } from 'node:crypto';
import { InputError } from '../../../schemas/input-error.js';
import type { Erasure, Ride } from '../../../schemas/types.generated.js';
import {
  eraseFromEvent,
  eraseFromRide,
  peopleIn,
  peopleOfRide,
  personKey,
  writeObeyingMarkers,
  type ErasureAwareStore,
  type Markers,
  type TimelineEvent,
} from '../erasure.js';
import type { HistoryEvent, HistoryView, Person, RidePage, RideQuery } from '../views.js';
import {
  entriesOf,
  laterEntriesOf,
  listFor,
  listsNaming,
  matches,
  timelineOf,
  timeOf,
  withRiderOf,
} from './projection.js';
import { endOfTimeMs, type HistoryStore, type ListEntry, type ListPlace } from './store.js';
import { TimeLists } from './time-lists.js';

/** Bounds the work of one page, however rare its filter. */
const maxEntriesPerPage = 2000;
const entriesPerStep = 200;
/** Longer than any id that the API takes, and far below what a database takes as a key. */
const maxKeyLength = 2000;

const clampTime = (timeMs: number): number => Math.min(Math.max(Math.ceil(timeMs), 0), endOfTimeMs);
const isKey = (text: string): boolean => text.length > 0 && text.length <= maxKeyLength;

/** The history view on any store: everything but the storing. */
export class StoredHistoryView implements HistoryView, ErasureAwareStore {
  private applying: Promise<unknown> = Promise.resolve();
  private readonly timeLists: TimeLists;

  constructor(
    private readonly store: HistoryStore,
    /** For a store in which the last write wins, whatever it holds. */
    private readonly oneWriteAtATime = false,
  ) {
    this.timeLists = new TimeLists(store, (rideIds) => this.inTurn(() => this.listAgain(rideIds)));
  }

  apply(events: readonly HistoryEvent[]): Promise<void> {
    return this.inTurn(() => this.applyNow(events));
  }

  async ride(id: string): Promise<Ride | null> {
    return isKey(id) ? ((await this.store.latest([id]))[0]?.ride ?? null) : null;
  }

  async rides(query: RideQuery): Promise<RidePage> {
    const list = listFor(query);
    const fromMs = clampTime(query.fromMs ?? 0);
    const top: ListPlace = { atMs: clampTime(query.toMs ?? endOfTimeMs), rideId: '' };
    let before = query.cursor === undefined ? top : decodeCursor(list, query.cursor);
    if (before.atMs >= top.atMs) before = top;
    const items: Ride[] = [];
    if (!isKey(list)) return { items, nextCursor: null };
    if ((query.timeField ?? 'requestedAt') !== 'requestedAt') await this.timeLists.whole();
    // One more than is wanted, so that the last page is known to be the last.
    let limit = Math.min(query.limit + 1, maxEntriesPerPage);
    for (let seen = 0; seen < maxEntriesPerPage; seen += limit, limit = entriesPerStep) {
      const entries = await this.store.list({ list, before, fromMs, limit });
      const latest = await this.store.latest(entries.map(({ rideId }) => rideId));
      for (const [index, entry] of entries.entries()) {
        const ride = latest[index]?.ride;
        // A booking that was moved is also listed at its earlier times.
        if (ride && matches(ride, query) && timeOf(ride, query) === entry.atMs) {
          if (items.length >= query.limit) return { items, nextCursor: encodeCursor(list, before) };
          items.push(ride);
        }
        before = entry;
      }
      if (entries.length < limit) return { items, nextCursor: null };
    }
    return { items, nextCursor: encodeCursor(list, before) };
  }

  async timeline(rideId: string): Promise<TimelineEvent[]> {
    return isKey(rideId) ? timelineOf(await this.store.events(rideId)) : [];
  }

  markers(people: readonly Person[]): Promise<Markers> {
    return this.store.markers(people);
  }

  /** An entry goes only after its ride is rewritten, so a sweep that is cut short can be repeated. */
  async sweep(erasure: Omit<Erasure, 'type'>): Promise<void> {
    const markers = new Map([[personKey(erasure), erasure.erasedAt]]);
    const namesThem = (event: TimelineEvent): boolean =>
      peopleIn(event).some((person) => markers.has(personKey(person)));
    for (const { list, looksAhead } of listsNaming(erasure)) {
      let before: ListPlace | undefined = {
        atMs: looksAhead ? endOfTimeMs : erasure.erasedAt + 1,
        rideId: '',
      };
      while (before) {
        const entries: ListEntry[] = await this.store.list({ list, before, fromMs: 0, limit: 50 });
        const timelines = await Promise.all(entries.map(({ rideId }) => this.store.events(rideId)));
        const rewritten = timelines.map((events) =>
          events.filter(namesThem).map((event) => eraseFromEvent(event, markers)),
        );
        await this.put(rewritten.flat());
        // An id that is used afresh can turn up in a ride that was booked before the erasure.
        await this.store.unlist(entries.filter((_, index) => !rewritten[index]?.some(namesThem)));
        before = entries.at(-1);
      }
    }
  }

  async close(): Promise<void> {
    await this.timeLists.stop();
    await this.applying;
    await this.store.close();
  }

  private inTurn(write: () => Promise<void>): Promise<void> {
    if (!this.oneWriteAtATime) return write();
    const written = this.applying.then(write);
    this.applying = written.catch(() => undefined);
    return written;
  }

  private async listAgain(rideIds: readonly string[]): Promise<void> {
    const rides = (await this.store.latest(rideIds)).flatMap((event) => event?.ride ?? []);
    await writeObeyingMarkers(this, rides.flatMap(peopleOfRide), (markers) =>
      this.store.put(
        [],
        rides.flatMap((ride) => laterEntriesOf(eraseFromRide(ride, markers))),
      ),
    );
  }

  private async applyNow(events: readonly HistoryEvent[]): Promise<void> {
    await this.timeLists.markIfEmpty();
    for (const event of events) {
      if (event.type !== 'Erasure') continue;
      await this.store.putMarker(event, event.erasedAt);
      await this.sweep(event);
    }
    await this.put(events.filter((event) => event.type !== 'Erasure'));
  }

  private async put(events: readonly TimelineEvent[]): Promise<void> {
    if (events.length === 0) return;
    await writeObeyingMarkers(this, events.flatMap(peopleIn), (markers) => {
      const stored = events.map((event) => withRiderOf(undefined, eraseFromEvent(event, markers)));
      const entries = new Map(
        stored.flatMap(entriesOf).map((entry) => [`${entry.atMs}/${entry.rideId}/${entry.list}`, entry]),
      );
      return this.store.put(stored, [...entries.values()]);
    });
  }
}

const maxCursorLength = 400;

/** The checksum catches a cursor that was cut short, or that comes from another list. It is no signature. */
function encodeCursor(list: string, { atMs, rideId }: ListPlace): string {
  const place = `${atMs}/${rideId}`;
  const checksum = createHash('sha256').update(`${list}\n${place}`).digest('hex').slice(0, 8);
  return Buffer.from(`${checksum}/${place}`).toString('base64url');
}

function decodeCursor(list: string, cursor: string): ListPlace {
  const text = Buffer.from(cursor.slice(0, maxCursorLength), 'base64url').toString();
  const [, atMs, rideId] = /^\w{8}\/(\d{1,15})\/(.+)$/.exec(text) ?? [];
  const place = { atMs: Number(atMs), rideId: rideId ?? '' };
  if (rideId !== undefined && encodeCursor(list, place) === cursor) return place;
  throw new InputError('cursor must be the nextCursor of an earlier page with the same filters.');
}
