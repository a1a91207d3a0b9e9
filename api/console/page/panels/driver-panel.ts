import type { Driver, Position } from '../../../client/index.js';
import { h, setText } from '../dom.js';
import type { Subject } from '../forms/stale-guard.js';
import type { Host } from '../host.js';
import { Rows } from '../lists/rows.js';
import { serverNowMs } from '../model/clock.js';
import { changesIn, driverFacts, type Facts } from '../words/facts.js';
import { durationText, pointText, riderText } from '../words/format.js';
import { problemNames, wordsFor } from '../words/names.js';
import { ActingPanel } from './acting-panel.js';
import { driverActions } from './driver-actions.js';
import { badge, FactList, linkTo, panelFrame } from './parts.js';

const ridesShown = 20;

function driverSubject({ desk }: Host, driverId: string): Subject<Driver> {
  return {
    name: driverId,
    read: () => desk.getDriver(driverId),
    changes: (before, after) => changesIn(driverFacts(before), driverFacts(after)),
  };
}

/** One driver: the car, its place, what can be done, and the latest rides. */
export class DriverPanel extends ActingPanel<Driver> {
  readonly element: HTMLElement;
  private readonly facts = new FactList();
  private readonly rows: Rows;
  private readonly empty = h('p', { class: 'hint' });
  private rideIds: readonly string[] = [];
  private address: string | undefined;

  constructor(
    host: Host,
    private driver: Driver,
  ) {
    super(host, { kind: 'driver', id: driver.id }, driverSubject(host, driver.id), driverActions(host));
    const list = h('ul', { class: 'inset', 'aria-label': "The driver's rides" });
    this.rows = new Rows(host, list);
    const body = h(
      'div',
      { class: 'body' },
      this.facts.element,
      this.bar.element,
      h('h3', {}, 'Latest rides'),
      list,
      this.empty,
    );
    this.element = panelFrame(host, this.first, body);
  }

  shown(): void {
    this.refresh();
    if (this.driver.position) this.host.reveal([this.driver.position]);
  }

  refresh(): void {
    this.driver = this.host.roster.get(this.driver.id) ?? this.driver;
    this.facts.show(this.allFacts());
    this.bar.show(this.driver);
    this.rows.show(this.rideIds.map((id) => ({ kind: 'ride', id })));
    this.host.highlight({ driverId: this.driver.id });
  }

  protected async read(): Promise<void> {
    const { desk, rides } = this.host;
    const [{ position }, { ids }] = await Promise.all([
      desk.getDriver(this.driver.id),
      rides.load({ everDriverId: this.driver.id }, ridesShown),
    ]);
    const [place] = position ? await desk.listPlaces({ at: position, limit: 1 }) : [];
    if (!this.element.isConnected) return;
    this.address = place?.label;
    this.rideIds = ids;
    setText(this.empty, ids.length > 0 ? '' : 'None yet.');
    this.refresh();
  }

  private placeText(position: Position): string {
    const age = durationText(Math.max(0, serverNowMs() - Date.parse(position.at)) / 1000);
    const place = this.address ? `Near ${this.address}` : pointText(position);
    return this.host.rulebook.isOld(position) ? `${place}, but that was ${age} ago` : place;
  }

  private allFacts(): Facts<Node | string> {
    const { driver, host } = this;
    const { status, suspended, problem, position, offer, rank, suggestion } = driver;
    const facts = driverFacts(driver);
    const ride = (id: string | null): Node | null => {
      const known = host.rides.get(id ?? '');
      return id ? linkTo(host, { kind: 'ride', id }, known && riderText(known)) : null;
    };
    const isSilentOnRide = status === 'busy' && (!position || host.rulebook.isOld(position));
    return {
      ...facts,
      Status: badge(suspended ? 'alert' : status, facts.Status ?? ''),
      Offer: ride(offer?.rideId ?? null),
      Ride: ride(driver.rideId),
      'Next ride': ride(driver.nextRideId),
      Problem: problem
        ? `${wordsFor(problemNames, problem)}, so the car gets no offers`
        : isSilentOnRide
          ? 'Silent'
          : null,
      Place: position ? this.placeText(position) : 'Not known',
      Rank:
        rank && linkTo(host, { kind: 'rank', id: rank.zoneId }, `${rank.zoneId}, place ${rank.place ?? '…'}`),
      'Advised to wait': suggestion && pointText(suggestion.target),
    };
  }
}
