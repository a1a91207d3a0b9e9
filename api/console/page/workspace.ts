import type { StyleSpecification } from 'maplibre-gl';
import type { Bounds } from '../../client/index.js';
import { find, h, setText } from './dom.js';
import { CityMap, noHighlight } from './map/city-map.js';
import type { PointerTarget } from './map/pointing.js';
import { wholeWorld } from './model/bounds.js';
import { LiveCity } from './model/live-city.js';
import { RideStore } from './model/rides.js';
import { isConnected, report, showConnection } from './notices.js';
import { BookingPanel } from './panels/booking-panel.js';
import { showLegend, showTrends } from './panels/figures.js';
import type { Host } from './panels/parts.js';
import { RideList } from './panels/ride-list.js';
import { RidePanel } from './panels/ride-panel.js';
import { SidePanel } from './side.js';
import { type SignedIn, signOut } from './sign-in.js';
import { coalesced } from './timing.js';

/** However many messages come, nothing is drawn again sooner than this. */
const redrawGapMs = 250;
/** Three of the slowest poll's rounds. */
const rideMemoryMs = 60_000;

/** Wires the signed-in page together. */
export class Workspace {
  private readonly host: Host;
  private readonly city: LiveCity;
  private readonly list: RideList;
  private readonly side = new SidePanel(() => this.clearMarks());
  private map: CityMap | null = null;

  constructor(session: SignedIn, baseMap: StyleSpecification | null) {
    const { desk } = session;
    find('#workspace').hidden = false;
    setText(find('#operator'), session.operatorId);
    showConnection(desk);
    this.city = new LiveCity(desk);
    this.city.fleet.glides = !matchMedia('(prefers-reduced-motion: reduce)').matches;
    this.host = {
      ...session,
      rides: new RideStore(desk),
      highlight: (highlight) => this.map?.highlight(highlight),
      hint: (text) => setText(find('#map-hint'), this.map ? text : ''),
      focusMap: () => this.map?.focus(),
      openRide: (rideId) => this.openRide(rideId),
      closePanel: () => this.side.close(),
    };
    this.list = new RideList(this.host);
    this.addMap(baseMap);
    this.addControls();
    this.keepDrawn();
    setInterval(() => this.forgetTheSilent(), 1000);
    desk.connect().catch(report);
  }

  private addMap(baseMap: StyleSpecification | null): void {
    try {
      this.map = new CityMap(this.host, this.city, this.host.rides, baseMap, (pointed) =>
        this.point(pointed),
      );
    } catch (error) {
      console.warn(error);
      const why =
        'The map needs WebGL 2, which this browser does not offer. Everything else works without it.';
      find('#stage').replaceChildren(h('p', { class: 'hint empty' }, why), find('#map-hint'));
    }
  }

  private addControls(): void {
    const book = (): void => this.book();
    const showFleet = (): void => this.map?.showWholeFleet();
    find('#book').addEventListener('click', book);
    find('#sign-out').addEventListener('click', () => signOut());
    if (this.map) find('#fit').addEventListener('click', showFleet);
    addShortcuts({
      b: book,
      f: showFleet,
      m: this.host.focusMap,
      '/': () => {
        if (find('#rides').offsetParent === null) this.side.close();
        this.list.focusSearch();
      },
      escape: () => this.side.panel?.stepBack?.() || this.side.close(),
    });
  }

  private keepDrawn(): void {
    const { city, host } = this;
    const view = (): Bounds => this.map?.view ?? wholeWorld;
    const countAgain = showLegend(city, view);
    showTrends(host, city, view);
    city.onChange = coalesced(redrawGapMs, () => {
      this.map?.draw();
      countAgain();
    });
    host.rides.onChange = coalesced(redrawGapMs, () => {
      this.list.draw();
      this.side.panel?.refresh?.();
    });
  }

  /** In an outage everything is silent, and the last that was known is still worth seeing. */
  private forgetTheSilent(): void {
    const { desk, rides, settings } = this.host;
    if (!isConnected(desk)) return;
    const ttlSeconds = Math.max(
      ...[settings, ...settings.markets].map((rules) => rules.positionTtlSeconds ?? 0),
    );
    this.city.fleet.dropSilentSince(performance.now() - 1000 * ttlSeconds);
    this.city.onChange();
    rides.dropSilentSince(performance.now() - rideMemoryMs);
  }

  private book(): void {
    const { panel } = this.side;
    if (panel instanceof BookingPanel) panel.first.focus();
    else this.side.open(() => new BookingPanel(this.host));
  }

  private openRide(rideId: string): void {
    const ride = this.host.rides.get(rideId);
    if (!ride) return void this.host.desk.getRide(rideId).then(() => this.openRide(rideId), report);
    this.side.open(() => new RidePanel(this.host, ride));
    this.list.openId = rideId;
    this.list.draw();
    this.map?.reveal([ride.pickup, ride.dropoff].filter((end) => end !== null));
  }

  private point(pointed: PointerTarget): void {
    if (this.side.panel?.takePoint(pointed)) return;
    const { ride, car } = pointed;
    const rideId = ride?.id ?? car?.rideId;
    if (rideId) return this.openRide(rideId);
    if (!car) return;
    this.side.close();
    this.list.searchFor(car.id);
  }

  private clearMarks(): void {
    this.host.highlight(noHighlight);
    this.host.hint('');
    this.list.openId = null;
    this.list.draw();
  }
}

/** Keys are in lower case. Only Escape works while something is being typed. */
function addShortcuts(actions: Readonly<Record<string, () => void>>): void {
  addEventListener('keydown', (event) => {
    const { target, ctrlKey, metaKey, altKey, defaultPrevented } = event;
    // A browser's autofill sends this event with no key.
    const key = String(event.key).toLowerCase();
    const isTyping = target instanceof Element && target.matches('input, select, textarea');
    const action = actions[key];
    if (!action || ctrlKey || metaKey || altKey || defaultPrevented || (isTyping && key !== 'escape')) return;
    if (key !== 'escape') event.preventDefault();
    action();
  });
}
