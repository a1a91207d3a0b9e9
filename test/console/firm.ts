// A taxi firm for one test: its own server, cars on the radio, a second dispatcher, and the console.
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { OperatorClient, type Point, type RideRequest, type Vehicle } from '../../api/client/index.js';
import { movePoint } from '../../geo/distance.js';
import { eventually } from '../api/callers.js';
import { patientRules, roomyLimits } from '../api/servers.js';
import { type EmbeddedOptions, startEmbedded } from '../support/embedded.js';
import { shows, watchedPage } from './browser.js';
import { launchChromium } from './chromium.js';

export const midtown = { lat: 40.755, lng: -73.985 };
export const uptown = movePoint(midtown, 0, 2500);
export const phone = { viewport: { width: 390, height: 720 } };
export const typed = ({ lat, lng }: Point) => `${lat.toFixed(5)}, ${lng.toFixed(5)}`;
export const inMinutes = (minutes: number) => new Date(Date.now() + minutes * 60_000);

export interface ConsoleOptions extends BrowserContextOptions {
  /** Software WebGL is slow, so only the tests of the map have one. */
  readonly withMap?: boolean;
  readonly url?: string;
  readonly before?: (page: Page) => Promise<unknown>;
}

export class Firm {
  /** The second dispatcher. */
  readonly desk: OperatorClient;

  constructor(
    readonly browser: Browser,
    readonly url: string,
    readonly token: string,
    othersToken: string,
  ) {
    this.desk = new OperatorClient({ url, token: othersToken });
    onTestFinished(() => this.desk.close());
  }

  async car(driverId: string, place: Point | null = midtown, vehicle?: Partial<Vehicle>) {
    await this.desk.setDriverStatus(driverId, { status: 'available', vehicle });
    if (!place) return;
    await eventually(async () => {
      await this.desk.sendHeartbeats([{ driverId, lat: place.lat, lng: place.lng }]);
      expect((await this.desk.getDriver(driverId)).position).not.toBeNull();
    });
  }

  request(more: Partial<RideRequest> & { riderId?: string } = {}) {
    return this.desk.request({ riderId: 'account-17', pickup: midtown, dropoff: uptown, ...more });
  }

  offerTo(driverId: string) {
    return eventually(
      async () => (await this.desk.getDriver(driverId)).offer ?? expect.fail('No offer yet.'),
    );
  }

  /** A ride that a new car has taken this far. It is booked and sent early, so that no other car can get it. */
  async ride(
    status: 'matched' | 'arrived' | 'in_progress' | 'completed',
    driverId = 'car-1',
    more: Partial<RideRequest> & { riderId?: string } = {},
  ) {
    const { desk } = this;
    await this.car(driverId, more.pickup);
    const { id } = await this.request({ pickupAt: inMinutes(60), ...more });
    await desk.assign(id, driverId);
    await desk.accept((await this.offerTo(driverId)).id);
    await desk.amend(id, { pickupAt: null, ...more });
    if (status === 'arrived') await desk.arrive(id);
    if (status === 'in_progress' || status === 'completed') await desk.start(id);
    return status === 'completed' ? desk.complete(id) : desk.getRide(id);
  }

  async ridesOf(riderId?: string) {
    return (await this.desk.listRides({ riderId })).items;
  }

  async page({ withMap = false, url = this.url, before, ...options }: ConsoleOptions = {}) {
    const watched = await watchedPage(this.browser, url, options);
    if (!withMap) await watched.page.addInitScript('HTMLCanvasElement.prototype.getContext = () => null');
    await before?.(watched.page);
    await watched.page.goto(`${url}/#token=${this.token}`);
    return watched;
  }

  /** Signed in and connected. It must throw nothing and ask no other host. */
  async console(options: ConsoleOptions = {}) {
    const { page, faults } = await this.page(options);
    // The browser itself logs each call that fails.
    onTestFinished(() =>
      expect(
        faults.filter((fault) => !/^(Failed to load resource|WebSocket connection)/.test(fault)),
      ).toEqual([]),
    );
    await shows(page.locator('#connection'), /Live|Polling/);
    return page;
  }
}

/** Opens the first row that a search finds. */
export async function openFound(page: Page, text: string, kind: 'ride' | 'driver' | 'rank' = 'ride') {
  await page.keyboard.press({ ride: '1', driver: '3', rank: '4' }[kind]);
  await page.getByRole('searchbox').fill(text);
  await page.locator(`#lists .row.${kind}`).first().click();
  await page.locator('#side .panel').waitFor();
}

export function sharedBrowser() {
  const shared = {} as { browser: Browser };
  beforeAll(async () => void (shared.browser = await launchChromium()));
  afterAll(() => shared.browser?.close());
  return shared;
}

/** Gives the function that starts a firm. */
export function firms() {
  const shared = sharedBrowser();
  return async (settings: object = {}, config: EmbeddedOptions['config'] = {}) => {
    const rules = { ...patientRules, timeZone: 'America/New_York', silentDriverSeconds: 600, ...settings };
    const server = await startEmbedded({ settings: rules, config: { limits: roomyLimits, ...config } });
    onTestFinished(server.stop);
    const [own, others] = await Promise.all(['desk-1', 'desk-2'].map((id) => server.token('operator', id)));
    return Object.assign(new Firm(shared.browser, server.url, own, others), { server });
  };
}
