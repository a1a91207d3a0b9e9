import type { ClassicLevel } from 'classic-level';
import { hasEnded } from '../../../schemas/entities.js';
import { storedValues } from '../../../schemas/stored.js';
import type { RideEvent } from '../../../schemas/types.generated.js';
import type { LevelChange } from '../../stores/level-batch.js';
import { WitnessedLevel } from '../../stores/witnessed-level.js';
import { mapBounded } from '../batches.js';
import { markersFrom, personKey, type Markers, type TimelineEvent } from '../erasure.js';
import type { HistoryView, Person } from '../views.js';
import { StoredHistoryView } from './history-view.js';
import { parseEvent, rowOf } from './projection.js';
import { dayMs, historyRetentionMs, type HistoryStore, type ListEntry, type ListRange } from './store.js';

export interface LevelHistoryOptions {
  readonly directory: string;
  readonly now?: () => number;
  /** With false, a write survives the death of the process but not of the machine. */
  readonly sync?: boolean;
}

/*
 * !written                                 when the last batch was written
 * format                                   the format version
 * time-lists                               nothing: set once the lists by pickupAt and endedAt are whole
 * event/<ride>/<offer or nothing>/<version>   the event as JSON
 * list/<list>/<atMs>/<ride>                nothing
 * erased/<role>:<id>                       when
 * written/<day>/<key>                      nothing: it finds the events and entries that are too old
 */
const formatVersion = '1';
const sortable = (number: number): string => String(number).padStart(16, '0');
const eventsPrefix = (rideId: string): string => `event/${encodeURIComponent(rideId)}/`;
const listPrefix = (list: string): string => `list/${encodeURIComponent(list)}/`;
const entryKey = ({ list, atMs, rideId }: ListEntry): string =>
  `${listPrefix(list)}${sortable(atMs)}/${rideId}`;
const markerKey = (person: Person): string => `erased/${personKey(person)}`;
const dayPrefix = (atMs: number): string => `written/${sortable(Math.max(Math.floor(atMs / dayMs), 0))}/`;
const under = (prefix: string): { gt: string; lt: string } => ({ gt: prefix, lt: `${prefix}\x7f` });

type HistoryChange = LevelChange<string>;

const minKeysPerExpiry = 1000;
const changesPerRewind = 10_000;

async function openStore(directory: string, sync: boolean): Promise<WitnessedLevel<string>> {
  const store = await WitnessedLevel.open<string>(directory).catch((error: Error) => {
    throw new Error(
      `The history in ${directory} cannot be opened: ${((error.cause ?? error) as Error).message}`,
      { cause: error },
    );
  });
  const found = await store.level.get('format');
  if (found === undefined) await store.write([['format', formatVersion]], sync);
  else if (found !== formatVersion) {
    await store.close();
    throw new Error(
      `The history in ${directory} has format ${found}, and this version of Hailstream reads format ${formatVersion}.`,
    );
  }
  return store;
}

/** A history that is not whole is refused, with nothing touched. */
export async function openLevelHistoryView({
  directory,
  now = Date.now,
  sync = true,
}: LevelHistoryOptions): Promise<HistoryView> {
  return new StoredHistoryView(new LevelHistoryStore(await openStore(directory, sync), now, sync), true);
}

/** The stored events, a ride at a time. */
async function* timelinesIn(level: ClassicLevel): AsyncGenerator<Map<string, TimelineEvent>> {
  let [prefix, timeline] = ['', new Map<string, TimelineEvent>()];
  for await (const [key, json] of level.iterator(under('event/'))) {
    const event = parseEvent(json);
    if (eventsPrefix(rowOf(event).rideId) !== prefix) {
      yield timeline;
      [prefix, timeline] = [eventsPrefix(rowOf(event).rideId), new Map<string, TimelineEvent>()];
    }
    timeline.set(key, event);
  }
  yield timeline;
}

/**
 * For when the log has lost records. It removes the events from `fromMs` on, so that the log may put back those that
 * it still has. If the log is gone, give no time: the rides that had not ended, and now never will, are removed.
 */
export async function rewindLevelHistory(directory: string, fromMs: number | null): Promise<void> {
  const store = await openStore(directory, true);
  let changes: HistoryChange[] = [];
  try {
    for await (const timeline of timelinesIn(store.level)) {
      const isOver = [...timeline.values()].some((each) => each.type === 'RideEvent' && hasEnded(each.ride));
      for (const [key, { at }] of timeline) {
        if (fromMs === null ? !isOver : at >= fromMs) changes.push([key, null], [dayPrefix(at) + key, null]);
      }
      if (changes.length < changesPerRewind) continue;
      await store.write(changes, true);
      changes = [];
    }
    await store.write(changes, true);
  } finally {
    await store.close();
  }
}

