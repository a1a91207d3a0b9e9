import { hasCode, type Ride, type RideStatus } from '../../../client/index.js';
import { find, h, setText } from '../dom.js';
import { rideStatusNames } from '../format.js';
import { isConnected, report } from '../notices.js';
import { coalesced, poll } from '../timing.js';
import type { Host } from './parts.js';
import { RideRows } from './ride-rows.js';

const pageSize = 50;
const maxRows = 1000;
const rideIdPattern = /^\d{1,4}-[0-9a-f]{20}$/;

const order = (a: string, b: string): number => Number(a > b) - Number(a < b);
const newestFirst = (a: Ride, b: Ride): number => order(b.requestedAt, a.requestedAt) || order(a.id, b.id);
const soonestFirst = (a: Ride, b: Ride): number =>
  order(a.pickupAt ?? '', b.pickupAt ?? '') || newestFirst(a, b);

/** Part of an id finds the rides that the page knows of. A whole id also asks the server, for all time. */
export class RideList {
  openId: string | null = null;
  private readonly search = find<HTMLInputElement>('#rides input');
  private readonly status = find<HTMLSelectElement>('#rides select');
  private readonly list = find('#rides ul');
  private readonly newer = find('#rides .newer');
  private readonly older = find('#rides .older');
  private readonly rows: RideRows;
  private readonly reading = poll(5000, () => this.read(), report);
  private count = pageSize;
  private serverHasMore = false;
  /** The search that the rows are the server's answer to. */
  private answered: string | null = null;

  constructor(private readonly host: Host) {
    this.rows = new RideRows(this.list, host.openRide);
    this.status.append(
      ...Object.entries(rideStatusNames).map(([value, name]) => h('option', { value }, name)),
    );
    const readSoon = coalesced(400, this.reading.now);
    find('#rides .filters').addEventListener('input', () => {
      // The next booking due may be the oldest made.
      this.count = this.status.value === 'scheduled' ? maxRows : pageSize;
      this.draw(true);
      readSoon();
    });
    this.search.addEventListener('keydown', (event) => {
      if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
      event.preventDefault();
      this.rows.focusFirst();
    });
    this.newer.addEventListener('click', () => {
      this.draw(true);
      this.rows.focusFirst();
    });
    this.older.addEventListener('click', () => {
      this.count = Math.min(maxRows, this.count + 2 * pageSize);
      this.draw(true);
      this.reading.now();
    });
    host.desk.on('connection', () => this.answered === null && readSoon());
  }

  focusSearch(): void {
    this.search.focus();
    this.search.select();
  }

  searchFor(text: string): void {
    this.search.value = text;
    this.status.value = '';
    this.search.dispatchEvent(new Event('input', { bubbles: true }));
  }

  /** Rows keep their places under the pointer or the keyboard, or a click could open the wrong ride. */
  draw(mayMoveRows = !this.list.matches(':hover, :has(:focus-visible)')): void {
    const found = this.matching();
    const wanted = found.slice(0, this.count);
    const held = this.rows.rides.map((ride) => this.host.rides.get(ride.id) ?? ride);
    const shown = mayMoveRows ? wanted : held;
    this.rows.show(shown, this.openId);
    const newestAt = shown.toSorted(newestFirst)[0]?.requestedAt ?? '';
    const unseen = wanted.filter(({ requestedAt }) => requestedAt > newestAt).length;
    this.newer.hidden = unseen === 0;
    setText(this.newer, `${unseen} newer`);
    this.older.hidden = this.count === maxRows || !(this.serverHasMore || found.length > wanted.length);
    setText(find('#rides .empty'), shown.length > 0 ? '' : this.whyEmpty());
  }

  private get asked(): string {
    return `${this.count} ${this.status.value} ${this.search.value.trim()}`;
  }

  private whyEmpty(): string {
    if (this.answered !== this.asked) return 'Looking…';
    return this.status.value + this.search.value.trim() === ''
      ? 'No rides yet.'
      : 'No ride matches. To search all history, give a whole id.';
  }

  private matching(): Ride[] {
    const text = this.search.value.trim().toLowerCase();
    const status = this.status.value;
    const mentions = ({ id, riderId, driverId }: Ride): boolean =>
      text === '' || [id, riderId, driverId].some((each) => each?.toLowerCase().includes(text));
    return this.host.rides
      .all()
      .filter((ride) => (status === '' || ride.status === status) && mentions(ride))
      .sort(status === 'scheduled' ? soonestFirst : newestFirst);
  }

  private async read(): Promise<void> {
    const { desk, rides } = this.host;
    if (!isConnected(desk)) return;
    const { asked, count } = this;
    const text = this.search.value.trim();
    const status = (this.status.value || undefined) as RideStatus | undefined;
    const queries = text === '' ? [{}] : [{ riderId: text }, { driverId: text }];
    const [haveMore] = await Promise.all([
      Promise.all(queries.map((query) => rides.load({ ...query, status }, count))),
      rideIdPattern.test(text) && this.lookUp(text),
    ]);
    this.serverHasMore = haveMore.includes(true);
    const isNewQuestion = this.answered !== asked;
    this.answered = asked;
    if (isNewQuestion) this.draw(true);
    else this.draw();
  }

  private async lookUp(rideId: string): Promise<void> {
    await this.host.desk.getRide(rideId).catch((error: unknown) => {
      if (!hasCode(error, 'not-found')) throw error;
    });
  }
}
