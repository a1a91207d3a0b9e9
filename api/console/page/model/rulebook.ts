import { findMarket } from '../../../../geo/areas.js';
import type { Market, Point, Position, Ride, Rules, Settings, Zone } from '../../../client/index.js';
import { serverNowMs } from './clock.js';

export type LocalRules = Pick<Rules, 'timeZone' | 'currency'>;

/** The settings, as the page needs them. They are replaced when the server's change. */
export class Rulebook {
  constructor(public settings: Settings) {}

  get zones(): Zone[] {
    return this.everyMarket.flatMap(({ zones = [] }) => zones);
  }

  get pricedClasses(): string[] {
    return this.everyMarket.flatMap(({ tariffs = {} }) => Object.keys(tariffs));
  }

  get positionTtlMs(): number {
    return 1000 * Math.max(...this.everyMarket.map(({ positionTtlSeconds = 0 }) => positionTtlSeconds));
  }

  isOld(position: Position): boolean {
    return Date.parse(position.at) < serverNowMs() - this.positionTtlMs;
  }

  /** With no place, or one outside them all, the first market's. */
  at(place: Point | null): LocalRules {
    const { markets } = this.settings;
    return this.inherited((place && findMarket(markets, place)) ?? markets[0]);
  }

  timeZoneOf({ marketId }: Ride): string {
    return this.inherited(this.settings.markets.find(({ id }) => id === marketId)).timeZone;
  }

  private get everyMarket(): (Settings | Market)[] {
    return [this.settings, ...this.settings.markets];
  }

  private inherited(market: Market | undefined): LocalRules {
    const { timeZone, currency } = this.settings;
    return { timeZone: market?.timeZone ?? timeZone, currency: market?.currency ?? currency };
  }
}