class LevelHistoryStore implements HistoryStore {
  private readonly level: ClassicLevel;
  private hasFailed = false;
  /** Every `written/` key up to this one is gone. */
  private expiredTo = 'written/';

  constructor(
    private readonly store: WitnessedLevel<string>,
    private readonly now: () => number,
    private readonly sync: boolean,
  ) {
    this.level = store.level;
  }

  async put(events: readonly TimelineEvent[], entries: readonly ListEntry[]): Promise<void> {
    const changes: HistoryChange[] = [];
    const put = (key: string, value: string, atMs: number): void => {
      const written = dayPrefix(atMs) + key;
      if (written > this.expiredTo) changes.push([key, value], [written, '']);
    };
    let newestMs = 0;
    for (const event of events) {
      const { rideId, offerId, version } = rowOf(event);
      put(
        `${eventsPrefix(rideId)}${encodeURIComponent(offerId)}/${sortable(version)}`,
        JSON.stringify(event),
        event.at,
      );
      newestMs = Math.max(newestMs, event.at);
    }
    for (const entry of entries) put(entryKey(entry), '', entry.atMs);
    await this.write(changes);
    // Counted from the newest event, as in the embedded log, so that a history left alone does not age.
    await this.expire(Math.min(this.now(), newestMs) - historyRetentionMs, minKeysPerExpiry + changes.length);
  }

  latest(rideIds: readonly string[]): Promise<(RideEvent | null)[]> {
    return mapBounded(rideIds, 8, async (rideId) => {
      const [text] = await this.level
        .values({ ...under(`${eventsPrefix(rideId)}/`), reverse: true, limit: 1 })
        .all();
      return text === undefined ? null : storedValues.history.rideEvent.parse(text);
    });
  }

  async events(rideId: string): Promise<TimelineEvent[]> {
    const texts = await this.level.values(under(eventsPrefix(rideId))).all();
    return texts.map(parseEvent);
  }

  async list({ list, before, fromMs, limit }: ListRange): Promise<ListEntry[]> {
    const prefix = listPrefix(list);
    const range = { gte: prefix + sortable(fromMs), lt: entryKey({ ...before, list }) };
    return (await this.level.keys({ ...range, reverse: true, limit }).all()).map((key) => {
      const slash = key.indexOf('/', prefix.length);
      return { list, atMs: Number(key.slice(prefix.length, slash)), rideId: key.slice(slash + 1) };
    });
  }

  unlist(entries: readonly ListEntry[]): Promise<void> {
    return this.remove(
      entries.flatMap((entry) => [entryKey(entry), dayPrefix(entry.atMs) + entryKey(entry)]),
    );
  }

  /** Every write begins here. */
  async markers(people: readonly Person[]): Promise<Markers> {
    await this.recover();
    return markersFrom(people, await this.level.getMany(people.map(markerKey)));
  }

  async putMarker(person: Person, erasedAtMs: number): Promise<void> {
    const heldMs = (await this.markers([person])).get(personKey(person)) ?? -Infinity;
    if (erasedAtMs > heldMs) await this.write([[markerKey(person), String(erasedAtMs)]]);
  }

  async hasTimeLists(): Promise<boolean> {
    return (await this.level.get('time-lists')) !== undefined;
  }

  async markTimeLists(): Promise<void> {
    await this.recover();
    await this.write([['time-lists', '']]);
  }

  close(): Promise<void> {
    this.hasFailed = false;
    return this.store.close();
  }

  /** A little with every write, and always more than was written. */
  private async expire(beforeMs: number, limit: number): Promise<void> {
    const end = dayPrefix(beforeMs);
    if (this.expiredTo >= end) return;
    const keys = await this.level.keys({ gt: this.expiredTo, lt: end, limit }).all();
    await this.remove(keys.flatMap((key) => [key, key.slice(end.length)]));
    this.expiredTo = keys[limit - 1] ?? end;
  }

  private remove(keys: readonly string[]): Promise<void> {
    return this.write(keys.map((key) => [key, null]));
  }

  private async write(changes: HistoryChange[]): Promise<void> {
    try {
      await this.store.write(changes, this.sync);
    } catch (error) {
      this.hasFailed = this.level.status === 'open';
      throw error;
    }
  }

  /** After a failed write, as on a full disk, LevelDB can lose later ones unless it starts a new journal. */
  private async recover(): Promise<void> {
    if (!this.hasFailed) return;
    await this.store.reopen();
    this.hasFailed = false;
  }
}
