import { keepReading } from '../connection.js';
import { find, setText } from '../dom.js';
import type { Host, Item } from '../host.js';
import { needingAttention } from '../model/urgency.js';
import { Rows } from './rows.js';

const maxRides = 1000;
const maxRows = 100;
const readEveryMs = 3000;

/** The rides with an alert, in the whole fleet, in a strip that nothing covers. */
export class Attention {
  private readonly rows: Rows;
  private hasRead = false;

  constructor(
    private readonly host: Host,
    private readonly openItem: () => Item | undefined,
  ) {
    this.rows = new Rows(host, find('#attention ul'));
    // The tab's title has the count, for a dispatcher who is in another.
    keepReading(host.desk, readEveryMs, () => this.read(), true);
  }

  focus(): void {
    this.rows.focusFirst();
  }

  draw(): void {
    const rides = needingAttention(this.host.rides.all());
    const wanted = rides.slice(0, maxRows).map(({ id }) => ({ kind: 'ride' as const, id }));
    // An alert must not wait for the pointer to leave, so while rows hold still a new one joins the end.
    const { items } = this.rows;
    const joining = wanted.filter(({ id }) => !items.some((item) => item.id === id));
    this.rows.show(this.rows.isInUse ? [...items, ...joining] : wanted, this.openItem());
    find('#attention').classList.toggle('calm', rides.length === 0);
    setText(
      find('#attention [role=status]'),
      rides.length > 0 ? String(rides.length) : this.hasRead ? 'Nothing' : '…',
    );
    document.title = rides.length > 0 ? `(${rides.length}) Hailstream` : 'Hailstream';
  }

  private async read(): Promise<void> {
    const { rides } = this.host;
    const askedMs = performance.now();
    await rides.load({ alert: true }, maxRides);
    await rides.confirm(needingAttention(rides.all()), askedMs);
    this.hasRead = true;
    this.draw();
  }
}
