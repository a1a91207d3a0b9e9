import type { Ride } from '../../client/index.js';
import { BookingPanel } from './booking/booking-panel.js';
import { EditPanel } from './booking/edit-panel.js';
import type { Wish } from './booking/wish.js';
import { find, setText } from './dom.js';
import type { Host, Item } from './host.js';
import type { PointerTarget } from './map/pointing.js';
import { notify } from './notices.js';
import { DriverPanel } from './panels/driver-panel.js';
import type { Panel } from './panels/parts.js';
import { RankPanel } from './panels/rank-panel.js';
import { RidePanel } from './panels/ride-panel.js';
import type { SidePanel } from './side.js';
import { explain } from './words/errors.js';

/** Which panel opens for what. */
export class Navigation {
  private draft: BookingPanel | null = null;

  constructor(
    private readonly host: Host,
    private readonly side: SidePanel,
  ) {}

  open(item: Item): void {
    const create = this.panelFor(item);
    if (create) return this.side.open(create);
    const { desk } = this.host;
    (item.kind === 'ride' ? desk.getRide(item.id) : desk.getDriver(item.id)).then(
      () => this.panelFor(item) && this.open(item),
      (error: unknown) => notify(explain(error)),
    );
  }

  edit(ride: Ride, change?: Partial<Wish>, why?: string): void {
    this.side.open(() => new EditPanel(this.host, ride, change, why));
  }

  /** Returns to the draft, if there is one. */
  book(): void {
    if (this.draft && this.side.panel === this.draft) this.draft.first.focus();
    else this.side.open(() => this.draft ?? this.newDraft());
  }

  async bookAgain(earlier: Ride): Promise<void> {
    if (!this.draft || (await this.draft.discard())) this.side.open(() => this.newDraft(earlier));
  }

  point(pointed: PointerTarget): void {
    if (this.side.panel?.takePoint(pointed)) return;
    const { ride, car } = pointed;
    const rideId = ride?.id ?? car?.rideId;
    if (rideId) this.open({ kind: 'ride', id: rideId });
    else if (car) this.open({ kind: 'driver', id: car.id });
  }

  drawBookButton(): void {
    setText(find('#book'), this.draft && this.side.panel !== this.draft ? 'Resume booking' : 'Book a ride');
  }

  private newDraft(earlier?: Ride): BookingPanel {
    const ended = (): void => {
      if (this.draft === draft) this.draft = null;
      this.drawBookButton();
    };
    const draft: BookingPanel = new BookingPanel(this.host, ended, earlier);
    return (this.draft = draft);
  }

  /** Undefined until the page knows of the ride or driver. */
  private panelFor({ kind, id }: Item): (() => Panel) | undefined {
    const { host } = this;
    if (kind === 'rank') return () => new RankPanel(host, id);
    if (kind === 'driver') {
      const driver = host.roster.get(id);
      return driver && (() => new DriverPanel(host, driver));
    }
    const ride = host.rides.get(id);
    return ride && (() => new RidePanel(host, ride));
  }
}
